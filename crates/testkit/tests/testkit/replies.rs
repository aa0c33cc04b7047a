//! The form of replies.

use std::time::Duration;

use longrein_testkit::{Reply, ScriptedApi};
use serde_json::{Value, json};

use crate::client::*;

fn mixed() -> Reply {
    Reply::thinking("hm")
        .and(Reply::block(json!({ "type": "redacted_thinking", "data": "abc" })))
        .and(Reply::deltas(2, "la\n").usage(7, 9))
        .and(Reply::tool("Read", json!({ "file_path": "a" })))
}

#[tokio::test]
async fn a_whole_message() {
    let api = ScriptedApi::start([mixed()]).await.unwrap();
    let message = ask(&api, &[user("hi")]).await;
    let content = &message["content"];
    assert_eq!(content[0]["thinking"], "hm");
    assert_eq!(content[1], json!({ "type": "redacted_thinking", "data": "abc" }));
    assert_eq!(content[2], text("la\nla\n"));
    assert_eq!(content[3]["input"], json!({ "file_path": "a" }));
    assert_eq!(message["model"], "a-model");
    assert_eq!(message["stop_reason"], "tool_use");
    assert_eq!(message["usage"]["input_tokens"], 7);
    assert_eq!(message["usage"]["output_tokens"], 9);
    assert_ne!(ask(&api, &[user("hi")]).await["content"][3]["id"], content[3]["id"]);
}

#[tokio::test]
async fn a_streamed_message() {
    let api = ScriptedApi::start([mixed().ping().stop_reason("max_tokens")]).await.unwrap();
    let response = send(&api, hello(true)).await;
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let events = events(&text_of(response).await);
    let name = |event: &Value| {
        let name = event["delta"]["type"].as_str().or(event["type"].as_str()).unwrap();
        name.trim_start_matches("content_block_").to_owned()
    };
    assert_eq!(
        events.iter().map(name).collect::<Vec<_>>().join(" "),
        "message_start ping start thinking_delta signature_delta stop start stop \
         start text_delta text_delta stop start input_json_delta stop message_delta message_stop"
    );
    assert_eq!(events[8]["content_block"], text(""));
    assert_eq!(events[12]["content_block"]["input"], json!({}));
    assert_eq!(events[13]["index"], 3);
    assert_eq!(events[13]["delta"]["partial_json"], r#"{"file_path":"a"}"#);
    assert_eq!(events[15]["delta"]["stop_reason"], "max_tokens");
}

#[tokio::test]
async fn a_long_stream_arrives_whole() {
    let api = ScriptedApi::start([Reply::deltas(200_000, "word ")]).await.unwrap();
    let stream = text_of(send(&api, hello(true)).await).await;
    assert_eq!(stream.matches("word ").count(), 200_000);
}

#[tokio::test]
async fn a_delayed_request_is_recorded_before_it_is_answered() {
    let api = ScriptedApi::start([Reply::text("late").delay(Duration::MAX)]).await.unwrap();
    let overtake = async {
        api.wait_for_requests(1).await;
        say(&api, &[user("a"), assistant("b"), user("c")]).await
    };
    tokio::select! {
        response = send(&api, hello(true)) => panic!("{response:?}"),
        reply = overtake => assert_eq!(reply, "ok"),
    }
}
