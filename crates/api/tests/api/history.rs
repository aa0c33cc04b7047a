use longrein_api::Conversation;
use longrein_api::limits::{MAX_IMAGE_BYTES, MAX_IMAGES_IF_LARGE};
use longrein_protocol::{Content, ContentBlock};
use longrein_testkit::{Reply, ScriptedApi};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

fn call(id: &str) -> Value {
    json!({ "type": "tool_use", "id": id, "name": "Bash", "input": {} })
}

fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "content": content.into() })
}

fn say(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// The start of a PNG file, labelled as a JPEG.
fn image(width: u32, padding: usize) -> Value {
    let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    let bytes =
        [&header[..], &width.to_be_bytes(), &1_u32.to_be_bytes(), &vec![0; padding]].concat();
    json!(ContentBlock::image("image/jpeg", bytes))
}

/// The messages that the API was sent, and took, for this history.
async fn sent(history: impl IntoIterator<Item = (&str, Value)>) -> Value {
    let mut conversation = Conversation::default();
    for (role, blocks) in history {
        let blocks: Vec<ContentBlock> = serde_json::from_value(blocks).unwrap();
        match role {
            "user" => conversation.push_user(&Content::Blocks(blocks)),
            _ => conversation.push_assistant(&blocks),
        }
    }
    let api = ScriptedApi::start([]).await.unwrap();
    let config = config(&api.url());
    client(&config).stream(request(&config, &mut conversation)).finish().await.unwrap();
    api.last_request().unwrap().body()["messages"].clone()
}

#[tokio::test]
async fn signed_thinking_goes_back_intact() {
    let api = ScriptedApi::start([Reply::thinking("Hm é").and(Reply::tool("Bash", json!({})))])
        .await
        .unwrap();
    let config = config(&api.url());
    let (client, mut conversation) = (client(&config), prompt("Go"));
    let reply = client.stream(request(&config, &mut conversation)).finish().await.unwrap();
    conversation.push_assistant(&reply.message.content);
    let answer = json!([result(conversation.open_calls()[0].as_str(), "fine")]);
    conversation.push_user(&serde_json::from_value(answer).unwrap());
    let last = client.stream(request(&config, &mut conversation)).finish().await.unwrap();
    assert_eq!(text(&last), "done: fine");
    assert_eq!(api.requests()[1].body()["messages"][1]["content"], json!(reply.message.content));
}

#[tokio::test]
async fn calls_and_results_are_paired() {
    let messages = sent([
        ("user", json!([say("Go")])),
        ("assistant", json!([call("a")])),
        ("assistant", json!([call("b")])),
        ("user", json!([say("Hurry"), result("b", "B"), result("gone", "Stray")])),
    ])
    .await;
    let last = &messages[2]["content"];
    assert_eq!(messages[1]["content"], json!([call("a"), call("b")]));
    assert_eq!((&last[0], &last[2]), (&result("b", "B"), &say("Hurry")));
    assert_eq!((&last[1]["tool_use_id"], &last[1]["is_error"]), (&json!("a"), &json!(true)));
    assert!(last[3]["text"].as_str().unwrap().ends_with("Stray"));
}

#[tokio::test]
async fn blank_text_and_unusable_thinking_are_left_out() {
    let thought =
        |signature| json!({ "type": "thinking", "thinking": "Hm", "signature": signature });
    let messages = sent([
        ("user", json!([say(" \n")])),
        ("assistant", json!([thought(""), say(""), say("Yes"), thought("trailing")])),
        ("user", json!([say("Next")])),
    ])
    .await;
    assert_eq!(messages[0]["content"][0]["text"], "(no content)");
    assert_eq!(messages[1]["content"], json!([say("Yes")]));
}

#[tokio::test]
async fn images_that_the_api_would_refuse_become_notes() {
    let unreadable = json!(ContentBlock::image("image/png", "plain text, not a picture"));
    let mut images = vec![image(8001, 9), image(10, MAX_IMAGE_BYTES), unreadable];
    images.extend(vec![image(2001, 9); MAX_IMAGES_IF_LARGE + 1]);
    let messages = sent([
        ("user", json!([say("Look")])),
        ("assistant", json!([call("a")])),
        ("user", json!([result("a", images)])),
    ])
    .await;
    let blocks = messages[2]["content"][0]["content"].as_array().unwrap();
    for (at, why) in [(0, "8000 pixels"), (1, "bytes"), (2, "readable"), (23, "20 images")] {
        assert!(blocks[at]["text"].as_str().unwrap().contains(why), "{}", blocks[at]);
    }
    assert!(blocks[3..23].iter().all(|block| block["source"]["media_type"] == "image/png"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn any_history_makes_a_request_that_the_api_takes(
        steps in vec((select(&["user", "assistant"]), 0..5, 0..12_usize), 0..12),
    ) {
        let marked = json!({ "type": "text", "text": "x", "cache_control": { "type": "ephemeral" } });
        let steps = steps.into_iter().enumerate().map(|(at, (role, kind, other))| {
            (role, json!([match (role, kind) {
                (_, 0) => say(""),
                (_, 1) => marked.clone(),
                ("user", _) => result(&other.to_string(), [say(""), marked.clone()]),
                (_, 2) => json!({ "type": "thinking", "thinking": "Unsigned" }),
                _ => call(&at.to_string()),
            }]))
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let messages = runtime.block_on(sent([("user", json!([say("Go")]))].into_iter().chain(steps)));
        let messages = messages.as_array().unwrap();
        prop_assert!(messages.windows(2).all(|pair| pair[0]["role"] != pair[1]["role"]));
    }
}
