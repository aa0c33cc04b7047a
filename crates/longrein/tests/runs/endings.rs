//! The less usual ends of a turn.

use longrein::hook::{PostToolBatch, PostToolUse};
use longrein::protocol::{AssistantError, StopReason};
use longrein::{Matcher, Message};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;

#[apply(on_both_engines)]
async fn a_reply_with_no_text_gets_one_more_chance() {
    let scene = Scene::new([Reply::thinking("Hm"), Reply::thinking("Hm")]).await;
    let done = scene.finish(scene.options()).await;
    assert_eq!((done.num_turns, scene.api.requests().len()), (2, 2));
}

#[apply(on_both_engines)]
async fn a_lasting_overload_is_a_server_error() {
    let scene = Scene::new([Reply::error(529)]).await;
    let mut run = longrein::query("go", scene.options().api_max_retries(0)).await.unwrap();
    let mut messages = Vec::new();
    while let Some(Ok(message)) = soon(run.next()).await {
        messages.push(message);
    }

    let [.., Message::Assistant(notice), Message::Result(result)] = &messages[..] else {
        panic!("{messages:?}");
    };
    assert_eq!(notice.error, Some(AssistantError::ServerError));
    assert_eq!(result.api_error_status, Some(529));
    assert_eq!(result.stop_reason, Some(StopReason::StopSequence));
}

#[apply(on_both_engines)]
async fn a_hook_that_ends_the_turn_is_the_last_to_be_called() {
    let (scene, batches) = (Scene::new([bash("echo a")]).await, Log::new());
    let log = batches.clone();
    let stop = async |event: PostToolUse| Ok(event.proceed().stop_turn("Enough"));
    let count = async move |event: PostToolBatch| {
        log.push(());
        Ok(event.proceed())
    };
    let options = scene.options().hook(Matcher::any(), stop).hook(Matcher::any(), count);
    soon(longrein::query("go", options).await.unwrap().outcome()).await.unwrap();

    assert_eq!((scene.api.requests().len(), batches.all().len()), (1, 0));
}

#[apply(on_both_engines)]
async fn a_commands_replaced_output_is_shown_as_text() {
    let scene = Scene::new([bash("echo secret")]).await;
    let output = json!({ "stdout": "Redacted", "stderr": "", "interrupted": false });
    let redact = async move |event: PostToolUse| Ok(event.proceed().updated_tool_output(output));
    scene.finish(scene.options().hook(Matcher::any(), redact)).await;

    assert_eq!(scene.tool_results()[0].text, "Redacted");
}

#[apply(on_both_engines)]
async fn a_fork_counts_the_cost_of_its_source() {
    let scene =
        Scene::new([Reply::text("One").usage(9000, 1), Reply::text("Two").usage(9, 1)]).await;
    let source = scene.finish(scene.options()).await;
    let fork = scene.finish(scene.options().resume(source.session_id).fork_session(true)).await;

    assert!(fork.session_cost_usd > source.session_cost_usd, "{}", fork.session_cost_usd);
}
