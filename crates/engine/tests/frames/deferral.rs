//! Several calls of one reply can wait at once.

use longrein_engine::Resources;
use longrein_sessions::Sessions;
use longrein_testkit::Reply;
use serde_json::Value;

use crate::support::Engine::Embedded;
use crate::support::{Host, Scene, bash, session_of};

async fn three_calls_deferred() -> (Scene, Value) {
    let [a, b, c] = ["a", "b", "c"].map(|name| bash(&format!("echo {name} >> log")));
    let scene = Scene::new([a.and(b).and(c), Reply::text("Done")]).await;
    let mut host = scene.start(Embedded, None).await;
    host.defers = Some("echo");
    let result = host.ask("Go").await;
    host.close().await;
    (scene, result)
}

#[tokio::test]
async fn a_batch_is_decided_over_several_runs() {
    let (scene, first) = three_calls_deferred().await;
    let calls = first["deferred_tool_uses"].as_array().unwrap();
    assert_eq!((calls.len(), &calls[0]), (3, &first["deferred_tool_use"]));

    let mut host = scene.start(Embedded, Some(session_of(&first))).await;
    host.defers = Some("echo b");
    assert_eq!(host.result().await["deferred_tool_uses"].as_array().unwrap()[..], calls[1..2]);
    assert!(!host.close().await.contains(&"init".to_owned()));
    assert_eq!(scene.sealed.read("log").unwrap(), "a\nc\n");
    assert_eq!(scene.api.requests().len(), 1);

    let mut host = scene.start(Embedded, Some(session_of(&first))).await;
    assert_eq!(host.result().await["result"], "Done");
    host.close().await;
    assert_eq!(scene.sealed.read("log").unwrap(), "a\nc\nb\n");
    let results = scene.api.last_request().unwrap().tool_results();
    assert_eq!(results.iter().map(|result| result.is_error).collect::<Vec<_>>(), [false; 3]);
    assert_eq!(scene.api.rejections(), [""; 0]);
}

#[tokio::test]
async fn a_released_call_is_not_run_again() {
    let (scene, first) = three_calls_deferred().await;
    let sessions = Sessions::in_config_dir(scene.sealed.config_dir());
    let writer = sessions.open(session_of(&first)).await.unwrap();
    writer.release_call(&first["deferred_tool_use"]["id"].as_str().unwrap().into()).await.unwrap();
    writer.close().await.unwrap();

    let mut host = scene.start(Embedded, Some(session_of(&first))).await;
    assert_eq!(host.result().await["result"], "Done");
    assert_eq!(scene.sealed.read("log").unwrap(), "b\nc\n");
}

#[tokio::test]
async fn calls_stay_pending_if_the_host_leaves_without_deciding() {
    let (scene, first) = three_calls_deferred().await;
    scene.start(Embedded, Some(session_of(&first))).await.close().await;
    let sessions = Sessions::in_config_dir(scene.sealed.config_dir());
    assert_eq!(sessions.info(session_of(&first)).await.unwrap().deferred.len(), 3);
    assert!(scene.sealed.read("log").is_err());
}

#[tokio::test]
async fn a_fork_does_not_take_up_the_calls_even_when_it_is_resumed() {
    let (scene, first) = three_calls_deferred().await;
    let mut config = scene.config(Some(session_of(&first)));
    config.fork_session = true;
    let mut host = Host::embedded(config.clone(), Resources::default()).await;
    let fork = host.ask("Go on").await;
    host.close().await;
    // This one ends before its first prompt.
    let idle = longrein_protocol::SessionId::random();
    config.session_id = Some(idle.clone());
    Host::embedded(config, Resources::default()).await.close().await;
    assert_eq!(
        scene.start(Embedded, Some(idle.as_str())).await.ask("Go on").await["result"],
        "Done"
    );

    assert!(fork["result"] == "Done" && scene.sealed.read("log").is_err());
    let sessions = Sessions::in_config_dir(scene.sealed.config_dir());
    assert_eq!(sessions.info(session_of(&first)).await.unwrap().deferred.len(), 3);
    assert_eq!(scene.api.rejections(), [""; 0]);
}
