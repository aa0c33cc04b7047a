//! Varied runs of the real CLI. The recorder checks each frame; a test says which must come.

use longrein_protocol::{ContentBlock, EngineInfo};
use longrein_testkit::{Fault, Reply, ScriptedApi, Sealed};
use serde_json::json;

use crate::has_unknown;
use crate::recorder::Recorder;

/// A PNG of one pixel.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async fn stage(replies: impl IntoIterator<Item = Reply>) -> (ScriptedApi, Sealed) {
    let api = ScriptedApi::start(replies).await.unwrap();
    let sealed = Sealed::new(&api).unwrap();
    (api, sealed)
}

fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

#[tokio::test]
async fn thinking_tools_hooks_and_the_mirror() {
    let redacted = Reply::block(json!({ "type": "redacted_thinking", "data": "sealed" }));
    let first = Reply::thinking("Hm.").and(redacted).and(Reply::deltas(3, "é ")).ping();
    let (_api, sealed) = stage([first.and(bash("echo hi")), bash("touch denied")]).await;
    let hook = json!([{ "hooks": [{ "type": "command", "command": "echo noted" }] }]);
    let hooks = json!({ "hooks": { "SessionStart": hook, "PreToolUse": hook, "Stop": hook } });
    let settings = format!("--settings={hooks}");
    let mut cli =
        Recorder::start(&sealed, &[&settings, "--include-hook-events", "--session-mirror"]);

    cli.request(json!({ "subtype": "initialize" })).await;
    let info = cli.until("control_response").await["response"]["response"].take();
    assert!(!has_unknown(&serde_json::from_value::<EngineInfo>(info).unwrap()));
    cli.turn("go").await;

    cli.finish(
        "init status session_state_changed command_lifecycle thinking redacted_thinking \
         signature_delta tool_result permission_denied hook_started hook_response transcript_mirror",
    )
    .await;
}

#[tokio::test]
async fn subagents_and_background_commands() {
    let task = json!({ "description": "Look", "prompt": "[errand]", "run_in_background": false });
    let background = json!({ "command": "echo built", "run_in_background": true });
    let (api, sealed) = stage([Reply::tool("Agent", task)]).await;
    api.on("[errand]", [Reply::thinking("Hm.").and(bash("echo hi")), Reply::text("Found.")]);
    api.on("[build]", [Reply::tool("Bash", background)]);
    let mut cli = Recorder::start(&sealed, &["--allowedTools=Bash,Agent"]);

    cli.request(json!({ "subtype": "initialize", "forwardSubagentText": true })).await;
    cli.turn("go").await;
    cli.prompt("[build]").await;
    cli.until("task_notification").await;

    cli.finish("task_started task_progress task_updated background_tasks_changed").await;
}

#[tokio::test]
async fn retries_fallback_and_failure() {
    let (api, sealed) = stage([Reply::text("Hi").fail_first(3, Fault::Status(529))]).await;
    api.on("[cut]", [Reply::deltas(3, "a").fail_first(1, Fault::ErrorEvent)]);
    api.on("[refuse]", [Reply::text("No").stop_reason("refusal")]);
    api.on("[fail]", [Reply::error(402)]);
    let mut cli = Recorder::start(&sealed, &["--model=opus", "--fallback-model=sonnet"]);

    for prompt in ["go", "[cut]", "[refuse]"] {
        cli.turn(prompt).await;
    }
    assert_eq!(cli.turn("[fail]").await["is_error"], true);

    cli.finish("api_retry model_fallback").await;
}

#[tokio::test]
async fn commands_that_report_compact_and_clear() {
    let (_api, sealed) = stage([]).await;
    let mut cli = Recorder::start(&sealed, &[]);

    for prompt in ["go", "/context", "/usage", "/compact", "/clear", "again"] {
        cli.turn(prompt).await;
    }
    cli.request(json!({ "subtype": "set_model", "model": "sonnet" })).await;
    cli.request(json!({ "subtype": "set_permission_mode", "mode": "plan" })).await;
    cli.request(json!({ "subtype": "novelty" })).await;

    cli.finish("compact_boundary conversation_reset error").await;
}

#[tokio::test]
async fn an_interrupted_approval_and_a_deferral() {
    let (api, sealed) = stage([bash("touch file")]).await;
    api.on("[defer]", [Reply::tool("Read", json!({ "file_path": sealed.path("file") }))]);
    let mut cli = Recorder::start(&sealed, &["--permission-prompt-tool=stdio"]);
    let hooks = json!({ "PreToolUse": [{ "matcher": "Read", "hookCallbackIds": ["gate"] }] });
    cli.request(json!({ "subtype": "initialize", "hooks": hooks })).await;

    cli.prompt("go").await;
    cli.until("control_request").await;
    cli.request(json!({ "subtype": "interrupt" })).await;
    assert_eq!(cli.until("result").await["terminal_reason"], "aborted_tools");

    cli.prompt("[defer]").await;
    let call = cli.until("control_request").await;
    let defer = json!({ "hookEventName": "PreToolUse", "permissionDecision": "defer" });
    cli.reply(&call, json!({ "hookSpecificOutput": defer })).await;
    assert_eq!(cli.until("result").await["terminal_reason"], "tool_deferred");

    cli.finish("can_use_tool control_cancel_request hook_callback").await;
}

#[tokio::test]
async fn a_start_up_failure() {
    let (_api, sealed) = stage([]).await;
    let mut cli = Recorder::start(&sealed, &["--resume=7d1c2a52-58d4-4f0b-9c3e-2b6f1e0a9d47"]);
    assert_eq!(cli.until("result").await["startup_failure_reason"], "resume_target_not_found");
    cli.finish("error_during_execution").await;
}

#[tokio::test]
async fn images_documents_and_server_tools() {
    let (id, url) = ("srvtoolu_1", "https://example.com");
    let hit =
        json!({ "type": "web_search_result", "url": url, "title": "A", "encrypted_content": "x" });
    let failed =
        json!({ "type": "web_fetch_tool_result_error", "error_code": "url_not_accessible" });
    let citation = json!({ "type": "web_search_result_location", "url": url, "cited_text": "A" });
    let blocks = [
        json!({ "type": "server_tool_use", "id": id, "name": "web_search", "input": { "query": "a" } }),
        json!({ "type": "web_search_tool_result", "tool_use_id": id, "content": [hit] }),
        json!({ "type": "server_tool_use", "id": "srvtoolu_2", "name": "web_fetch", "input": { "url": url } }),
        json!({ "type": "web_fetch_tool_result", "tool_use_id": "srvtoolu_2", "content": failed }),
        json!({ "type": "text", "text": "A", "citations": [citation] }),
    ];
    let (_api, sealed) = stage(blocks.into_iter().map(Reply::block).reduce(Reply::and)).await;
    let mut cli = Recorder::start(&sealed, &["--replay-user-messages"]);

    let source = json!({ "type": "base64", "media_type": "image/png", "data": PIXEL });
    let image = json!({ "type": "image", "source": source });
    cli.turn(json!([image, ContentBlock::pdf("%PDF-1.4"), ContentBlock::text("go")])).await;

    cli.finish("image document server_tool_use web_search_result web_fetch_tool_result_error")
        .await;
}
