//! What an engine can ask of its host, and the answers.

use std::path::PathBuf;

use serde_json::Value;

use crate::macros::{apply, keyword, record, union};
use crate::{JsonObject, PermissionUpdate, TaskId, ToolUseId};

/// What an engine can ask of its host.
#[apply(union)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum EngineRequest {
    /// May this tool call run? The answer is a [`Decision`](crate::Decision).
    CanUseTool(Box<ToolPermissionRequest>),
    /// Run one of your hooks.
    HookCallback(HookCall),
    /// Pass this to one of your MCP servers.
    McpMessage(McpMessage),
    /// An MCP server wants input. The answer is an [`ElicitationResult`].
    Elicitation(Box<ElicitationRequest>),
    /// Show the user a dialog. The answer is a [`DialogResult`].
    RequestUserDialog(DialogRequest),
}

/// A tool call that needs approval.
#[apply(record)]
#[doc(alias = "ToolPermissionContext")]
pub struct ToolPermissionRequest {
    /// The tool.
    pub tool_name: String,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The arguments, as JSON.
    pub input: JsonObject,
    /// Changes that would let such calls run without asking.
    #[serde(rename = "permission_suggestions")]
    pub suggestions: Option<Vec<PermissionUpdate>>,
    /// The path that made the engine ask.
    pub blocked_path: Option<PathBuf>,
    /// Why it asks.
    pub decision_reason: Option<String>,
    /// The same, for programs, such as `rule` or `safetyCheck`.
    pub decision_reason_type: Option<String>,
    /// The ask rule that matched.
    pub matched_ask_rule: Option<MatchedRule>,
    /// The subagent that made the call.
    pub agent_id: Option<TaskId>,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
    /// The question, as a sentence for the user.
    pub title: Option<String>,
    /// The action, in a few words.
    pub display_name: Option<String>,
    /// More about the action.
    pub description: Option<String>,
    /// Set when a stray key must not approve it.
    pub default_to_no: Option<bool>,
    /// Set when "always allow" must not be offered.
    pub suppress_always_allow_rule: Option<bool>,
    /// Set when auto mode's check did not run.
    pub auto_mode_unchecked: Option<bool>,
    /// Set when only a person can answer.
    pub requires_user_interaction: Option<bool>,
}

/// An ask rule that matched a call.
#[apply(record)]
pub struct MatchedRule {
    /// Where it was configured.
    pub source: String,
    /// Its tool.
    pub tool_name: String,
    /// Its pattern.
    pub rule_content: Option<String>,
}

/// An MCP server, and where it was configured.
#[apply(record)]
pub struct McpProvenance {
    /// Its name, as whoever configured it wrote it.
    pub name: String,
    /// `sdk` for the host's in-process servers. Base trust on this, not on the name.
    pub source: String,
}

/// A call of one of the host's hooks.
#[apply(record)]
pub struct HookCall {
    /// The host's name for the hook.
    pub callback_id: String,
    /// The event, as JSON. The types in [`hook`](crate::hook) decode it.
    pub input: JsonObject,
    /// The tool call that it is about.
    pub tool_use_id: Option<ToolUseId>,
}

/// A message for one of the host's MCP servers.
#[apply(record)]
pub struct McpMessage {
    /// The server.
    pub server_name: String,
    /// The JSON-RPC message.
    pub message: JsonObject,
}

/// An MCP server wants input from the user.
#[apply(record)]
pub struct ElicitationRequest {
    /// The server.
    pub mcp_server_name: String,
    /// What it asks.
    pub message: String,
    /// How the user answers.
    pub mode: Option<ElicitationMode>,
    /// The page to open.
    pub url: Option<String>,
    /// Pairs a page with the news that it was completed.
    pub elicitation_id: Option<String>,
    /// The JSON Schema of a form.
    pub requested_schema: Option<JsonObject>,
    /// The order of the form's fields.
    pub property_order: Option<Vec<String>>,
    /// A heading.
    pub title: Option<String>,
    /// The action, in a few words.
    pub display_name: Option<String>,
    /// More about the action.
    pub description: Option<String>,
}

/// How the user answers an MCP server.
#[apply(keyword)]
pub enum ElicitationMode {
    /// In a form that the host shows.
    Form = "form",
    /// On a web page.
    Url = "url",
}

/// What the user did with an MCP server's request.
#[apply(keyword)]
pub enum ElicitationAction {
    /// They refused.
    Decline = "decline",
    /// They dismissed it.
    Cancel = "cancel",
    /// They answered.
    Accept = "accept",
}

/// The user's answer to an MCP server.
#[apply(record)]
pub struct ElicitationResult {
    /// What they did.
    pub action: ElicitationAction,
    /// The fields of the form.
    pub content: Option<JsonObject>,
}

impl ElicitationResult {
    /// The user answered, with these fields of the form.
    pub fn accept<K: Into<String>, V: Into<Value>>(
        fields: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let content = fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { content: Some(content), ..ElicitationAction::Accept.into() }
    }
}

impl From<ElicitationAction> for ElicitationResult {
    fn from(action: ElicitationAction) -> Self {
        Self { action, ..Self::default() }
    }
}

/// A dialog for the host to show.
#[apply(record)]
#[doc(alias = "UserDialogRequest")]
pub struct DialogRequest {
    /// Its kind, which decides the shape of the payload and of the result.
    pub dialog_kind: String,
    /// What to show.
    pub payload: JsonObject,
    /// The tool call that it is about.
    pub tool_use_id: Option<ToolUseId>,
}

/// What came of a dialog.
#[apply(union)]
#[serde(tag = "behavior", rename_all = "snake_case")]
#[doc(alias = "UserDialogResult")]
pub enum DialogResult {
    /// The user answered.
    Completed {
        /// Their answer.
        result: Value,
    },
    /// They did not, and the engine takes the dialog's default.
    Cancelled,
}
