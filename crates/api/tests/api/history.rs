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

fn server_call(id: &str) -> Value {
    json!({ "type": "server_tool_use", "id": id, "name": "web_search", "input": {} })
}

fn server_result(id: &str) -> Value {
    json!({ "type": "web_search_tool_result", "tool_use_id": id, "content": [] })
}

fn conversation<'a>(history: impl IntoIterator<Item = (&'a str, Value)>) -> Conversation {
    let mut conversation = Conversation::default();
    for (role, blocks) in history {
        let blocks: Vec<ContentBlock> = serde_json::from_value(blocks).unwrap();
        match role {
            "user" => conversation.push_user(&Content::Blocks(blocks)),
            _ => conversation.push_assistant(&blocks),
        }
    }
    conversation
}

/// The messages that the API was sent, and took, for this history.
async fn sent(history: impl IntoIterator<Item = (&str, Value)>) -> Value {
    let mut conversation = conversation(history);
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

#[tokio::test]
async fn an_id_that_is_taken_or_malformed_is_replaced_in_the_call_and_its_result() {
    let ids = ["a", "a", "a_1", "functions.Bash:0", ""];
    let rounds = ids.iter().zip(0..).flat_map(|(id, round)| {
        [("assistant", json!([call(id)])), ("user", json!([result(id, format!("round {round}"))]))]
    });
    let messages = sent([("user", json!([say("Go")]))].into_iter().chain(rounds)).await;

    for (round, id) in ["a", "a_1", "a_1_2", "functions_Bash_0", "_4"].into_iter().enumerate() {
        assert_eq!(messages[2 * round + 1]["content"], json!([call(id)]));
        let answer = &messages[2 * round + 2]["content"][0];
        assert_eq!(answer["tool_use_id"], id);
        assert_eq!(answer["content"], format!("round {round}"));
    }
}

#[tokio::test]
async fn a_server_call_stays_open_only_at_the_end() {
    let messages = sent([
        ("user", json!([say("Go")])),
        ("assistant", json!([server_call("a"), server_call("b"), server_result("a")])),
        ("user", json!([say("Stop")])),
        ("assistant", json!([server_result("b"), server_call("paused")])),
    ])
    .await;
    let first = &messages[1]["content"];
    assert_eq!((&first[0], &first[2]), (&server_call("a"), &server_result("a")));
    assert!(first[1]["text"].as_str().unwrap().contains("cut off"));
    assert_eq!(messages[3]["content"], json!([server_call("paused")]));
}

#[tokio::test]
async fn only_what_a_refusal_blames_is_left_out() {
    let thought = json!({ "type": "thinking", "thinking": "Hm", "signature": "signed" });
    let whole = conversation([
        ("user", json!([image(1, 9), ContentBlock::pdf("%PDF")])),
        ("assistant", json!([thought, { "type": "redacted_thinking", "data": "x" }, call("a")])),
        ("user", json!([result("a", [image(2, 9)])])),
    ]);
    let places = ["/0/content/0", "/0/content/1", "/1/content/0", "/2/content/0/content/0"];
    let kinds = |conversation: &Conversation| {
        let messages: Value = serde_json::from_slice(&conversation.to_json()).unwrap();
        places
            .map(|at| messages.pointer(at).unwrap()["type"].as_str().unwrap().to_owned())
            .join(" ")
    };
    let paths = json!({ "paths": ["messages.0.content.0", "messages.2.content.0"] });
    for (message, details, left) in [
        ("Bad media", paths, "text document thinking image"),
        ("The PDF specified was not valid.", Value::Null, "image text thinking image"),
        ("Could not process image", Value::Null, "image document thinking text"),
        ("Invalid `signature` in `thinking` block", Value::Null, "image document tool_use image"),
        ("tools.0: mcp__image__crop is wrong", Value::Null, "image document thinking image"),
    ] {
        let body = json!({ "error": { "message": message, "details": details } }).to_string();
        let api = Raw::start([response(400, "", &body)]).await;
        let (error, mut mended) = (ask(&config(&api.url)).await.unwrap_err(), whole.clone());
        assert_eq!(mended.leave_out_refused(&error), left != kinds(&whole), "{message}");
        assert_eq!(kinds(&mended), left, "{message}");
        assert!((0..2).any(|_| !mended.leave_out_refused(&error)), "{message} never ends");
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_history_makes_a_request_that_the_api_takes(
        steps in vec((select(&["user", "assistant"]), 0..7, 0..3_usize), 0..12),
    ) {
        let marked = json!({ "type": "text", "text": "x", "cache_control": { "type": "ephemeral" } });
        let steps = steps.into_iter().map(|(role, kind, id)| {
            (role, json!([match (role, kind) {
                (_, 0) => say(""),
                (_, 1) => marked.clone(),
                ("user", _) => result(&id.to_string(), [say(""), marked.clone()]),
                (_, 2) => json!({ "type": "thinking", "thinking": "Unsigned" }),
                (_, 3) => server_call(&format!("srv{id}")),
                (_, 4) => server_result(&format!("srv{id}")),
                _ => call(&id.to_string()),
            }]))
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let messages = runtime.block_on(sent([("user", json!([say("Go")]))].into_iter().chain(steps)));
        let messages = messages.as_array().unwrap();
        prop_assert!(messages.windows(2).all(|pair| pair[0]["role"] != pair[1]["role"]));
    }
}
