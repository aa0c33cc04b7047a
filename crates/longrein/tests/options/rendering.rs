//! Options whose effect a scripted run cannot show, as an engine is given them.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::Stream;
use longrein::protocol::{
    EngineFrame, HostFrame, InitializeRequest, McpServer, MemoryScope, SandboxNetwork,
    SessionConfig, ToolPermission, ToolPolicy,
};
use longrein::{
    AgentDefinition, Error, Options, PermissionMode, RemoteServer, SandboxSettings, Transport,
};
use serde_json::{Value, json};

use crate::refusal;
use crate::support::*;

pub(crate) enum NoEngine {}

impl Stream for NoEngine {
    type Item = longrein::Result<EngineFrame>;

    fn poll_next(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        match *self {}
    }
}

impl Transport for NoEngine {
    fn send(&mut self, _: HostFrame) {}

    fn close(&mut self) {}
}

/// What a transport is given for these options.
pub(crate) async fn config_of(options: Options) -> SessionConfig {
    let given = Log::new();
    let log = given.clone();
    let error = refusal(options.setting_sources([]).transport(async move |config| {
        log.push(config);
        Err::<NoEngine, _>(Error::Closed)
    }))
    .await;
    given.all().pop().unwrap_or_else(|| panic!("{error}"))
}

async fn initialize(options: Options) -> Value {
    json!(InitializeRequest::from(&config_of(options).await))
}

#[tokio::test]
async fn switches_go_in_the_first_frame_only_when_set() {
    assert_eq!(initialize(Options::new()).await, json!({ "systemPrompt": [""] }));
    let options = Options::new()
        .prompt_suggestions(true)
        .agent_progress_summaries(true)
        .per_task_stop_affordance(true)
        .ask_when_auto_mode_cannot_check(true)
        .can_use_tool(async |call| Ok(call.allow()));
    let expected = json!({
        "systemPrompt": [""], "promptSuggestions": true, "agentProgressSummaries": true,
        "perTaskStopAffordance": true, "askWhenAutoModeCannotCheck": true,
    });
    assert_eq!(initialize(options).await, expected);
}

#[tokio::test]
async fn an_agent_has_the_official_field_names() {
    let agent = AgentDefinition::new("Helps", "You help.")
        .disallowed_tools(["Bash"])
        .mcp_servers(["db"])
        .skills(["baking"])
        .initial_prompt("Begin.")
        .critical_system_reminder("Be kind.")
        .max_turns(3)
        .auto_compact_window(100_000)
        .background(true)
        .omit_claude_md(true)
        .memory(MemoryScope::Local)
        .permission_mode(PermissionMode::Plan)
        .observer("critic")
        .observer_message("Judge.");
    let expected = json!({
        "description": "Helps", "prompt": "You help.", "disallowedTools": ["Bash"],
        "mcpServers": ["db"], "skills": ["baking"], "initialPrompt": "Begin.",
        "criticalSystemReminder_EXPERIMENTAL": "Be kind.", "maxTurns": 3,
        "autoCompactWindow": 100_000, "background": true, "omitClaudeMd": true, "memory": "local",
        "permissionMode": "plan", "observer": "critic", "observerMessage": "Judge.",
    });
    let frame = initialize(Options::new().subagent("helper", agent)).await;
    assert_eq!(frame["agents"]["helper"], expected);
}

#[tokio::test]
async fn servers_and_the_sandbox_have_the_official_field_names() {
    let server = RemoteServer::new("http://127.0.0.1/sse")
        .timeout(Duration::from_secs(5))
        .tools([ToolPolicy::new("drop", ToolPermission::AlwaysDeny)]);
    let network = SandboxNetwork::default().allowed_domains(["example.com"]).http_proxy_port(8080);
    let sandbox = SandboxSettings::enabled()
        .auto_allow_bash_if_sandboxed(true)
        .allow_unsandboxed_commands(false)
        .excluded_commands(["docker"])
        .network(network);
    let options = Options::new().mcp_server("db", McpServer::Sse(server)).sandbox(sandbox);
    let frame = initialize(options).await;

    let server = json!({
        "type": "sse", "url": "http://127.0.0.1/sse", "timeout": 5000,
        "tools": [{ "name": "drop", "permission_policy": "always_deny" }],
    });
    let sandbox = json!({
        "enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true,
        "allowUnsandboxedCommands": false, "excludedCommands": ["docker"],
        "network": { "allowedDomains": ["example.com"], "httpProxyPort": 8080 },
    });
    assert_eq!((&frame["mcpServers"]["db"], &frame["settings"]["sandbox"]), (&server, &sandbox));
}

#[tokio::test]
async fn paths_on_another_machine_are_passed_on_unchecked() {
    let config =
        config_of(Options::new().cwd("/far/repo").additional_directories(["../lib"])).await;
    let launch = longrein::Launch::new(&config).unwrap();
    assert_eq!(launch.cwd(), Some("/far/repo".as_ref()));
    assert!(launch.args().contains(&"--add-dir=../lib".into()));
}
