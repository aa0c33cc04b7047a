//! The part of the configuration that comes in the host's first frame.

use std::path::PathBuf;

use longrein_engine::lacks_occasion;
use longrein_protocol::{
    Environment, Extra, HostFrame, HostRequest, HostServer, InitializeRequest, JsonObject,
    McpServer, Secret, Selection, SessionConfig,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::flags::{Announced, Flags, prompt_of};

/// Fields that ask for nothing. Without the manifests, the engine asks each server for its tools.
const ADVISORY: [&str; 3] =
    ["agentSdkVersion", "sdkMcpServerManifests", "sdkMcpServerManifestsOrigin"];

/// The whole configuration. A host that has nothing to add to its flags may begin with a prompt.
pub(crate) fn configure(
    flags: Flags,
    env: Environment,
    first: Option<&mut HostFrame>,
) -> Result<SessionConfig, Failure> {
    let hello = match first {
        Some(HostFrame::ControlRequest(frame)) => match &mut frame.request {
            HostRequest::Initialize(hello) => Some(&mut **hello),
            _ => None,
        },
        _ => None,
    };
    check_delivery(&flags.announced, hello.as_deref())?;
    let mut config = flags.into_config(env)?;
    if let Some(hello) = hello {
        if let Some(hooks) = &mut hello.hooks {
            // A host that listens to every event loses nothing by these.
            hooks.retain(|event, _| !lacks_occasion(event));
        }
        merge(hello.clone(), &mut config);
        merge_extra(&hello.extra, &mut config)?;
    }
    config.mcp_servers.values_mut().try_for_each(default_to_stdio)?;
    Ok(config)
}

/// What is announced may hold deny rules, so a session must not start without it.
fn check_delivery(announced: &Announced, hello: Option<&InitializeRequest>) -> Result<(), Failure> {
    if announced.await_initialize && hello.is_none() {
        return Err(Failure::NotDelivered("`initialize`".to_owned()));
    }
    let policy = announced.managed_settings_in_initialize.then_some("managedSettings");
    let mut fields = announced.initialize_fields.iter().map(String::as_str).chain(policy);
    let delivered = json!(hello);
    match fields.find(|field| delivered.get(field).is_none()) {
        Some(field) => Err(Failure::NotDelivered(format!("`{field}`"))),
        None => Ok(()),
    }
}

/// The engine takes the callbacks from the frame itself.
fn merge(hello: InitializeRequest, config: &mut SessionConfig) {
    let layer = |settings: Secret<JsonObject>| Secret(Value::from(settings.0));
    let prompt = &mut config.system_prompt;
    if let Some(blocks) = hello.system_prompt {
        prompt.base = prompt_of(blocks);
    }
    prompt.append = hello.append_system_prompt.or(prompt.append.take());
    prompt.snapshot = hello.system_prompt_snapshot;
    prompt.exclude_dynamic_sections = hello.exclude_dynamic_sections.unwrap_or_default();
    config.plan_mode_instructions = hello.plan_mode_instructions;
    config.output_schema = hello.json_schema.map(Value::from).or(config.output_schema.take());
    config.tool_aliases = hello.tool_aliases.unwrap_or_default();
    config.disallowed_tools.extend(hello.disallowed_tools.unwrap_or_default());
    config.agents = hello.agents.unwrap_or_default();
    config.skills = hello.skills.map(Selection::Only);
    config.plugins.extend(hello.plugins.unwrap_or_default());
    config.mcp_servers.extend(hello.mcp_servers.unwrap_or_default());
    config.settings = hello.settings.map(layer).or(config.settings.take());
    config.managed_settings = hello.managed_settings.map(layer).or(config.managed_settings.take());
    config.title = hello.title;
    config.prompt_suggestions = hello.prompt_suggestions.unwrap_or_default();
    config.agent_progress_summaries = hello.agent_progress_summaries.unwrap_or_default();
    config.forward_subagent_text = hello.forward_subagent_text.unwrap_or_default();
    config.per_task_stop_affordance = hello.per_task_stop_affordance.unwrap_or_default();
    config.ask_when_auto_mode_cannot_check =
        hello.ask_when_auto_mode_cannot_check.unwrap_or_default();
}

/// The fields that only the official SDKs send.
fn merge_extra(extra: &Extra, config: &mut SessionConfig) -> Result<(), Failure> {
    for (field, value) in extra.iter() {
        match (field.as_str(), value) {
            (_, Value::Null | Value::Bool(false)) => {}
            (field, _) if ADVISORY.contains(&field) => {}
            ("additionalDirectories", _) => config.additional_directories.extend(
                Vec::<PathBuf>::deserialize(value)
                    .map_err(Failure::invalid("`additionalDirectories`"))?,
            ),
            ("sdkMcpServerConfigs", Value::Object(servers)) => {
                for (name, options) in servers {
                    if options.get("tools").is_some() {
                        return Err(Failure::UnsupportedField(format!("{field}.{name}.tools")));
                    }
                    let mut server = HostServer::new(name, None);
                    server.timeout = options["timeout"].as_u64();
                    config.mcp_servers.insert(name.clone(), McpServer::Sdk(server));
                }
            }
            _ => return Err(Failure::UnsupportedField(field.clone())),
        }
    }
    Ok(())
}

/// The official SDKs let a server's `type` be left out.
fn default_to_stdio(server: &mut McpServer) -> Result<(), Failure> {
    if let McpServer::Unknown(raw) = server
        && raw.get("type").is_none()
    {
        let stdio = Deserialize::deserialize(&*raw).map_err(Failure::invalid("an MCP server"))?;
        *server = McpServer::Stdio(stdio);
    }
    Ok(())
}
