//! The message that opens a turn.

use std::path::PathBuf;

use crate::macros::{apply, keyword, message, record};
use crate::{Effort, McpConnection, PermissionMode};

/// What the session has to work with. It is sent again before every turn.
#[apply(message)]
#[doc(alias = "SDKSystemMessage")]
pub struct Init {
    /// The working directory.
    pub cwd: PathBuf,
    /// The model.
    pub model: String,
    /// The permission mode.
    #[serde(rename = "permissionMode")]
    pub permission_mode: PermissionMode,
    /// The tools.
    pub tools: Vec<String>,
    /// The MCP servers.
    pub mcp_servers: Vec<McpServerSummary>,
    /// The kinds of subagent.
    pub agents: Option<Vec<String>>,
    /// The skills.
    pub skills: Vec<String>,
    /// The slash commands.
    pub slash_commands: Vec<String>,
    /// Those of them that only make sense in a terminal.
    pub terminal_slash_commands: Option<Vec<String>>,
    /// The plugins.
    pub plugins: Vec<PluginInfo>,
    /// The plugins that did not load.
    pub plugin_errors: Option<Vec<PluginError>>,
    /// The output style.
    pub output_style: String,
    /// Where the API key came from, such as `ANTHROPIC_API_KEY` or `none`.
    #[serde(rename = "apiKeySource")]
    pub api_key_source: String,
    /// The API's beta features in use.
    pub betas: Option<Vec<String>>,
    /// The effort level.
    pub effort: Option<Effort>,
    /// The engine's version.
    pub claude_code_version: String,
    /// The protocol features that the engine has.
    pub capabilities: Option<Vec<String>>,
    /// Whether fast mode is on.
    pub fast_mode_state: Option<FastModeState>,
    /// Why it is not.
    pub fast_mode_disabled_reason: Option<FastModeDisabledReason>,
    /// How much the user wants to see: `default` or `focus`.
    pub view_mode: Option<String>,
}

/// An MCP server and whether it is connected.
#[apply(record)]
pub struct McpServerSummary {
    /// Its name.
    pub name: String,
    /// The state of its connection.
    pub status: McpConnection,
    /// Where it was configured.
    pub source: Option<String>,
}

/// A plugin that is loaded.
#[apply(record)]
pub struct PluginInfo {
    /// Its name.
    pub name: String,
    /// Its directory.
    pub path: PathBuf,
    /// Where it came from.
    pub source: Option<String>,
    /// Its version.
    pub version: Option<String>,
}

/// A plugin that did not load.
#[apply(record)]
pub struct PluginError {
    /// The plugin.
    pub plugin: String,
    /// The kind of error.
    #[serde(rename = "type")]
    pub kind: String,
    /// The error.
    pub message: String,
    /// The file at fault.
    pub path: Option<PathBuf>,
}

/// Whether fast mode is on.
#[apply(keyword)]
pub enum FastModeState {
    /// It is off.
    Off = "off",
    /// It is paused after a rate limit.
    Cooldown = "cooldown",
    /// It is on.
    On = "on",
}

/// Why fast mode is off.
#[apply(keyword)]
pub enum FastModeDisabledReason {
    /// The engine could not tell.
    Unclassified = "unknown",
    /// The plan is free.
    Free = "free",
    /// The organization turned it off.
    Preference = "preference",
    /// Paid usage beyond the plan is off.
    ExtraUsageDisabled = "extra_usage_disabled",
    /// It could not be checked.
    NetworkError = "network_error",
    /// The provider is not Anthropic.
    NotFirstParty = "not_first_party",
    /// An environment variable turned it off.
    DisabledByEnv = "disabled_by_env",
    /// Its model is not allowed.
    ModelNotAllowed = "model_not_allowed",
    /// The host has not asked for it.
    SdkOptInRequired = "sdk_opt_in_required",
    /// It is still being checked.
    Pending = "pending",
}
