//! Options that are refused before anything starts.

use std::time::Duration;

use longrein::protocol::ThinkingDisplay;
use longrein::sessions::{MemoryStore, Sessions};
use longrein::{
    Approver, Effort, Error, Options, PermissionMode, Plugin, SandboxSettings, SystemPrompt,
    Thinking, Tool, ToolServer, prewarm,
};
use serde_json::{Value, json};

use crate::support::*;
use crate::{assert_mentions, refusal};

/// A scene, and options whose CLI, if they have one, only leaves a mark.
async fn tripwire() -> (Scene, Options) {
    let scene = Scene::new([]).await;
    let mut options = scene.options();
    if on_cli() {
        options = options.cli_path(scene.script("tripwire", "touch started"));
    }
    (scene, options)
}

async fn assert_refused(scene: &Scene, cases: impl IntoIterator<Item = (Options, &str)>) {
    for (options, words) in cases {
        let error = refusal(options).await;
        assert!(matches!(error, Error::Invalid(_) | Error::Unsupported { .. }), "{words}: {error}");
        assert_mentions(&error, words);
        assert!(!scene.path("started").exists(), "{words}");
    }
}

#[tokio::test]
async fn contradictions() {
    let (scene, options) = tripwire().await;
    let o = || options.clone();
    let store = || Sessions::new(MemoryStore::default());
    let spawned = || o().spawn(|launch| std::process::Command::new(launch.program()));
    let asking = || o().can_use_tool(async |call| Ok(call.allow()));
    let unreachable = async |_| Err::<crate::rendering::NoEngine, _>(Error::Closed);
    let cases = [
        (o().resume("a").continue_conversation(true), "`resume` and `continue_conversation`"),
        (o().fork_session(true), "`fork_session` needs"),
        (o().resume("a").session_id("b"), "`session_id` needs `fork_session`"),
        (o().resume_session_at("a"), "`resume_session_at` needs"),
        (o().resume("a").resume_drops_turn("b"), "`resume_drops_turn` needs"),
        (o().permission_mode(PermissionMode::BypassPermissions), "allow_dangerously_skip"),
        (asking().approver(Approver::Nobody), "`approver` takes the place"),
        (o().ask_when_auto_mode_cannot_check(true), "needs `can_use_tool`"),
        (o().on_user_dialog([""; 0], async |_| Err("unused".into())), "kind of dialog"),
        (o().model("opus").fallback_model("opus"), "must differ"),
        (
            o().thinking(Thinking::Disabled).thinking_display(ThinkingDisplay::Omitted),
            "nothing to show",
        ),
        (o().system_prompt(SystemPrompt::from("a").exclude_dynamic_sections(true)), "preset"),
        (o().settings_file("a").settings(json!({})), "`settings_file` takes the place"),
        (
            o().settings_file("a").sandbox(SandboxSettings::enabled()),
            "`settings_file` takes the place",
        ),
        (
            o().sandbox(SandboxSettings::enabled()).settings(json!({ "sandbox": {} })),
            "both configure",
        ),
        (spawned(), "set `setting_sources`"),
        (o().session_store(store()).persist_session(false), "needs `persist_session`"),
        (spawned().setting_sources([]).session_store(store()), "on this machine"),
        (o().setting_sources([]).transport(unreachable), "`transport` takes the place"),
    ];
    assert_refused(&scene, cases).await;
    assert_mentions(&prewarm(o().resume("a")).await.unwrap_err(), "a spare");
}

#[apply(on_both_engines)]
async fn a_skill_name_that_would_be_read_as_several() {
    let (scene, options) = tripwire().await;
    let cases = ["a,b", "a) Bash(*"].map(|name| (options.clone().skills([name]), "`skills`"));
    assert_refused(&scene, cases).await;
}

