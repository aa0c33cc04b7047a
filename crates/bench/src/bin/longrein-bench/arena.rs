//! One workload's scripted API and files, and the contenders' turns at it.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Instant;

use longrein_bench::job::{Job, Run, Sample};
use longrein_bench::millis;
use longrein_testkit::{Reply, ScriptedApi, Sealed, TlsFront, pinned_cli};
use serde_json::json;

use crate::contender::Contender;
use crate::report::{Samples, median, table};
use crate::{Result, roles};

/// How every script ends.
pub(crate) const ANSWER: &str = "done";
const NOTES: &str = "notes.txt";
const ROOT_CERTIFICATE: &str = "root.pem";
pub(crate) const ROUNDS: usize = 3;
/// For short work, whose ratios a passing load would otherwise sway.
pub(crate) const MANY_ROUNDS: usize = 7;

/// Whether a run's result is right.
pub(crate) type Check<'a> = &'a dyn Fn(&Run) -> bool;

/// It dereferences to its files.
pub(crate) struct Arena {
    pub(crate) api: ScriptedApi,
    /// How often the contenders take turns.
    pub(crate) rounds: usize,
    cli: PathBuf,
    tls: Option<TlsFront>,
    sealed: Sealed,
}

impl Arena {
    /// An arena whose model gives `replies` and then [`ANSWER`], at the least cost.
    pub(crate) async fn new(replies: impl IntoIterator<Item = Reply>) -> Result<Self> {
        let replies = replies.into_iter().chain([Reply::text(ANSWER)]);
        Self::on(ScriptedApi::start(replies).await?.skimming())
    }

    pub(crate) fn on(api: ScriptedApi) -> Result<Self> {
        let sealed = Sealed::new(&api)?;
        sealed.write(NOTES, String::from_iter((1..=1100).map(note)))?;
        Ok(Self { api, rounds: ROUNDS, cli: pinned_cli()?, tls: None, sealed })
    }

    /// Makes the hosts reach the API by HTTPS.
    pub(crate) async fn use_tls(&mut self) -> Result {
        let front = self.tls.insert(TlsFront::start(&self.api).await?);
        self.sealed.write(ROOT_CERTIFICATE, &front.certificate)?;
        Ok(())
    }

    /// The size of the newest request, in bytes.
    pub(crate) fn request_size(&self) -> Result<f64> {
        let request = self.api.last_request().ok_or("no request was made")?;
        Ok(request.header("content-length").ok_or("a request has no length")?.parse()?)
    }

    /// Prints the contenders' medians at `job`.
    pub(crate) async fn race(
        &self,
        title: &str,
        contenders: &[Contender],
        job: &Job,
        check: Check<'_>,
    ) -> Result {
        let entrants = Vec::from_iter(contenders.iter().map(|&who| (who, job.clone())));
        let samples = self.take_turns(&entrants, check).await?;
        let rows = contenders.iter().zip(samples).map(|(contender, samples)| {
            contender.row([
                samples.of_runs(|run| run.wall_ms),
                samples.of_hosts(|host| host.cpu_ms / job.runs as f64),
                samples.of_hosts(|host| host.peak_mb),
                samples.of_hosts(|host| host.private_mb),
            ])
        });
        table(title, ["wall ms", "host CPU ms", "host peak MB", "private MB"], rows);
        Ok(())
    }

    /// Runs some rounds, in each of which every contender does its job.
    pub(crate) async fn take_turns(
        &self,
        entrants: &[(Contender, Job)],
        check: Check<'_>,
    ) -> Result<Vec<Samples>> {
        let mut all = Vec::from_iter(entrants.iter().map(|_| Samples::default()));
        for _ in 0..self.rounds {
            for ((who, job), samples) in entrants.iter().zip(&mut all) {
                samples.extend(self.run(*who, job, check).await?);
            }
        }
        Ok(all)
    }

    /// Runs one host, once.
    pub(crate) async fn run(&self, who: Contender, job: &Job, check: Check<'_>) -> Result<Samples> {
        let (program, args) = who.command(job)?;
        let sample: Sample = serde_json::from_str(&self.output(program, &args).await?)?;
        match sample.runs.iter().find(|run| !check(run)) {
            None if sample.runs.len() == job.runs => Ok(sample.into()),
            wrong => {
                Err(format!("{who:?} gave a wrong result: {:.600}", format!("{wrong:?}")).into())
            }
        }
    }

    /// The median time of a whole process, whose output must pass `check`.
    pub(crate) async fn time(
        &self,
        program: impl AsRef<OsStr>,
        args: &[&str],
        check: impl Fn(&str) -> bool,
    ) -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..9 {
            let began = Instant::now();
            let output = self.output(&program, args).await?;
            times.push(millis(began));
            if !check(&output) {
                return Err(format!("{args:?} gave a wrong result: {output:.600}").into());
            }
        }
        Ok(median(times))
    }

    /// What a process prints, if it succeeds.
    pub(crate) async fn output(
        &self,
        program: impl AsRef<OsStr>,
        args: &[impl AsRef<OsStr>],
    ) -> Result<String> {
        let mut command = tokio::process::Command::from(self.command(&program));
        command.env(roles::PINNED_CLI, &self.cli);
        if let Some(front) = &self.tls {
            command.env("ANTHROPIC_BASE_URL", front.url());
            command.env("NODE_EXTRA_CA_CERTS", self.path(ROOT_CERTIFICATE));
        }
        let output = command.args(args).stdin(std::process::Stdio::null()).output().await?;
        if !output.status.success() {
            let (name, stderr) =
                (program.as_ref().display(), String::from_utf8_lossy(&output.stderr));
            return Err(format!("{name} failed: {stderr}").into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

impl Deref for Arena {
    type Target = Sealed;

    fn deref(&self) -> &Sealed {
        &self.sealed
    }
}

/// Calls that each read `lines` of a file. No two are alike, since Claude Code skips a repeat.
pub(crate) fn reads(count: usize, lines: usize) -> impl Iterator<Item = Reply> {
    let input = move |offset| json!({ "file_path": NOTES, "offset": offset, "limit": lines });
    (1..=count).map(move |offset| Reply::tool("Read", input(offset)))
}

fn note(line: usize) -> String {
    format!("Line {line:04} of an ordinary file, about so long.\n")
}

/// Passes a run that was shown just the lines that [`reads`] asks for.
pub(crate) fn has_read(count: usize, lines: usize) -> impl Fn(&Run) -> bool {
    let shows = move |(result, first): (&String, usize)| {
        let shown = result.lines().filter_map(|line| Some(&line[line.find("Line ")?..]));
        shown.map(|line| format!("{line}\n")).eq((first..first + lines).map(note))
    };
    move |run| answered(count, 0)(run) && run.tool_results.iter().zip(1..).all(shows)
}

/// Passes a run that gave [`ANSWER`] after so many tool results and callbacks.
pub(crate) fn answered(tool_results: usize, callbacks: usize) -> impl Fn(&Run) -> bool {
    move |run| {
        (&*run.text, run.tool_results.len(), run.callbacks) == (ANSWER, tool_results, callbacks)
    }
}
