//! Fetching and searching the web.

use super::ArtifactVersion;
use crate::ToolUseId;
use crate::macros::{apply, record, union};

/// Fetches a page, and has a model answer a prompt about it.
#[apply(record)]
pub struct WebFetchInput {
    /// The page.
    pub url: String,
    /// What to find out.
    pub prompt: String,
    /// The character to start from, in a long page.
    pub offset: Option<u64>,
}

/// What was made of a page.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct WebFetchOutput {
    /// Its size.
    pub bytes: u64,
    /// The HTTP status.
    pub code: u16,
    /// That status in words.
    pub code_text: String,
    /// The answer to the prompt.
    pub result: String,
    /// How long it all took.
    pub duration_ms: u64,
    /// The page.
    pub url: String,
    /// The artifact that the page is.
    pub artifact_read: Option<ArtifactVersion>,
}

/// Searches the web.
#[apply(record)]
pub struct WebSearchInput {
    /// What to search for.
    pub query: String,
    /// The only sites to take results from.
    pub allowed_domains: Option<Vec<String>>,
    /// Sites to take no results from.
    pub blocked_domains: Option<Vec<String>>,
}

/// What a web search found.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct WebSearchOutput {
    /// What was searched for.
    pub query: String,
    /// Hits, and the model's remarks between them.
    pub results: Vec<WebSearchEntry>,
    /// How long it took.
    pub duration_seconds: f64,
    /// How many searches that needed.
    pub search_count: Option<u64>,
}

/// One part of a [`WebSearchOutput`].
#[apply(union)]
#[serde(untagged)]
pub enum WebSearchEntry {
    /// The hits of one search.
    Hits(SearchHits),
    /// A remark.
    Text(String),
}

/// The hits of one search.
#[apply(record)]
pub struct SearchHits {
    /// The server tool call that ran it.
    pub tool_use_id: ToolUseId,
    /// The hits.
    pub content: Vec<SearchHit>,
}

/// A page that a search found.
#[apply(record)]
pub struct SearchHit {
    /// Its title.
    pub title: String,
    /// Its address.
    pub url: String,
    /// Some of its text. Only hooks get this.
    pub snippet: Option<String>,
}
