//! The same script gives the same frames, in the same order, on both engines.

use std::time::Duration;

use longrein_testkit::Reply;
use serde_json::json;

use crate::support::{Engine, Host, Scene, bash};

async fn assert_same(replies: &[Reply], drive: impl AsyncFn(&mut Host, &Scene)) {
    let mut outlines = Vec::new();
    for engine in [Engine::Cli, Engine::Embedded] {
        let scene = Scene::new(replies.to_vec()).await;
        let mut host = scene.start(engine, None).await;
        drive(&mut host, &scene).await;
        outlines.push(host.close().await);
        assert_eq!(scene.api.rejections(), [""; 0], "{engine:?}");
    }
    assert_eq!(outlines[0], outlines[1]);
}

#[tokio::test]
async fn an_approved_call_a_note_and_a_clear() {
    let replies =
        [Reply::thinking("Hm").and(Reply::text("First")).and(bash("touch x")), Reply::text("Done")];
    assert_same(&replies, async |host, _| {
        host.ask("Go").await;
        host.say_with("A note", json!({ "shouldQuery": false })).await;
        host.result().await;
        host.ask("/clear").await;
    })
    .await;
}

#[tokio::test]
async fn one_prompt_steers_and_a_later_one_waits() {
    assert_same(&[bash("touch x")], async |host, _| {
        host.say("Go").await;
        let approval = host.until("can_use_tool").await;
        host.say_with("Afterwards", json!({ "priority": "later" })).await;
        host.until("prompt queued").await;
        host.say("Also this").await;
        host.until("prompt queued").await;
        host.answer(&approval).await;
        host.until("state idle").await;
    })
    .await;
}

#[tokio::test]
async fn an_interrupt_drops_what_is_queued() {
    assert_same(&[Reply::text("Never").delay(Duration::from_secs(600))], async |host, scene| {
        host.say("Go").await;
        host.until("init").await;
        scene.api.wait_for_requests(1).await;
        host.say("Queued").await;
        host.until("prompt queued").await;
        host.request(json!({ "subtype": "interrupt", "cancel_queued": true })).await;
        host.result().await;
    })
    .await;
}
