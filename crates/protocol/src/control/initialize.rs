//! The handshake.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::macros::{apply, record};
use crate::{
    AgentDefinition, Effort, FastModeDisabledReason, FastModeState, JsonObject, McpServer,
    PermissionMode, Plugin, PromptBase, Secret, Selection, SessionConfig, SessionId, SessionState,
};

/// The host's first frame: its callbacks, and the configuration that is too large or too private
/// for a command line.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct InitializeRequest {
    /// The host's hooks, by event.
    pub hooks: Option<BTreeMap<String, Vec<HookRegistration>>>,
    /// The names of the host's in-process MCP servers.
    pub sdk_mcp_servers: Option<Vec<String>>,
    /// The kinds of dialog that the host can show.
    pub supported_dialog_kinds: Option<Vec<String>>,
    /// The blocks of a custom system prompt. Without them, the built-in one is used.
    pub system_prompt: Option<Vec<String>>,
    /// Text to add to the system prompt.
    pub append_system_prompt: Option<String>,
    /// Whether the first system prompt is kept for the whole conversation.
    pub system_prompt_snapshot: Option<bool>,
    /// Whether per-user parts move from the system prompt to the first message.
    pub exclude_dynamic_sections: Option<bool>,
    /// How to work in plan mode.
    pub plan_mode_instructions: Option<String>,
    /// The schema of the final answer.
    pub json_schema: Option<JsonObject>,
    /// Tools that stand in for others.
    pub tool_aliases: Option<BTreeMap<String, String>>,
    /// Deny rules.
    pub disallowed_tools: Option<Vec<String>>,
    /// Kinds of subagent.
    pub agents: Option<BTreeMap<String, AgentDefinition>>,
    /// The only skills to offer.
    pub skills: Option<Vec<String>>,
    /// Plugins.
    pub plugins: Option<Vec<Plugin>>,
    /// MCP servers.
    pub mcp_servers: Option<BTreeMap<String, McpServer>>,
    /// The session's own layer of settings.
    pub settings: Option<Secret<JsonObject>>,
    /// Policy from the host.
    pub managed_settings: Option<Secret<JsonObject>>,
    /// The session's title.
    pub title: Option<String>,
    /// Whether to suggest the next prompt.
    pub prompt_suggestions: Option<bool>,
    /// Whether to summarise subagents' progress.
    pub agent_progress_summaries: Option<bool>,
    /// Whether to send subagents' text.
    pub forward_subagent_text: Option<bool>,
    /// Whether an interrupt spares background tasks.
    pub per_task_stop_affordance: Option<bool>,
    /// Whether to ask the host when auto mode cannot check a call.
    pub ask_when_auto_mode_cannot_check: Option<bool>,
}

impl From<&SessionConfig> for InitializeRequest {
    /// The part of `config` that does not go on a command line, with no callbacks yet.
    fn from(config: &SessionConfig) -> Self {
        fn unless_empty<T: Clone + Default + PartialEq>(value: &T) -> Option<T> {
            (*value != T::default()).then(|| value.clone())
        }
        let prompt = &config.system_prompt;
        let in_host =
            config.mcp_servers.iter().filter(|(_, server)| matches!(server, McpServer::Sdk(_)));
        let mut schema =
            config.output_schema.as_ref().and_then(|schema| schema.as_object().cloned());
        // Claude Code knows only draft 7, and drops a schema that merely names another.
        schema.iter_mut().for_each(|schema| _ = schema.shift_remove("$schema"));
        Self {
            sdk_mcp_servers: unless_empty(&in_host.map(|(name, _)| name.clone()).collect()),
            system_prompt: match &prompt.base {
                PromptBase::Blocks(blocks) if blocks.is_empty() => Some(vec![String::new()]),
                PromptBase::Blocks(blocks) => Some(blocks.clone()),
                PromptBase::File(_) | PromptBase::Preset => None,
            },
            append_system_prompt: prompt.append.clone(),
            system_prompt_snapshot: prompt.snapshot,
            exclude_dynamic_sections: unless_empty(&prompt.exclude_dynamic_sections),
            plan_mode_instructions: config.plan_mode_instructions.clone(),
            json_schema: schema,
            tool_aliases: unless_empty(&config.tool_aliases),
            disallowed_tools: unless_empty(&config.disallowed_tools),
            agents: unless_empty(&config.agents),
            skills: match &config.skills {
                Some(Selection::Only(names)) => Some(names.clone()),
                Some(Selection::All) | None => None,
            },
            plugins: unless_empty(&config.plugins),
            mcp_servers: unless_empty(&config.mcp_servers),
            settings: config.flag_settings().map(Secret),
            managed_settings: config
                .managed_settings
                .as_ref()
                .and_then(|policy| policy.0.as_object().cloned())
                .map(Secret),
            title: config.title.clone(),
            prompt_suggestions: unless_empty(&config.prompt_suggestions),
            agent_progress_summaries: unless_empty(&config.agent_progress_summaries),
            forward_subagent_text: unless_empty(&config.forward_subagent_text),
            per_task_stop_affordance: unless_empty(&config.per_task_stop_affordance),
            ask_when_auto_mode_cannot_check: unless_empty(&config.ask_when_auto_mode_cannot_check),
            ..Self::default()
        }
    }
}

