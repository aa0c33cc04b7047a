//! Each engine resumes the other's sessions.

use longrein_testkit::Reply;

use crate::support::Engine::{self, Cli, Embedded};
use crate::support::{Scene, bash, read, session_of};

const BOTH_WAYS: [(Engine, Engine); 2] = [(Cli, Embedded), (Embedded, Cli)];

#[tokio::test]
async fn parallel_calls_and_cost_pass_back_and_forth() {
    for (first, second) in BOTH_WAYS {
        let scene = Scene::new([
            Reply::thinking("Both").and(read("a")).and(read("b")),
            Reply::text("REPLY"),
        ])
        .await;
        scene.sealed.write("a", "ALPHA").unwrap();
        scene.sealed.write("b", "BRAVO").unwrap();
        let (mut id, mut cost) = (None::<String>, 0.0);
        for (engine, prompt) in [(first, "ONE"), (second, "TWO"), (first, "THREE")] {
            let mut host = scene.start(engine, id.as_deref()).await;
            let result = host.ask(prompt).await;
            host.close().await;
            let before = std::mem::replace(&mut cost, result["total_cost_usd"].as_f64().unwrap());
            assert!(cost > before, "{engine:?} forgot the cost at {prompt}");
            id = Some(session_of(&result).to_owned());
        }
        for request in &scene.api.requests()[2..] {
            assert!(
                ["ONE", "ALPHA", "BRAVO", "REPLY", "TWO"].iter().all(|text| request.mentions(text)),
                "{first:?}: {}",
                request.body()["messages"]
            );
        }
        assert_eq!(scene.api.rejections(), [""; 0]);
    }
}

#[tokio::test]
async fn a_deferred_call_is_taken_up_by_the_other() {
    for (first, second) in BOTH_WAYS {
        let scene = Scene::new([bash("echo ran >> log"), Reply::text("Done")]).await;
        let mut host = scene.start(first, None).await;
        host.defers = Some("echo");
        let deferred = host.ask("Go").await;
        host.close().await;
        assert!(scene.sealed.read("log").is_err());

        let mut host = scene.start(second, Some(session_of(&deferred))).await;
        let hook = host.until("hook_callback").await;
        assert_eq!(hook["request"]["tool_use_id"], deferred["deferred_tool_use"]["id"]);
        host.answer(&hook).await;
        host.until("user tool_result").await;
        host.until("init").await;
        assert_eq!(host.result().await["result"], "Done", "{second:?}");
        host.close().await;
        assert_eq!(scene.sealed.read("log").unwrap(), "ran\n");
        assert_eq!(scene.api.rejections(), [""; 0]);
    }
}

#[tokio::test]
async fn a_compacted_session_resumes_from_its_summary() {
    let scene =
        Scene::new([Reply::text("Noted"), Reply::text("<summary>THE GIST</summary>")]).await;
    let mut host = scene.start(Cli, None).await;
    let result = host.ask("FORGOTTEN").await;
    scene.api.on("<summary>", [Reply::text("<summary>THE GIST</summary>")]);
    host.ask("/compact").await;
    host.close().await;

    let mut host = scene.start(Embedded, Some(session_of(&result))).await;
    host.ask("Go on").await;
    host.close().await;
    let request = scene.api.last_request().unwrap();
    assert!(
        request.mentions("THE GIST") && !request.mentions("FORGOTTEN"),
        "{}",
        request.body()["messages"]
    );
    assert_eq!(scene.api.rejections(), [""; 0]);
}
