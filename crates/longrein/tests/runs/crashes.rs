//! A run that dies at any append to its transcript, or in the middle of one, can be resumed.

#![cfg(feature = "embedded")]

use longrein::hook::PreToolUse;
use longrein::sessions::{MessageOptions, Sessions};
use longrein::{Client, Decision, Engine, Error, Matcher, Options, SessionId, query, resume};
use longrein_testkit::Reply;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use serde_json::json;

use crate::support::*;
use crate::transcripts::transcript;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.
const CASES: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Block {
    Thinking,
    Text,
    Read,
    Command,
    DeferredCommand,
    Subagent,
}

impl Block {
    fn reply(self) -> Reply {
        match self {
            Self::Thinking => Reply::thinking("Hm"),
            Self::Text => Reply::text("Voilà 🐎"),
            Self::Read => Reply::tool("Read", json!({ "file_path": "log" })),
            Self::Command => bash("echo ran >>log"),
            Self::DeferredCommand => bash("echo ran >>log # later"),
            Self::Subagent => Reply::tool(
                "Agent",
                json!({ "description": "Help", "prompt": "errand", "run_in_background": false }),
            ),
        }
    }
}

#[test]
fn a_run_killed_at_any_append_resumes_without_repeating_a_call() {
    use Block::*;
    ENGINE.set(Engine::Embedded);
    let calls = || select(&[Read, Command, DeferredCommand, Subagent][..]);
    let reply = (vec(select(&[Thinking, Text][..]), 0..3), vec(calls(), 1..4));
    let script = vec(reply.prop_map(|(words, calls)| [words, calls].concat()), 1..4);
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut runner = TestRunner::new(contextualize_config(config));
    let checked = runner.run(&(script, any::<Index>()), |(script, tear)| {
        runtime.block_on(soon(check(&script, tear)));
        Ok(())
    });
    checked.unwrap();
}

fn options(scene: &Scene) -> Options {
    let gate = async |event: PreToolUse| {
        let is_for_later = event.tool_input["command"].as_str().unwrap().ends_with("later");
        Ok(if is_for_later { event.defer() } else { event.proceed() })
    };
    scene.options().allowed_tools(["Bash", "Agent"]).hook(Matcher::tool("Bash"), gate)
}

async fn check(script: &[Vec<Block>], tear: Index) {
    let reply = |blocks: &Vec<Block>| blocks.iter().map(|block| block.reply()).reduce(Reply::and);
    let before = Scene::new(script.iter().filter_map(reply)).await;
    before.api.on("errand", [bash("echo ran >>log")]);
    let id = SessionId::random();
    let run = query("go", options(&before).session_id(&id)).await.unwrap();
    let mut outcome = run.outcome().await.unwrap();
    while let Some(pending) = outcome.pending_call() {
        let run = resume(pending.clone(), Decision::allow(), options(&before)).await.unwrap();
        outcome = run.outcome().await.unwrap();
    }
    let whole = before.read(transcript(&before, before.cwd(), &id)).unwrap();

    // This model calls nothing, so whatever runs is the engine's doing.
    let after = Scene::new([]).await;
    let whole = whole.replace(before.cwd().to_str().unwrap(), after.cwd().to_str().unwrap());
    let mut start = 0;
    for line in whole.split_inclusive('\n') {
        let (intact, end) = (&whole[..start], start + line.len());
        if intact.contains("parentUuid") {
            let torn = &whole.as_bytes()[..start + 1 + tear.index(line.len() - 2)];
            resume_from(&after, &id, torn, intact).await;
        }
        if whole[..end].contains("parentUuid") {
            resume_from(&after, &id, &whole.as_bytes()[..end], &whole[..end]).await;
        }
        start = end;
    }
}

/// `intact` is the whole lines of what is `left`.
async fn resume_from(scene: &Scene, id: &SessionId, left: &[u8], intact: &str) {
    scene.write(transcript(scene, scene.cwd(), id), left).unwrap();
    scene.write("log", "").unwrap();
    let mut first_runs = 0;
    let client = loop {
        let pending = match Client::connect(options(scene).resume(id)).await {
            Err(Error::CallPending(pending)) => pending,
            connected => break connected.unwrap(),
        };
        let call = pending.call().id.as_str();
        let has_begun = intact.lines().any(|line| line.contains("released") && line.contains(call));
        let decide = |decision| resume(pending.as_ref().clone(), decision, options(scene));
        let decided = match decide(Decision::allow()).await {
            Err(Error::CallMayHaveRun(_)) if has_begun => decide(Decision::deny("Unknown")).await,
            decided => {
                assert!(!has_begun, "{call} ran again after {intact}");
                first_runs += usize::from(pending.call().name == "Bash");
                decided
            }
        };
        decided.unwrap().outcome().await.unwrap();
    };
    ask(&client, "AGAIN").await;
    client.close().await.unwrap();

    assert_eq!(scene.api.rejections(), [""; 0], "after {intact}");
    assert_eq!(scene.read("log").unwrap().lines().count(), first_runs, "after {intact}");
    let results = scene.tool_results();
    for row in intact.lines().map(|line| line.parse::<serde_json::Value>().unwrap()) {
        let block = &row["message"]["content"][0];
        let Some(call) = block["tool_use_id"].as_str() else { continue };
        let shown = results.iter().find(|result| result.tool_use_id == call).unwrap();
        assert_eq!(shown.is_error, block["is_error"] == true, "after {intact}");
    }
    let sessions = Sessions::in_config_dir(scene.config_dir());
    let history = sessions.messages(id, MessageOptions::new()).await.unwrap();
    assert_eq!(history.damage.len(), usize::from(left.len() > intact.len()));
    assert!(history.messages.iter().any(|message| message.text() == "AGAIN"));
}
