//! The host's requests.

use std::sync::Arc;

use longrein_protocol::hook::{PostModelSwitch, PreModelSwitch};
use longrein_protocol::{HostRequest, PermissionMode, RequestId, Thinking, Usage, UsageReport};
use serde_json::{Value, json};

use super::response::{Refusal, reply};
use super::{Session, files};
use crate::agent::Scope;
use crate::project;
use crate::wire::record;

/// Carries out any request but `initialize`, and replies.
pub(super) async fn answer(scope: &Arc<Scope>, id: RequestId, request: HostRequest) {
    reply(&scope.session, id, carry_out(scope, request).await);
}

/// Even a request that could not be decoded gets a reply.
pub(super) fn on_unknown(session: &Session, frame: &Value) {
    if let (Some("control_request"), Some(id)) =
        (frame["type"].as_str(), frame["request_id"].as_str())
    {
        reply(session, id.into(), Err(Refusal::unsupported("a request of this shape")));
    }
}

async fn carry_out(scope: &Arc<Scope>, request: HostRequest) -> Result<Value, Refusal> {
    let session = &scope.session;
    match request {
        HostRequest::Interrupt { cancel_queued } => {
            let cancelled = if cancel_queued { session.cancel_waiting() } else { Vec::new() };
            session.queue.interrupt_for("stop");
            session.interrupt_tasks();
            Ok(json!({ "still_queued": session.queue.waiting(), "cancelled": cancelled }))
        }
        HostRequest::EndSession => {
            session.stopped.cancel();
            session.cancel_waiting();
            session.close_queue();
            Ok(json!({}))
        }
        HostRequest::StopTask { task_id } => Ok(session.stop_task(&task_id).await),
        HostRequest::BackgroundTasks { tool_use_id } => session.background_tasks(tool_use_id),
        HostRequest::SetPermissionMode { mode } => set_permission_mode(scope, mode),
        HostRequest::SetModel { model } => set_model(scope, model).await,
        HostRequest::SetMaxThinkingTokens { max_thinking_tokens, thinking_display } => {
            let mut options = scope.model_options.lock();
            if let Some(tokens) = max_thinking_tokens {
                options.thinking = tokens.map(Thinking::Budget).or(session.config.thinking);
            }
            if let Some(display) = thinking_display {
                options.thinking_display = display;
            }
            Ok(json!({}))
        }
        HostRequest::ApplyFlagSettings { settings } => {
            project::apply_flag_settings(scope, settings.0).await
        }
        HostRequest::UpdateSettings { source, settings } => {
            project::update_settings(scope, source, settings.0).await
        }
        HostRequest::ReloadPlugins { hold_on_cache_impact: holds, refuse_if_busy, add_plugins } => {
            project::reload_plugins(scope, add_plugins, holds, refuse_if_busy).await
        }
        HostRequest::ReloadSkills => scope.reload_skills().await,
        HostRequest::ReloadOutputStyles => scope.reload_output_styles().await,
        HostRequest::GetContextUsage { detail } => match scope.context_usage(detail).await {
            Ok(usage) => Ok(json!(usage)),
            Err(error) => Err(format!("the tokens could not be counted: {error}").into()),
        },
        HostRequest::GetUsage { .. } => {
            Ok(json!(record!(UsageReport { session: session.ledger.lock().report() })))
        }
        HostRequest::McpStatus => Ok(json!({ "mcpServers": session.mcp.statuses() })),
        HostRequest::McpMessage { server_name, message } => {
            session.mcp.on_message(scope, &server_name, &message);
            Ok(json!({}))
        }
        HostRequest::McpReconnect { server_name } => {
            Ok(session.mcp.reconnect(scope, &server_name).await?)
        }
        HostRequest::McpToggle { server_name, enabled } => {
            Ok(session.mcp.toggle(scope, &server_name, enabled).await?)
        }
        HostRequest::McpSetServers { servers } => Ok(session.mcp.set(scope, servers).await),
        HostRequest::McpReadResource { server_name, uri } => {
            Ok(session.mcp.read_resource(scope, &server_name, &uri).await?)
        }
        HostRequest::SetMcpPermissionModeOverride { server_name, mode } => {
            Ok(session.mcp.override_mode(&server_name, mode)?)
        }
        HostRequest::ReadFile { path, max_bytes, encoding } => {
            files::read(scope, &path, max_bytes, encoding).await
        }
        HostRequest::SeedReadState { path, mtime } => Ok(files::mark_read(scope, &path, mtime)),
        HostRequest::RewindFiles { user_message_id, dry_run } => {
            files::rewind(scope, &user_message_id, dry_run).await
        }
        other => Err(Refusal::unsupported(format_args!("the request {}", json!(other)["subtype"]))),
    }
}

fn set_permission_mode(scope: &Scope, mode: PermissionMode) -> Result<Value, Refusal> {
    let code = match mode {
        PermissionMode::Auto => "unsupported_request",
        PermissionMode::BypassPermissions => "bypass_not_launched",
        _ => "invalid_mode",
    };
    match scope.set_mode(mode.clone()) {
        Ok(()) => Ok(json!({ "mode": mode })),
        Err(error) => Err(Refusal::coded(code, &error.to_string())),
    }
}

pub(crate) async fn set_model(scope: &Scope, name: Option<String>) -> Result<Value, Refusal> {
    let session = &scope.session;
    let (from, to) = (scope.model(), session.client.model(name.as_deref()));
    session.ledger.lock().check_priced(&to)?;
    let tokens = scope.context_tokens();
    let fields = || {
        let cost = to.cost(&record!(Usage { cache_creation_input_tokens: Some(tokens) }));
        json!({
            "from_model": from.name,
            "to_model": to.name,
            "requested_model": name,
            "source": "sdk",
            "context_tokens": tokens,
            "prompt_cache_warm": scope.meter.lock().has_reply(),
            "cache_ttl": "5m",
            "estimated_cache_write_usd": cost.unwrap_or_default(),
            "pricing": if cost.is_some() { "catalog" } else { "default" },
        })
    };
    let changes = from.name != to.name;
    if changes
        && let Some(why) = scope.raise::<PreModelSwitch>(Some(&to.name), fields).await.objection()
    {
        return Err(format!("a PreModelSwitch hook refused the change: {why}").into());
    }
    scope.model_options.lock().model.clone_from(&name);
    if changes {
        let answers = scope.raise::<PostModelSwitch>(Some(&to.name), fields).await;
        scope.notes.lock().extend(answers.context);
    }
    Ok(json!({ "model": to.name }))
}
