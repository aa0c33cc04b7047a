//! The embedded engine defers a whole batch of calls.

use longrein::hook::{PostToolUse, PreToolUse};
use longrein::sessions::Sessions;
use longrein::{Decision, Engine, Error, Matcher, Options, Outcome};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::durable::decide;
use crate::support::*;

/// Options that allow every command, but defer the calls that mention `risky`.
fn deferring(scene: &Scene) -> Options {
    ENGINE.set(Engine::Embedded);
    scene.options().allowed_tools(["Bash"]).hook(Matcher::any(), async |event: PreToolUse| {
        if !json!(event.tool_input).to_string().contains("risky") {
            return Ok(event.proceed());
        }
        // A call behind this one is answered first.
        tokio::task::yield_now().await;
        Ok(event.defer())
    })
}

#[tokio::test]
async fn the_calls_behind_a_deferred_one_wait_and_each_is_decided_by_itself() {
    let [a, b, c, d] = ["a", "risky", "c", "d"].map(|word| bash(&format!("echo {word} >> log")));
    let scene = Scene::new([a.and(b).and(c).and(d), Reply::text("Done")]).await;
    let options = deferring(&scene);
    let first = outcome(options.clone()).await;
    let [b, c, d] = first.pending_calls() else { panic!("{first:?}") };
    assert_eq!(scene.read("log").unwrap(), "a\n");

    let next = decide(c, Decision::allow(), options.clone()).await.unwrap();
    let left: Vec<_> = next.pending_calls().iter().map(|pending| &pending.call().id).collect();
    assert_eq!(left, [&b.call().id, &d.call().id]);
    let again = decide(c, Decision::allow(), options.clone()).await;
    assert!(matches!(again, Err(Error::NotPending(_))), "{again:?}");
    decide(d, Decision::deny("Not d"), options.clone()).await.unwrap();
    assert_eq!(scene.api.requests().len(), 1);

    let last = decide(b, Decision::allow(), options).await.unwrap();
    assert!(matches!(last, Outcome::Completed(_)), "{last:?}");
    assert_eq!(scene.read("log").unwrap(), "a\nc\nrisky\n");
    assert!(scene.tool_results().len() == 4 && scene.last_request().mentions("Not d"));
}

#[tokio::test]
async fn a_parallel_call_does_not_overtake_a_deferred_one() {
    let read = |file| Reply::tool("Read", json!({ "file_path": file }));
    let scene = Scene::new([read("risky").and(read("plain"))]).await;
    scene.write("risky", "1").and(scene.write("plain", "2")).unwrap();
    let ran = Log::<PostToolUse>::new();
    let outcome = outcome(deferring(&scene).noting(&ran)).await;
    assert_eq!((outcome.pending_calls().len(), ran.all().len()), (2, 0));
}

#[tokio::test]
async fn a_call_that_a_lost_run_started_can_only_be_denied() {
    let scene = Scene::new([bash("touch risky")]).await;
    let options = deferring(&scene);
    let pending = outcome(options.clone()).await.pending_call().unwrap().clone();
    let lost =
        Sessions::in_config_dir(scene.config_dir()).open(pending.session_id()).await.unwrap();
    lost.release_call(&pending.call().id).await.unwrap();
    lost.close().await.unwrap();

    let allowed = decide(&pending, Decision::allow(), options.clone()).await;
    assert!(matches!(allowed, Err(Error::CallMayHaveRun(_))), "{allowed:?}");
    let denied = decide(&pending, Decision::deny("It may have run"), options).await;
    assert!(matches!(denied, Ok(Outcome::Completed(_))), "{denied:?}");
    assert!(scene.last_request().mentions("It may have run") && !scene.path("risky").exists());
}
