//! The tools and resources of MCP servers.

use std::path::PathBuf;

use crate::JsonObject;
use crate::macros::{apply, keyword, record, union};

/// What an MCP tool returned.
#[apply(union)]
#[serde(untagged)]
pub enum McpOutput {
    /// Plain text, which may be an error message.
    Text(String),
    /// Content blocks, each with a `type`.
    Blocks(Vec<JsonObject>),
    /// An object, as for a result with structured content.
    Object(JsonObject),
}

/// Lists the resources of MCP servers.
#[apply(record)]
pub struct ListMcpResourcesInput {
    /// One server. The default is all of them.
    pub server: Option<String>,
}

/// The resources of the servers that were asked.
pub type ListMcpResourcesOutput = Vec<McpResource>;

/// Something that an MCP server offers for reading.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpResource {
    /// Its address.
    pub uri: String,
    /// Its name.
    pub name: String,
    /// Its format.
    pub mime_type: Option<String>,
    /// What it is.
    pub description: Option<String>,
    /// The server.
    pub server: String,
}

/// Reads a resource of an MCP server.
#[apply(record)]
pub struct ReadMcpResourceInput {
    /// The server.
    pub server: String,
    /// The resource.
    pub uri: String,
}

/// A resource that was read.
#[apply(record)]
pub struct ReadMcpResourceOutput {
    /// Its parts.
    pub contents: Vec<McpResourceContent>,
    /// Why it could not be read.
    pub error: Option<String>,
}

/// One part of a resource.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpResourceContent {
    /// Its address.
    pub uri: String,
    /// Its format.
    pub mime_type: Option<String>,
    /// Its contents, if they are text.
    pub text: Option<String>,
    /// The file that holds them, if they are not.
    pub blob_saved_to: Option<PathBuf>,
}

/// Lists a directory resource of an MCP server.
#[apply(record)]
pub struct ReadMcpResourceDirInput {
    /// The server.
    pub server: String,
    /// The directory.
    pub uri: String,
}

/// A directory resource that was listed.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ReadMcpResourceDirOutput {
    /// What is directly in it.
    pub resources: Vec<McpDirEntry>,
    /// How many more entries it has.
    pub left_out: Option<u64>,
    /// Why it could not be listed.
    pub error: Option<String>,
}

/// An entry of a directory resource.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpDirEntry {
    /// Its address.
    pub uri: String,
    /// Its name.
    pub name: String,
    /// Its format: `inode/directory` for a directory.
    pub mime_type: Option<String>,
}

/// Asks MCP servers for their tools again.
#[apply(record)]
pub struct RefreshMcpToolsInput {
    /// One server. The default is all of them.
    pub server: Option<String>,
}

/// What came of it for each server that was asked.
pub type RefreshMcpToolsOutput = Vec<McpRefresh>;

/// What came of asking one server for its tools.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct McpRefresh {
    /// The server.
    pub server: String,
    /// Whether it worked.
    pub status: McpRefreshStatus,
    /// How many tools it has now.
    pub tool_count: Option<u64>,
    /// The names of the new ones.
    pub added: Option<Vec<String>>,
    /// The names of those that have gone.
    pub removed: Option<Vec<String>>,
    /// Why it did not work.
    pub error: Option<String>,
}

/// Whether a server's tools were refreshed.
#[apply(keyword)]
pub enum McpRefreshStatus {
    /// They were.
    Refreshed = "refreshed",
    /// The server failed, and its former tools stay.
    Error = "error",
    /// The server could not be asked.
    NotConnected = "not_connected",
}
