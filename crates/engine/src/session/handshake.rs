//! The host's `initialize` request.

use longrein_api::Models;
use longrein_protocol::{AccountInfo, EngineInfo, InitializeRequest, ModelInfo};
use serde_json::{Value, json};

use super::report::{PROTOCOL_RELEASE, capabilities, key_source};
use super::{Refusal, Session};
use crate::agent::Scope;
use crate::hooks;
use crate::wire::record;

/// Takes the callbacks of an `initialize` request.
pub(super) fn register(session: &Session, request: InitializeRequest) -> Result<(), Refusal> {
    if let Some(registrations) = request.hooks {
        session.hooks.set("host", hooks::from_host(registrations)?);
    }
    for name in request.sdk_mcp_servers.into_iter().flatten() {
        session.mcp.add_in_process(&name);
    }
    Ok(())
}

/// The answer to `initialize`.
pub(super) fn describe(scope: &Scope, replays: bool) -> Value {
    let session = &scope.session;
    json!(record!(EngineInfo {
        commands: session.command_list(),
        agents: session.project.current().roster.describe(),
        models: models(session.client.models()),
        account: record!(AccountInfo {
            api_key_source: Some(key_source(session)),
            api_provider: Some("firstParty".to_owned()),
        }),
        output_style: session.project.current().style_name().to_owned(),
        available_output_styles: session.project.current().style_names(),
        claude_code_version: Some(PROTOCOL_RELEASE.to_owned()),
        pid: Some(std::process::id()),
        capabilities: capabilities(),
        session_state: Some(session.queue.state()),
        resumes_deferred_tool: replays.then_some(true),
        hook_on_failure_supported: Some(true),
        hooks_applied: Some(true),
        plugins_applied: Some(true),
        settings_applied: Some(true),
        mcp_servers_applied: Some(true),
    }))
}

fn models(table: &Models) -> Vec<ModelInfo> {
    let describe = |alias: &str| {
        let model = table.resolve(alias);
        record!(ModelInfo {
            value: alias.to_owned(),
            display_name: alias.to_owned(),
            description: format!(
                "{}, with a window of {} tokens",
                model.name, model.context_window
            ),
            resolved_model: Some(model.name),
            supports_effort: Some(!model.effort_levels.is_empty()),
            supported_effort_levels: Some(model.effort_levels),
            supports_adaptive_thinking: Some(model.thinking.is_adaptive()),
        })
    };
    table.aliases().map(describe).collect()
}
