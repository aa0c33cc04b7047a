//! Hooks that are commands.

use longrein::{Message, SystemMessage};
use longrein_testkit::Reply;
use serde_json::{Value, json};

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn exit_code_two_blocks_and_other_failures_only_if_asked() {
    let calls = ["refused", "failed", "strict", "slow"].map(|name| bash(&format!("touch {name}")));
    let scene = Scene::new(calls.into_iter().chain([Reply::text("done")])).await;
    let on = |name: &str, command: &str, failure: &str| {
        let rule = format!("Bash(touch {name})");
        json!({ "type": "command", "if": rule, "command": command, "onFailure": failure })
    };
    let mut slow = on("slow", "sleep 600", "block");
    slow["timeout"] = 1.into();
    let hooks = [
        on("refused", "echo THE_REASON >&2; exit 2", "continue"),
        on("failed", "exit 1", "continue"),
        on("strict", "exit 1", "block"),
        slow,
    ];
    scene.hooks(json!({ "PreToolUse": [{ "matcher": "Bash", "hooks": hooks }] }));

    let result = scene.finish(scene.trusting().allowed_tools(["Bash"])).await;

    let made = ["refused", "failed", "strict", "slow"].map(|name| scene.path(name).exists());
    assert_eq!(made, [false, true, false, false]);
    assert!(scene.tool_results()[0].text.contains("THE_REASON"));
    assert_eq!(result.permission_denials.len(), 3);
}

#[apply(on_both_engines)]
async fn the_event_comes_on_stdin_and_the_answer_on_stdout() {
    let scene = Scene::new([bash("touch asked"), Reply::text("done")]).await;
    let answer = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": { "command": "touch changed" },
    }});
    scene.write("answer.json", answer.to_string()).unwrap();
    scene.hooks(json!({
        "PreToolUse": runs(r#"cat > event.json; cat "$CLAUDE_PROJECT_DIR/answer.json""#),
        "PostToolUse": runs("echo AFTER''WARDS >&2; exit 2"),
        "UserPromptSubmit": runs("echo WITH''PROMPT"),
    }));

    let result = scene.finish(scene.trusting()).await;

    assert!(scene.path("changed").exists() && !scene.path("asked").exists());
    let event: Value = serde_json::from_str(&scene.read("event.json").unwrap()).unwrap();
    assert_eq!(event["tool_input"]["command"], "touch asked");
    assert_eq!(event["session_id"], result.session_id.as_str());
    assert_eq!(scene.told("AFTERWARDS WITHPROMPT"), "AFTERWARDS WITHPROMPT");
}

#[apply(on_both_engines)]
async fn settings_and_a_start_hook_set_the_variables_of_commands() {
    let scene = Scene::new([bash("echo $WHO $FROM_HOOK"), Reply::text("done")]).await;
    let start = runs(r#"echo 'export FROM_HOOK=hooked' > "$CLAUDE_ENV_FILE"; echo AT''START"#);
    let settings = json!({ "env": { "WHO": "project" }, "hooks": { "SessionStart": start } });
    scene.write(SETTINGS, settings.to_string()).unwrap();
    scene.write(".claude/settings.local.json", r#"{ "env": { "WHO": "local" } }"#).unwrap();

    let messages = scene.messages(scene.trusting().allowed_tools(["Bash"])).await;

    assert_eq!(scene.tool_results()[0].text, "local hooked");
    assert_eq!(scene.told("ATSTART"), "ATSTART");
    let response = messages.iter().find_map(|message| match message {
        Message::System(SystemMessage::HookResponse(response)) => Some(response),
        _ => None,
    });
    let response = response.unwrap();
    assert_eq!(response.hook_name, "SessionStart:startup");
    assert_eq!((response.exit_code, response.stdout.as_deref()), (Some(0), Some("ATSTART\n")));
}

#[apply(on_both_engines)]
async fn a_stop_hook_sends_the_model_back_to_work() {
    let scene = Scene::new([Reply::text("early"), Reply::text("finished")]).await;
    let stop = r#"grep -q '"stop_hook_active":true' || { echo GO''ON >&2; exit 2; }"#;
    scene.hooks(json!({ "Stop": runs(stop) }));
    assert_eq!(scene.finish(scene.trusting()).await.text(), "finished");
    assert_eq!(scene.told("GOON"), "GOON");
}

#[apply(on_both_engines)]
async fn a_hook_in_the_background_holds_nothing_up() {
    let scene = Scene::new([]).await;
    let wait = "until [ -e release ]; do sleep 0.05; done; touch ended";
    let hook = json!({ "type": "command", "command": wait, "async": true });
    scene.hooks(json!({ "UserPromptSubmit": [{ "hooks": [hook] }] }));
    let client = connect(scene.trusting()).await;
    ask(&client, "go").await;
    scene.write("release", "").unwrap();
    eventually("the hook ended", || scene.path("ended").exists()).await;
}

#[apply(on_both_engines)]
async fn settings_can_switch_hooks_off() {
    let scene = Scene::new([]).await;
    scene.hooks(json!({ "UserPromptSubmit": runs("touch ran") }));
    scene.finish(scene.trusting().settings(json!({ "disableAllHooks": true }))).await;
    scene.finish(scene.trusting().managed_settings(json!({ "allowManagedHooksOnly": true }))).await;
    assert!(!scene.path("ran").exists());
}

#[apply(on_both_engines)]
async fn a_denial_holds_even_if_the_command_then_fails() {
    let scene = Scene::new([bash("touch made"), Reply::text("done")]).await;
    let denial = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny" });
    let answer = json!({ "hookSpecificOutput": denial });
    scene.hooks(json!({ "PreToolUse": runs(&format!("echo '{answer}'; exit 1")) }));
    scene.finish(scene.trusting().allowed_tools(["Bash"])).await;
    assert!(!scene.path("made").exists());
}

#[apply(on_both_engines)]
async fn an_agents_hooks_hold_for_that_agent_alone() {
    let task = json!({
        "description": "Look",
        "prompt": "LOOKING",
        "subagent_type": "scout",
        "run_in_background": false,
    });
    let scene =
        Scene::new([Reply::tool("Agent", task), bash("echo outer"), Reply::text("ok")]).await;
    scene.api.on("LOOKING", [bash("echo inner"), Reply::text("seen")]);
    let hooks = json!({ "PreToolUse": runs("cat >> seen"), "Stop": runs("echo >> stops") });
    let agent = format!("---\nname: scout\ndescription: Looks\nhooks: {hooks}\n---\nLook");
    scene.write(scene.config_dir().join("agents/scout.md"), agent).unwrap();
    scene.finish(scene.trusting()).await;
    let seen = scene.read("seen").unwrap();
    assert!(seen.contains("echo inner") && !seen.contains("echo outer"), "{seen}");
    assert_eq!(scene.read("stops").unwrap(), "\n");
}
