//! What a host can ask of its engine.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_with::rust::double_option;

use crate::macros::{apply, keyword, union};
use crate::{
    ClaimRequest, Destination, InitializeRequest, JsonObject, McpServer, MessageId, PermissionMode,
    Plugin, Secret, TaskId, ThinkingDisplay, ToolUseId,
};

/// What a host can ask of its engine.
///
/// A transport only passes these on. The variants follow Claude Code, and can gain fields in any
/// release, so match them with `..` and leave making them to `Controls`.
#[apply(union)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum HostRequest {
    /// Set the session up.
    Initialize(Box<InitializeRequest>),
    /// Turn a spare process into a session.
    ClaimSession(Box<ClaimRequest>),
    /// Stop the turn.
    Interrupt {
        /// Also drop the prompts that have not begun.
        #[serde(default)]
        cancel_queued: bool,
    },
    /// Stop the turn and the background tasks, then exit.
    EndSession,
    /// Change the permission mode.
    SetPermissionMode {
        /// The new mode.
        mode: PermissionMode,
    },
    /// Change the permission mode for one MCP server's tools.
    SetMcpPermissionModeOverride {
        /// The server.
        #[serde(rename = "serverName")]
        server_name: String,
        /// The mode, or none for the session's.
        mode: Option<PermissionMode>,
    },
    /// Change the model.
    SetModel {
        /// The model, or none for the default.
        model: Option<String>,
    },
    /// Change how the model thinks. An absent field is left alone; a null one is reset.
    SetMaxThinkingTokens {
        /// The budget.
        #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
        max_thinking_tokens: Option<Option<u32>>,
        /// How much of the thinking is returned.
        #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
        thinking_display: Option<Option<ThinkingDisplay>>,
    },
    /// Change the session's own layer of settings. A null value clears its key.
    ApplyFlagSettings {
        /// The keys to change.
        settings: Secret<JsonObject>,
    },
    /// Change a settings file.
    UpdateSettings {
        /// The file.
        source: Destination,
        /// The keys to change.
        settings: Secret<JsonObject>,
    },
    /// Report what fills the context window.
    GetContextUsage {
        /// How exactly.
        detail: ContextDetail,
    },
    /// Report cost and plan limits.
    GetUsage {
        /// Leave out the analysis of earlier sessions.
        #[serde(default)]
        skip_behaviors: bool,
    },
    /// Read a file that the session may read.
    ReadFile {
        /// The file.
        path: PathBuf,
        /// The most to return.
        #[serde(skip_serializing_if = "Option::is_none")]
        max_bytes: Option<u64>,
        /// How to return it.
        #[serde(default)]
        encoding: FileEncoding,
    },
    /// Count a file as read, if it has not changed since.
    SeedReadState {
        /// The file.
        path: PathBuf,
        /// When it was modified, in Unix milliseconds.
        mtime: u64,
    },
    /// Put files back as they were at a prompt.
    RewindFiles {
        /// The prompt.
        user_message_id: MessageId,
        /// Only report what would change.
        #[serde(default)]
        dry_run: bool,
    },
    /// Load plugins again.
    ReloadPlugins {
        /// Change nothing if that would spoil the prompt cache.
        #[serde(default)]
        hold_on_cache_impact: bool,
        /// Refuse while a turn is running.
        #[serde(default)]
        refuse_if_busy: bool,
        /// More plugins to load.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        add_plugins: Vec<Plugin>,
    },
    /// Load skills again.
    ReloadSkills,
    /// Load output styles again.
    ReloadOutputStyles,
    /// Report on the MCP servers.
    McpStatus,
    /// Connect to an MCP server again.
    McpReconnect {
        /// The server.
        #[serde(rename = "serverName")]
        server_name: String,
    },
    /// Switch an MCP server on or off.
    McpToggle {
        /// The server.
        #[serde(rename = "serverName")]
        server_name: String,
        /// Whether it is on.
        enabled: bool,
    },
    /// Read a resource of an MCP server.
    McpReadResource {
        /// The server.
        #[serde(rename = "serverName")]
        server_name: String,
        /// The resource.
        uri: String,
    },
    /// Replace the MCP servers that the host supplies.
    McpSetServers {
        /// The new set.
        servers: BTreeMap<String, McpServer>,
    },
    /// Hand over what an in-process MCP server sent unasked.
    McpMessage {
        /// The server.
        server_name: String,
        /// The JSON-RPC message.
        message: JsonObject,
    },
    /// Stop a task.
    StopTask {
        /// The task.
        task_id: TaskId,
    },
    /// Move running commands and subagents to the background.
    BackgroundTasks {
        /// The one call to move, or none for all.
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_use_id: Option<ToolUseId>,
    },
}

/// How exactly the context is measured.
#[apply(keyword)]
pub enum ContextDetail {
    /// Each part is counted by the API.
    Full = "full",
    /// The parts are estimated, with no request.
    Summary = "summary",
}

/// How a file's bytes travel.
#[apply(keyword)]
pub enum FileEncoding {
    /// As text.
    Utf8 = "utf-8",
    /// As Base64.
    Base64 = "base64",
}