/// Some of the host's hooks for one event.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct HookRegistration {
    /// Which occurrences they are for.
    pub matcher: Option<String>,
    /// The host's names for them.
    pub hook_callback_ids: Vec<String>,
    /// How long the engine waits for one, in seconds.
    pub timeout: Option<u64>,
    /// `block` if a failure blocks what the event guards.
    pub on_failure: Option<String>,
}

/// What an engine says of itself when it has started.
#[apply(record)]
#[serde(default)]
#[doc(alias = "SDKControlInitializeResponse")]
pub struct EngineInfo {
    /// The slash commands and skills.
    pub commands: Vec<SlashCommand>,
    /// The kinds of subagent.
    pub agents: Vec<AgentInfo>,
    /// The models on offer.
    pub models: Vec<ModelInfo>,
    /// Who is signed in.
    pub account: AccountInfo,
    /// The output style.
    pub output_style: String,
    /// The output styles on offer.
    pub available_output_styles: Vec<String>,
    /// The engine's version.
    pub claude_code_version: Option<String>,
    /// The engine's process, on its own machine.
    pub pid: Option<u32>,
    /// The protocol features that it has.
    pub capabilities: Option<Vec<String>>,
    /// Whether it is already working.
    pub session_state: Option<SessionState>,
    /// Set when it is about to take up a deferred call.
    pub resumes_deferred_tool: Option<bool>,
    /// Whether it can block on a hook's failure.
    pub hook_on_failure_supported: Option<bool>,
    /// Whether it took the request's hooks.
    pub hooks_applied: Option<bool>,
    /// Whether it loaded all the request's plugins.
    pub plugins_applied: Option<bool>,
    /// Whether it took the request's settings.
    pub settings_applied: Option<bool>,
    /// Whether it took the request's MCP servers.
    pub mcp_servers_applied: Option<bool>,
    /// Whether fast mode is on.
    pub fast_mode_state: Option<FastModeState>,
    /// Why it is not.
    pub fast_mode_disabled_reason: Option<FastModeDisabledReason>,
}

/// A slash command or skill.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct SlashCommand {
    /// Its name, without the slash.
    pub name: String,
    /// What it does.
    pub description: String,
    /// What its arguments look like.
    pub argument_hint: Option<String>,
    /// Its other names.
    pub aliases: Option<Vec<String>>,
    /// Set when it comes with the engine.
    pub builtin: Option<bool>,
}

/// A kind of subagent.
#[apply(record)]
pub struct AgentInfo {
    /// Its name.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// Its own model.
    pub model: Option<String>,
}

/// A model on offer.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ModelInfo {
    /// The name or alias that selects it.
    pub value: String,
    /// The model behind an alias.
    pub resolved_model: Option<String>,
    /// Its name for people.
    pub display_name: String,
    /// What it is good for.
    pub description: String,
    /// Whether it takes an effort level.
    pub supports_effort: Option<bool>,
    /// The levels that it takes.
    pub supported_effort_levels: Option<Vec<Effort>>,
    /// Whether it can decide how much to think.
    pub supports_adaptive_thinking: Option<bool>,
    /// Whether it has a fast mode.
    pub supports_fast_mode: Option<bool>,
    /// Whether auto mode works with it.
    pub supports_auto_mode: Option<bool>,
}

/// Who is signed in.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct AccountInfo {
    /// Their address.
    pub email: Option<String>,
    /// Their organization.
    pub organization: Option<String>,
    /// Their plan.
    pub subscription_type: Option<String>,
    /// Where the token came from.
    pub token_source: Option<String>,
    /// Where the API key came from.
    pub api_key_source: Option<String>,
    /// Who serves the models, such as `firstParty` or `bedrock`.
    pub api_provider: Option<String>,
}

/// Turns a spare process into a session.
#[apply(record)]
pub struct ClaimRequest {
    /// The working directory.
    pub cwd: PathBuf,
    /// The session's own tokens.
    pub env: Option<Secret<BTreeMap<String, String>>>,
    /// The permission mode.
    pub permission_mode: Option<PermissionMode>,
    /// More working directories.
    pub additional_directories: Option<Vec<PathBuf>>,
    /// Text to add to the system prompt.
    pub append_system_prompt: Option<String>,
    /// The session's title.
    pub title: Option<String>,
    /// Kinds of subagent.
    pub agents: Option<BTreeMap<String, AgentDefinition>>,
    /// The names of the host's in-process MCP servers.
    pub sdk_mcp_servers: Vec<String>,
    /// Whether the reply should describe the session.
    pub include_initialize: bool,
}

/// The reply to a [`ClaimRequest`].
#[apply(record)]
pub struct ClaimReply {
    /// The working directory, with links resolved.
    pub cwd: PathBuf,
    /// The session.
    pub session_id: SessionId,
    /// How long the process had waited.
    pub parked_ms: Option<u64>,
    /// The engine, as it is in that directory.
    pub initialize: EngineInfo,
}
