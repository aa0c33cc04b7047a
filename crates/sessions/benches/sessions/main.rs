//! Lists and reads generated sessions with longrein and with both official SDKs.
//!
//! Each contestant is a process of its own. It prints its times and its answer, and then waits for
//! its input to end, so that its peak memory can be read. Needs Linux, `node`, `npm` and `python3`.

#![allow(clippy::print_stdout)]

mod generate;

use std::error::Error;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

use longrein_sessions::{ListOptions, MessageOptions, Sessions};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use self::generate::Transcript;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: &str = "7";
const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sessions");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

#[derive(Default, Serialize, Deserialize)]
struct Report {
    times: Vec<f64>,
    answer: Vec<String>,
}

fn main() -> Result<()> {
    match env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [flag] if flag == "--bench" => compare(),
        [flag, mode, runs, id @ ..] if flag == "--contest" => contest(mode, runs, id.first()),
        // `cargo test --all-targets` runs this too.
        _ => Ok(()),
    }
}

fn compare() -> Result<()> {
    let (sdk, python) = (longrein_testkit::pinned_sdk()?, longrein_testkit::pinned_python()?);
    let exe = env::current_exe()?;
    let script = |name| Path::new(HERE).join(name);
    let ours = |mode: &str| vec![exe.clone(), "--contest".into(), mode.into()];
    let contestants = [
        ("TypeScript SDK", vec!["node".into(), script("official.mjs"), sdk]),
        ("Python SDK", vec![python, script("official.py")]),
        ("longrein", ours("collect")),
        ("longrein, bodies parsed", ours("parse")),
        ("longrein, streamed", ours("stream")),
    ];

    let dir = TempDir::new_in(SCRATCH)?;
    let mut expected = Vec::new();
    for number in 0..2000 {
        let prompt = format!("Fix bug {number}");
        let transcript = Transcript::new(&prompt, 60_000 + number % 10 * 20_000);
        transcript.save(dir.path())?;
        expected.push(format!("{} {prompt}", transcript.id));
    }
    expected.sort();
    println!("Listing 2,000 sessions (median of {RUNS})");
    race(&contestants[..3], dir.path(), None, |mut answer| {
        answer.sort();
        answer == expected
    })?;

    for megabytes in [60, 240] {
        let dir = TempDir::new_in(SCRATCH)?;
        let transcript = Transcript::new("Tidy the code", megabytes * 1_000_000);
        transcript.save(dir.path())?;
        println!("Reading {megabytes} MB, {} messages", transcript.messages.len());
        // The larger file only shows how the memory of a stream grows.
        let field = if megabytes == 60 { &contestants[..] } else { &contestants[4..] };
        let id = Some(transcript.id.as_str());
        race(field, dir.path(), id, |answer| answer == transcript.messages)?;
    }
    Ok(())
}

/// Prints a line for each contestant, with its speed against the first.
fn race(
    contestants: &[(&str, Vec<PathBuf>)],
    config_dir: &Path,
    id: Option<&str>,
    is_right: impl Fn(Vec<String>) -> bool,
) -> Result<()> {
    let mut first = None;
    for (name, argv) in contestants {
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).arg(RUNS).args(id);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", config_dir).env("CLAUDE_CONFIG_DIR", config_dir);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
        let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
        child.wait()?;

        let Report { mut times, answer } = serde_json::from_str(&line)?;
        if !is_right(answer) {
            return Err(format!("{name} gave a wrong answer").into());
        }
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        let megabytes = peak.ok_or("no peak memory")?.parse::<f64>()? / 1024.0;
        times.sort_by(f64::total_cmp);
        let median = times[times.len() / 2];
        let speed = *first.get_or_insert(median) / median;
        println!("  {name:<24} {median:7.1} ms {speed:5.1}x {megabytes:5.0} MB at peak");
    }
    Ok(())
}

#[tokio::main]
async fn contest(mode: &str, runs: &str, id: Option<&String>) -> Result<()> {
    let sessions = Sessions::local()?;
    let mut report = Report::default();
    for _ in 0..runs.parse()? {
        report.answer.clear();
        let start = Instant::now();
        match id.map(String::as_str) {
            None => {
                let infos = sessions.list(ListOptions::new()).await?.into_iter();
                report.answer.extend(infos.map(|i| format!("{} {}", i.session_id, i.summary)));
            }
            Some(id) if mode == "stream" => {
                let mut messages = sessions.stream_messages(id, MessageOptions::new()).await?;
                while let Some(message) = messages.next().await {
                    report.answer.push(message?.uuid.to_string());
                }
            }
            Some(id) => {
                for message in sessions.messages(id, MessageOptions::new()).await?.messages {
                    if mode == "parse" && message.content()?.is_empty() {
                        return Err("a message has no content".into());
                    }
                    report.answer.push(message.uuid.to_string());
                }
            }
        }
        report.times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    println!("{}", serde_json::to_string(&report)?);
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}
