use longrein_api::{ModelOptions, Request, SystemText, Tool, WebSearch};
use longrein_protocol::{Content, ContentBlock, Effort, Thinking, ThinkingDisplay};
use longrein_testkit::ScriptedApi;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn thinking_and_effort_suit_the_model() {
    let api = ScriptedApi::start([]).await.unwrap();
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    let budget =
        |tokens| json!({ "type": "enabled", "budget_tokens": tokens, "display": "summarized" });
    let (off, none) = (json!({ "type": "disabled" }), Value::Null);
    for (model, thinking, sent, effort) in [
        ("opus", Some(Thinking::Disabled), adaptive.clone(), Some("xhigh")),
        ("claude-opus-5", Some(Thinking::Disabled), off, Some("high")),
        ("claude-sonnet-4-6", Some(Thinking::Budget(5000)), adaptive, Some("high")),
        ("claude-haiku-4-5-20251001", None, budget(31_999), None),
        ("claude-opus-4-5", Some(Thinking::Budget(10)), budget(1024), Some("high")),
        ("house-model", None, none, Some("xhigh")),
    ] {
        let mut config = config(&api.url());
        (config.model, config.thinking) = (Some(model.into()), thinking);
        config.thinking_display = Some(ThinkingDisplay::Summarized);
        config.effort = Some(Effort::XHigh);
        ask(&config).await.unwrap();
        let request = api.last_request().unwrap();
        assert_eq!(request.body()["thinking"], sent, "{model}");
        assert_eq!(request.body()["output_config"]["effort"].as_str(), effort, "{model}");
    }
}

#[tokio::test]
async fn features_bring_their_betas() {
    let api = ScriptedApi::start([]).await.unwrap();
    let mut config = config(&api.url());
    config.model = Some("claude-sonnet-4-6[1m]".into());
    config.task_budget = Some(50_000);
    config.betas = vec!["mine".into()];
    config.env.set("ANTHROPIC_CUSTOM_HEADERS", "anthropic-beta: gateway");
    config.env.set("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "4096");
    config.env.set("DISABLE_PROMPT_CACHING", "1");
    ask(&config).await.unwrap();
    let request = api.last_request().unwrap();
    let betas = "gateway,context-1m-2025-08-07,mine,task-budgets-2026-03-13";
    assert_eq!(request.header("anthropic-beta"), Some(betas));
    assert_eq!(
        *request.body(),
        json!({
            "model": "claude-sonnet-4-6",
            "max_tokens": 4096,
            "stream": true,
            "thinking": { "type": "adaptive" },
            "output_config": { "task_budget": { "type": "tokens", "total": 50_000 } },
            "messages": [{ "role": "user", "content": [{ "type": "text", "text": "Hello" }] }],
        })
    );
}

#[tokio::test]
async fn each_request_repeats_the_last_byte_for_byte() {
    const MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;
    let mut api = Raw::start([streamed(&[], "end_turn")]).await;
    let client = client(&config(&api.url));
    let system = ["One", " ", "Two"].map(SystemText::new);
    let search = WebSearch { max_uses: Some(2), ..WebSearch::default() };
    let tools =
        [Tool::new("Read", "Reads", &json!({ "type": "object" })), Tool::web_search(&search)];
    let mut conversation = prompt("First");
    let (mut previous, mut previous_end) = (String::new(), String::new());
    for turn in 0..4 {
        let request = Request::new(&ModelOptions::default(), &system, &tools, &mut conversation);
        client.stream(request).finish().await.unwrap();
        let (_, body) = api.requests.recv().await.unwrap();
        let json: Value = serde_json::from_str(&body).unwrap();
        assert_eq!(json["system"].as_array().unwrap().len(), 2);
        assert_eq!(json["tools"][1]["max_uses"], 2);
        assert_eq!(body.matches(MARK).count(), if turn == 0 { 3 } else { 4 });
        assert!(body.contains(&previous_end), "the last request's end is still marked");
        let bare = body.replace(MARK, "");
        assert!(bare.starts_with(&previous));

        previous = bare.strip_suffix("]}").unwrap().to_owned();
        previous_end = body[body.rfind(r#"{"type":"text""#).unwrap()..body.len() - 2].to_owned();
        conversation.push_assistant(&[ContentBlock::text("Yes")]);
        conversation.push_user(&Content::Blocks(vec![ContentBlock::pdf("%PDF")]));
        conversation.push_user(&Content::Text(format!("Turn {turn}")));
    }
}

#[tokio::test]
async fn tokens_are_counted_without_the_fields_of_a_reply() {
    let mut api = Raw::start([failure(529, ""), response(200, "", r#"{"input_tokens":42}"#)]).await;
    let config = config(&format!("{}/gateway/", api.url));
    let request = request(&config, &mut prompt("Hello"));
    assert_eq!(client(&config).count_tokens(&request).await.unwrap(), 42);
    let (head, body) = api.requests.recv().await.unwrap();
    assert!(head.starts_with("post /gateway/v1/messages/count_tokens "), "{head}");
    assert!(!body.contains("max_tokens") && !body.contains("stream"), "{body}");
}
