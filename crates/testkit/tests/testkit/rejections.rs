//! Requests that the real API refuses.

use longrein_testkit::{Reply, ScriptedApi};
use serde_json::{Value, json};

use crate::client::*;

async fn assert_rejected(body: impl ToString, reason: &str) {
    let api = ScriptedApi::start([]).await.unwrap();
    let response = send(&api, body).await;
    assert_eq!(response.status(), 400, "{reason}");
    let error = json_of(response).await;
    assert_eq!(error["type"], "error");
    assert_eq!(error["error"]["type"], "invalid_request_error");
    let message = error["error"]["message"].as_str().unwrap();
    assert!(message.starts_with(reason), "{message}");
    assert_eq!(api.rejections(), [message]);
    assert_eq!(api.requests().len(), 1);
}

async fn assert_accepted(body: Value) {
    let api = ScriptedApi::start([]).await.unwrap();
    assert_eq!(send(&api, body).await.status(), 200, "{:?}", api.rejections());
}

#[tokio::test]
async fn malformed_bodies() {
    assert_rejected("{", "The request body is not valid JSON").await;
    assert_rejected("[]", "model: Field required").await;
    assert_rejected(body(&[]), "messages: at least one").await;
}

#[tokio::test]
async fn unpaired_calls_and_results() {
    let (a, b) = (|| result("a", "x"), || result("b", "y"));
    let after_two_calls =
        |rest: &[Value]| body(&[&[user("hi"), assistant([call("a"), call("b")])], rest].concat());
    let open =
        "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after";
    for (rest, reason) in [
        (vec![], format!("{open}: a, b.")),
        (vec![user([a()])], format!("{open}: b.")),
        (vec![user([a(), text("wait"), b()])], format!("{open}: b.")),
        (vec![user([a(), b(), result("c", "z")])], "messages.2.content.2: unexpected".into()),
        (vec![user([a(), b(), b()])], "messages.2.content.2: each tool_use must have".into()),
        (
            vec![user([a(), b()]), assistant("so"), user([a()])],
            "messages.4.content.0: unexp".into(),
        ),
        (vec![user([a(), b()]), assistant([call("a")])], "messages.3.content.0: `tool_use`".into()),
    ] {
        assert_rejected(after_two_calls(&rest), &reason).await;
    }
    assert_accepted(after_two_calls(&[user([b()]), user([a(), text("and")])])).await;
}

#[tokio::test]
async fn empty_content() {
    assert_rejected(body(&[user([text("hi"), text("")])]), "messages: text content blocks").await;
    assert_rejected(body(&[user("")]), "messages.0: all messages must have non-empty").await;
    assert_rejected(body(&[user("a"), assistant(json!([])), user("b")]), "messages.1: all").await;
    let mut request = hello(false);
    request["system"] = json!([text("")]);
    assert_rejected(request, "system: text content blocks").await;
    assert_accepted(body(&[user("hi"), assistant([call("a")]), user([result("a", "")])])).await;
}

#[tokio::test]
async fn a_fifth_cache_mark() {
    let marked = |mut block: Value| {
        block["cache_control"] = json!({ "type": "ephemeral" });
        block
    };
    let mut call = call("a");
    call["input"] = marked(json!({}));
    let mut four =
        body(&[user([marked(text("hi"))]), assistant([call]), user([marked(result("a", "x"))])]);
    four["system"] = json!([marked(text("Be brief."))]);
    four["tools"] = json!([marked(json!({ "name": "Read" }))]);
    assert_accepted(four.clone()).await;

    let reason = "A maximum of 4 blocks with cache_control may be provided. Found 5.";
    assert_rejected(marked(four.clone()), reason).await;
    four["messages"][1]["content"][0]["cache_control"] = json!({ "type": "ephemeral" });
    assert_rejected(four, reason).await;
}

#[tokio::test]
async fn altered_thinking() {
    let api = ScriptedApi::start([Reply::thinking("hm").and(Reply::text("so"))]).await.unwrap();
    let content = ask(&api, &[user("hi")]).await["content"].take();
    let replayed = body(&[user("hi"), assistant(content), user("and?")]);
    assert_accepted(replayed.clone()).await;
    for field in ["thinking", "signature"] {
        let mut altered = replayed.clone();
        altered["messages"][1]["content"][0][field] = "other".into();
        assert_rejected(altered, "messages.1.content.0: Invalid `signature`").await;
    }
}

#[tokio::test]
async fn malformed_tools_and_an_abandoned_server_call() {
    let tool = |name: &str, schema| json!({ "name": name, "input_schema": schema });
    for (tools, reason) in [
        (vec![tool("a", json!({})); 2], "tools: Tool names must be unique"),
        (vec![tool("a.b", json!({}))], "tools.0.custom.name"),
        (vec![tool("a", json!({ "properties": { "a[]": {} } }))], "tools.0.custom.input_schema.p"),
        (vec![tool("a", json!({ "anyOf": [] }))], "tools.0.custom.input_schema: "),
    ] {
        let mut body = body(&[user("hi")]);
        body["tools"] = tools.into();
        assert_rejected(body, reason).await;
    }
    let paused = assistant([json!({ "type": "server_tool_use", "id": "a", "name": "web_search" })]);
    assert_accepted(body(&[user("hi"), paused.clone()])).await;
    assert_rejected(body(&[user("hi"), paused, user("stop")]), "messages.1.content.0: tool").await;
}
