//! Many sessions in one host, with seeded random work, faults and endings, leave nothing behind.
//!
//! The long form: `cargo test --workspace --all-features --test runs -- --ignored soak`

#![allow(clippy::print_stderr, reason = "the figures are the point of the long form")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use longrein::{BackgroundWork, Client, Error, Options, Outcome, query};
use longrein_testkit::{Fault, Reply};
use serde_json::json;

use crate::background::{in_background, subagent, with_echo};
use crate::host;
use crate::support::*;

/// How much the host may grow after the first fifth of its sessions.
const GROWTH_KIB: u64 = 8 << 10;

#[apply(on_both_engines)]
async fn short() {
    if on_cli() { soak(1, 6).await } else { soak(3, 50).await }
}

#[tokio::test]
#[ignore = "it takes minutes"]
async fn long_cli() {
    soak(20, 15).await;
}

#[cfg(feature = "embedded")]
#[tokio::test]
#[ignore = "it takes minutes"]
async fn long_embedded() {
    ENGINE.set(longrein::Engine::Embedded);
    soak(100, 100).await;
}

/// The scripted API remembers each request, so each round of sessions has one of its own.
async fn soak(rounds: u64, sessions: u64) {
    let Some((_, options)) = host::role() else {
        let scene = Scene::new([]).await;
        return host::passes(host::start(&scene, "soak")).await;
    };
    // The sessions get threads, as in a server.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.unwrap();
    let (began, descriptors) = (Instant::now(), entries("/proc/self/fd").len());
    let (mut endings, mut memory) = (BTreeMap::<_, u64>::new(), Vec::new());
    for round in 0..rounds {
        let seeds = round * sessions..(round + 1) * sessions;
        let ended = runtime.spawn(play_round(seeds, options.clone(), on_cli())).await.unwrap();
        ended.into_iter().for_each(|ending| *endings.entry(ending).or_default() += 1);

        // What stays is the watchdog with its pipe, and the task that ages idle connections.
        eventually("no task was left", || runtime.metrics().num_alive_tasks() <= 1).await;
        eventually("no child was left", || children() <= 1).await;
        let open = || entries("/proc/self/fd").len();
        eventually("no descriptor was left", || open() <= descriptors + 1).await;
        assert_eq!(entries(std::env::temp_dir()), [] as [&Path; 0]);
        memory.push(host::memory("RssAnon"));
    }
    runtime.shutdown_background();

    let (early, last) = (memory[memory.len() / 5], memory[memory.len() - 1]);
    let tenths: Vec<_> = memory.iter().step_by(memory.len().div_ceil(10)).chain([&last]).collect();
    let figures = format!("{endings:?} in {:.0?}; memory in KiB: {tenths:?}", began.elapsed());
    assert!(last <= early + GROWTH_KIB, "{figures}");
    if rounds > 3 {
        eprintln!("{figures}");
    }
}

async fn play_round(
    seeds: std::ops::Range<u64>,
    options: Options,
    is_cli: bool,
) -> Vec<&'static str> {
    let scene = Scene::new([]).await;
    scene.api.on("[errand]", [bash("sleep 0.01"), Reply::text("ran")]);
    let options = with_echo(options.cwd(scene.cwd()).env_clear().envs(scene.env()))
        .can_use_tool(async |request| Ok(request.allow()))
        .background_work(BackgroundWork::StopAfter(Duration::from_millis(200)))
        .api_max_retries(1);
    let sessions = seeds.map(|seed| {
        let (mut random, prompt) = (Rng::with_seed(seed), format!("[session {seed}]"));
        scene.api.on(&prompt, script(&mut random));
        let options = options.clone().persist_session(random.bool());
        tokio::spawn(play(random, prompt, options))
    });
    let at_once = if is_cli { 3 } else { 25 };
    let endings = stream::iter(sessions).buffer_unordered(at_once).map(Result::unwrap);
    let endings = endings.collect().await;

    eventually("no process was left", || !is_in_use(scene.cwd())).await;
    // Claude Code keeps files of its own there.
    let is_named =
        |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("longrein");
    let is_ours = |path: &PathBuf| !is_cli || is_named(path);
    let is_clean = || !entries(scene.root().join("tmp")).iter().any(is_ours);
    eventually("no temporary file was left", is_clean).await;
    endings
}

fn script(random: &mut Rng) -> Vec<Reply> {
    let calls = random.usize(..3);
    let replies = (0..=calls).map(|at| {
        let reply = match random.u8(..8) {
            _ if at == calls => Reply::deltas(20, "word "),
            0 => bash("echo hello"),
            1 => bash("seq 20000"),
            2 => bash("(setsid sleep 600 >/dev/null 2>&1 &); sleep 0.02"),
            3 => in_background("sleep 0.02"),
            4 => in_background("tail -f /dev/null"),
            5 => subagent("[errand]"),
            _ => Reply::tool("mcp__host__echo", json!({ "at": at })),
        };
        match random.u8(..25) {
            0 => reply.fail_first(1, Fault::Status(529)),
            1 => reply.fail_first(1, Fault::Cut),
            2 => reply.fail_first(1, Fault::ErrorEvent),
            3 => reply.fail_first(usize::MAX, Fault::Status(500)),
            _ => reply,
        }
    });
    replies.collect()
}

/// Runs one session, and says how it ended.
async fn play(mut random: Rng, prompt: String, options: Options) -> &'static str {
    let options = options.include_partial_messages(random.bool());
    let (action, messages) = (random.u8(..10), random.usize(..8));
    if action == 0 {
        let limit = Duration::from_millis(random.u64(..20));
        drop(tokio::time::timeout(limit, query(prompt, options)).await);
        return "dropped at its start";
    }
    if action <= 3 {
        let client = soon(Client::connect(options)).await.unwrap();
        let mut turn = client.send(prompt).await.unwrap();
        soon(turn.by_ref().take(messages).count()).await;
        if action > 1 {
            return "dropped";
        }
        soon(client.close()).await.unwrap();
        return "closed";
    }
    let mut run = soon(query(&prompt, options)).await.unwrap();
    if action <= 5 {
        soon(run.by_ref().take(messages).count()).await;
        let stopped = run.interrupt().await;
        assert!(matches!(stopped, Ok(()) | Err(Error::Closed)), "{prompt}: {stopped:?}");
    }
    match soon(run.outcome()).await {
        Ok(Outcome::Completed(_)) => "completed",
        Ok(Outcome::Interrupted(_)) => "interrupted",
        Ok(Outcome::Failed(result)) if result.api_error_status == Some(500) => "failed",
        other => panic!("{prompt}: {other:?}"),
    }
}

fn entries(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().flatten().map(|entry| entry.path()).collect()
}

/// How many processes this one has started and not reaped.
fn children() -> usize {
    let of_thread = |thread: &PathBuf| fs::read_to_string(thread.join("children"));
    let threads = entries("/proc/self/task");
    threads.iter().flat_map(of_thread).map(|list| list.split_whitespace().count()).sum()
}

/// Whether any process works in `directory`, whoever its parent is.
fn is_in_use(directory: &Path) -> bool {
    let works_there =
        |process: &PathBuf| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd == directory);
    entries("/proc").iter().any(works_there)
}
