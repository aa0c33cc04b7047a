//! The payloads with which an engine answers its host.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::macros::{apply, keyword, record};
use crate::{AgentInfo, FileEncoding, McpServer, PluginInfo, SlashCommand};

/// How an MCP server is doing.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpServerStatus {
    /// Its name.
    pub name: String,
    /// The state of its connection.
    pub status: McpConnection,
    /// What it calls itself.
    pub server_info: Option<McpServerInfo>,
    /// Why it failed.
    pub error: Option<String>,
    /// Its configuration.
    pub config: Option<McpServer>,
    /// The scope of that configuration.
    pub scope: Option<String>,
    /// Where it came from; `sdk` for an in-process server.
    pub source: Option<String>,
    /// Its tools.
    pub tools: Option<Vec<McpToolInfo>>,
}

/// The state of a connection to an MCP server.
#[apply(keyword)]
pub enum McpConnection {
    /// It is being made.
    Pending = "pending",
    /// It is open.
    Connected = "connected",
    /// It failed.
    Failed = "failed",
    /// The server wants a sign-in.
    NeedsAuth = "needs-auth",
    /// The server is switched off.
    Disabled = "disabled",
}

/// What an MCP server calls itself.
#[apply(record)]
pub struct McpServerInfo {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
}

/// A tool of an MCP server.
#[apply(record)]
pub struct McpToolInfo {
    /// Its name on that server.
    pub name: String,
    /// What it does.
    pub description: Option<String>,
    /// What it claims about itself.
    pub annotations: Option<McpToolHints>,
}

/// What an MCP tool claims about itself.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpToolHints {
    /// It changes nothing.
    pub read_only: Option<bool>,
    /// It may destroy data.
    pub destructive: Option<bool>,
    /// It reaches outside systems.
    pub open_world: Option<bool>,
}

/// What replacing the MCP servers changed.
#[apply(record)]
pub struct McpSetServersResult {
    /// The servers that are new.
    pub added: Vec<String>,
    /// The servers that are gone.
    pub removed: Vec<String>,
    /// Why some did not connect.
    pub errors: BTreeMap<String, String>,
}

/// One part of an MCP resource.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ResourceContents {
    /// Its address.
    pub uri: String,
    /// Its media type.
    pub mime_type: Option<String>,
    /// Its text.
    pub text: Option<String>,
    /// Its bytes, in Base64.
    pub blob: Option<String>,
}

/// What a rewind did, or would do.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct RewindFilesResult {
    /// Whether there is a checkpoint to return to.
    pub can_rewind: bool,
    /// Why there is not.
    pub error: Option<String>,
    /// The files that would change. Only a dry run lists them.
    pub files_changed: Option<Vec<PathBuf>>,
    /// The lines added since the checkpoint.
    pub insertions: Option<u64>,
    /// The lines removed since the checkpoint.
    pub deletions: Option<u64>,
    /// Files left alone because they are now links.
    pub skipped_links: Option<u64>,
    /// Files left alone because they have no backup.
    pub skipped_for_failed_backup: Option<u64>,
}

/// A file, as the engine read it.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SDKControlReadFileResponse")]
pub struct FileContents {
    /// Its text, or its bytes in Base64.
    pub contents: String,
    /// Its path on the engine's machine.
    pub abs_path: PathBuf,
    /// Set when only its start was returned.
    pub truncated: Option<bool>,
    /// Set when `contents` is Base64.
    pub encoding: Option<FileEncoding>,
    /// Set when it was not valid UTF-8.
    pub lossy: Option<bool>,
}

/// What a session has after its plugins were loaded again.
#[apply(record)]
#[doc(alias = "SDKControlReloadPluginsResponse")]
pub struct ReloadedPlugins {
    /// The slash commands and skills.
    pub commands: Vec<SlashCommand>,
    /// The kinds of subagent.
    pub agents: Vec<AgentInfo>,
    /// The plugins.
    pub plugins: Vec<PluginInfo>,
    /// The MCP servers.
    #[serde(rename = "mcpServers")]
    pub mcp_servers: Vec<McpServerStatus>,
    /// How many errors there were.
    pub error_count: u32,
    /// Set when nothing was changed, to keep the prompt cache.
    pub held: Option<bool>,
    /// What would have spoiled it.
    pub cache_impact: Option<CacheImpact>,
}

/// The changes to the tool list that a reload would make.
#[apply(record)]
pub struct CacheImpact {
    /// MCP servers that would be added.
    pub mcp_servers_added: Vec<String>,
    /// MCP servers that would be removed.
    pub mcp_servers_removed: Vec<String>,
    /// Whether the LSP tool would come or go.
    pub lsp_tool_change: Option<String>,
}
