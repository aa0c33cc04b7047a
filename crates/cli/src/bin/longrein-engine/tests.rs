//! What longrein's CLI transport writes, this reads back.

#![allow(clippy::unwrap_used, reason = "this is test code")]

use clap::Parser;
use longrein::Launch;
use longrein_protocol::{
    AgentDefinition, Approver, ControlRequest, Effort, Environment, HostFrame, HostRequest,
    HostServer, InitializeRequest, McpServer, PermissionMode, Plugin, PreviewFormat, RemoteServer,
    Secret, Selection, SessionConfig, SettingSource, StdioServer, SystemPrompt, Thinking,
    ThinkingDisplay,
};
use serde_json::json;

use crate::flags::Flags;
use crate::handshake::configure;

fn sent_and_read(config: &SessionConfig) -> SessionConfig {
    let launch = Launch::new(config).unwrap();
    let words = [launch.program().as_os_str()].into_iter();
    let flags = Flags::try_parse_from(words.chain(launch.args().iter().map(AsRef::as_ref)));
    let mut env = Environment::default();
    env.cleared = true;
    launch.env().for_each(|(name, value)| env.set(name, value));
    let hello = HostRequest::Initialize(Box::new(InitializeRequest::from(config)));
    let frame = HostFrame::ControlRequest(Box::new(ControlRequest::new("1".into(), hello)));
    let mut frame = serde_json::from_value(json!(frame)).unwrap();

    let mut read = configure(flags.unwrap(), env, Some(&mut frame)).unwrap();
    read.env = Environment::default();
    read
}

fn texts<T: for<'a> From<&'a str>>(texts: &[&str]) -> Vec<T> {
    texts.iter().map(|&text| text.into()).collect()
}

#[test]
fn every_option_is_read_back() {
    let mut config = SessionConfig::default();
    config.additional_directories = texts(&["/a b", "--c"]);
    config.project_config_root = Some("/root".into());
    config.model = Some("opus".into());
    config.fallback_model = Some("sonnet,haiku".into());
    config.thinking = Some(Thinking::Budget(2000));
    config.thinking_display = Some(ThinkingDisplay::Summarized);
    config.effort = Some(Effort::XHigh);
    config.betas = texts(&["context-1m-2025-08-07"]);
    (config.max_turns, config.max_budget_usd, config.task_budget) = (Some(3), Some(0.1), Some(9));
    config.system_prompt = SystemPrompt::blocks(["One", "Two"])
        .append("Three")
        .exclude_dynamic_sections(true)
        .snapshot(false);
    config.output_schema = Some(json!({ "type": "object" }));
    config.plan_mode_instructions = Some("Plan".into());
    config.tools = Some(Selection::Only(texts(&["Read", "Bash"])));
    config.allowed_tools = texts(&["Bash(echo a, b)", "Read"]);
    config.disallowed_tools = texts(&["Bash(rm *)"]);
    config.tool_aliases.insert("Bash".into(), "mcp__box__run".into());
    config.question_preview_format = Some(PreviewFormat::Html);
    config.permission_mode = Some(PermissionMode::Plan);
    config.approver = Some(Approver::Host);
    config.agent = Some("critic".into());
    config.agents.insert("critic".into(), AgentDefinition::new("Finds faults", "Be strict"));
    config.plugins = vec![Plugin::local("/plugin")];
    config.mcp_servers.extend([
        ("a".into(), StdioServer::new("serve").args(["--quiet"]).into()),
        ("b".into(), RemoteServer::new("http://127.0.0.1/mcp").header("x", "y").into()),
        ("c".into(), McpServer::Sdk(HostServer::new("c", None))),
    ]);
    config.mcp_config_files = texts(&["one.json", "two.json"]);
    config.setting_sources = Some(vec![SettingSource::User, SettingSource::Local]);
    config.settings = Some(Secret(json!({ "env": { "A": "1" } })));
    config.settings_file = Some("settings.json".into());
    config.managed_settings = Some(Secret(json!({ "model": "haiku" })));
    (config.session_id, config.resume) = (Some("new".into()), Some("old".into()));
    config.title = Some("A title".into());
    config.resume_session_at = Some("last".into());
    config.resume_drops_turn = Some("dropped".into());
    config.persist_session = Some(false);
    config.debug_file = Some("debug.log".into());

    assert_eq!(sent_and_read(&config), config);
}

/// One at a time, so that no two can be mixed up.
#[test]
fn each_switch_and_variant_is_read_back() {
    let changes: [fn(&mut SessionConfig); _] = [
        |_| {},
        |config| config.system_prompt = SystemPrompt::preset(),
        |config| config.system_prompt = SystemPrompt::file("prompt.md"),
        |config| config.thinking = Some(Thinking::Adaptive),
        |config| config.thinking = Some(Thinking::Disabled),
        |config| config.tools = Some(Selection::All),
        |config| config.tools = Some(Selection::Only(Vec::new())),
        |config| config.approver = Some(Approver::Nobody),
        |config| config.approver = Some(Approver::McpTool("mcp__gate__ask".into())),
        |config| config.setting_sources = Some(Vec::new()),
        |config| config.allow_dangerously_skip_permissions = true,
        |config| config.ask_when_auto_mode_cannot_check = true,
        |config| config.strict_mcp_config = true,
        |config| config.continue_conversation = true,
        |config| config.fork_session = true,
        |config| config.mirror_transcript = true,
        |config| config.enable_file_checkpointing = true,
        |config| config.await_claim = true,
        |config| config.include_partial_messages = true,
        |config| config.include_hook_events = true,
        |config| config.forward_subagent_text = true,
        |config| config.prompt_suggestions = true,
        |config| config.agent_progress_summaries = true,
        |config| config.per_task_stop_affordance = true,
        |config| config.debug = true,
    ];
    for change in changes {
        let mut config = SessionConfig::default();
        change(&mut config);
        assert_eq!(sent_and_read(&config), config);
    }
}

#[test]
fn skills_come_with_the_rules_that_allow_them() {
    let mut config = SessionConfig::default();
    config.skills = Some(Selection::Only(texts(&["review"])));
    let read = sent_and_read(&config);

    config.allowed_tools = texts(&["Skill(review)"]);
    assert_eq!(read, config);
}
