//! The results of tools that the API runs itself.

use serde::{Deserialize, Serialize};

use crate::macros::{apply, record, union};
use crate::{ContentBlock, FileSource, ToolUseId};

/// What a tool that the API ran returned.
#[apply(record)]
pub struct ServerToolResultBlock {
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The result.
    pub content: Box<ServerToolContent>,
}

/// The body of a [`ServerToolResultBlock`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ServerToolContent {
    /// The tool failed.
    Error(ServerToolError),
    /// Several results, as from a web search.
    Many(Vec<ServerToolOutput>),
    /// One result.
    One(Box<ServerToolOutput>),
}

impl Default for ServerToolContent {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

/// Why a tool that the API ran failed.
#[apply(record)]
pub struct ServerToolError {
    /// The kind of error block, which names the tool.
    #[serde(rename = "type")]
    pub kind: String,
    /// The cause, such as `max_uses_exceeded`.
    pub error_code: String,
    /// The cause, in words.
    pub error_message: Option<String>,
}

/// One result of a tool that the API ran.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerToolOutput {
    /// A page that a search found.
    WebSearchResult(WebSearchHit),
    /// A page that was fetched.
    WebFetchResult(FetchedPage),
    /// Advice from another model.
    AdvisorResult(Advice),
    /// The output of code.
    CodeExecutionResult(Execution),
    /// The output of a command.
    BashCodeExecutionResult(Execution),
    /// The tools that a search found.
    ToolSearchToolSearchResult(FoundTools),
}

/// A page that the API's web search found.
#[apply(record)]
pub struct WebSearchHit {
    /// Its address.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Its text, readable only by the API.
    pub encrypted_content: String,
    /// When it last changed.
    pub page_age: Option<String>,
}

/// A page that the API fetched.
#[apply(record)]
pub struct FetchedPage {
    /// Its address.
    pub url: String,
    /// The page, as a document block.
    pub content: ContentBlock,
    /// When it was fetched, in ISO 8601.
    pub retrieved_at: Option<String>,
}

/// Advice from another model.
#[apply(record)]
pub struct Advice {
    /// The advice.
    pub text: String,
}

/// The output of a program that ran in the API's container.
#[apply(record)]
pub struct Execution {
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Its exit status.
    pub return_code: i32,
    /// The files that it made.
    pub content: Vec<FileSource>,
}

/// The tools that the API's tool search found.
#[apply(record)]
pub struct FoundTools {
    /// A reference block for each.
    pub tool_references: Vec<ContentBlock>,
}