#[tokio::test]
async fn values_that_the_engine_would_ignore_or_misread() {
    let (scene, options) = tripwire().await;
    let o = || options.clone();
    let cases = [
        (o().max_turns(0), "`max_turns`"),
        (o().task_budget(0), "`task_budget`"),
        (o().max_budget_usd(0.0), "`max_budget_usd`"),
        (o().max_budget_usd(f64::NAN), "`max_budget_usd`"),
        (o().effort(Effort::from("hihg")), "`effort`"),
        (o().output_schema(json!({ "type": "array" })), "`output_schema`"),
        (o().api_max_retries(16), "`api_max_retries`"),
        (o().api_timeout(Duration::ZERO), "`api_timeout`"),
        (o().api_timeout(Duration::MAX), "`api_timeout`"),
        (o().stream_idle_timeout(Duration::from_secs(9)), "`stream_idle_timeout`"),
        (o().stream_idle_timeout(Duration::from_secs(1801)), "`stream_idle_timeout`"),
        (o().tools(["Read,Bash"]), "`tools`"),
        (o().approver(longrein::Approver::McpTool("say".into())), "`approver`"),
        (o().betas(["a b"]), "`betas`"),
        (o().allowed_tools(["Read Bash"]), "`allowed_tools`"),
        (o().allowed_tools(["Read(a) Bash(*)"]), "`allowed_tools`"),
        (o().disallowed_tools([""]), "`disallowed_tools`"),
        (o().extra_arg("--verbose", None), "`extra_arg`"),
        (o().env("A=B", "C"), "`env`"),
    ];
    assert_refused(&scene, cases).await;
}

#[apply(on_both_engines)]
async fn property_names_that_the_api_would_refuse() {
    let (scene, options) = tripwire().await;
    let schema = json!({ "type": "object", "properties": { "Account Number": {} } });
    let tool = Tool::with_schema("find", "Finds", schema.clone(), async |_: Value| Ok(""));
    let serving = options.clone().mcp_server("kit", ToolServer::new([tool]));
    let cases = [serving, options.output_schema(schema)];
    assert_refused(&scene, cases.map(|options| (options, "Account Number"))).await;
}

#[apply(on_both_engines)]
async fn settings_that_would_be_dropped() {
    let (scene, options) = tripwire().await;
    let o = || options.clone();
    let voided = json!({ "model": 5, "permissions": { "deny": ["Bash"] } });
    scene.write("voided.json", voided.to_string()).unwrap();
    scene.write("lax.json", r#"{ "sandbox": { "enabled": true } }"#).unwrap();
    let cases = [
        (o().settings("settings.json"), "use `settings_file`"),
        (o().settings(voided.clone()), r#"`settings`: the value of "model""#),
        (o().managed_settings(voided), r#"`managed_settings`: the value of "model""#),
        (o().settings_file("voided.json"), r#"`settings_file`: the value of "model""#),
        (o().settings(json!({ "permissions": { "deny": ["Bash(rm"] } })), "permissions.deny"),
        (o().settings_file("lax.json"), "failIfUnavailable"),
    ];
    assert_refused(&scene, cases).await;
}

#[apply(on_both_engines)]
async fn files_that_are_missing_or_malformed() {
    let (scene, options) = tripwire().await;
    let o = || options.clone();
    scene.write("cut.json", "{\n").unwrap();
    scene.write("kit/.claude-plugin/plugin.json", "{").unwrap();
    scene.write("typo.json", r#"{ "mcpServers": { "db": { "cmd": "db" } } }"#).unwrap();
    scene.write("empty.json", "{}").unwrap();
    let cases = [
        (o().additional_directories(["gone"]), r#"gone" for `additional_directories`"#),
        (o().additional_directories(["cut.json"]), "not a directory"),
        (o().project_config_root("gone"), "`project_config_root`"),
        (o().system_prompt(SystemPrompt::file("gone")), "`system_prompt`"),
        (o().system_prompt(SystemPrompt::file("kit")), "not a regular file"),
        (o().plugins([Plugin::local("gone")]), "`plugins`"),
        (o().plugins([Plugin::local("kit")]), "plugin.json"),
        (o().settings_file("gone"), "`settings_file`"),
        (o().settings_file("cut.json"), "line 2"),
        (o().mcp_config_files(["gone"]), "`mcp_config_files`"),
        (o().mcp_config_files(["empty.json"]), "mcpServers"),
        (o().mcp_config_files(["typo.json"]), r#""db" needs a "command""#),
    ];
    assert_refused(&scene, cases).await;
}
