//! What fills the context window. The engine words this twice: for a control request, and for
//! `/context`.

use std::path::PathBuf;

use crate::Usage;
use crate::json::number;
use crate::macros::{apply, keyword, record};

/// What fills the context window.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SDKControlGetContextUsageResponse")]
pub struct ContextUsage {
    /// The model.
    pub model: String,
    /// The tokens in use.
    pub total_tokens: u64,
    /// The tokens that can be used.
    pub max_tokens: u64,
    /// The size of the window.
    pub raw_max_tokens: u64,
    /// How much is in use, from 0 to 100.
    #[serde(serialize_with = "number")]
    pub percentage: f64,
    /// The window, by kind of content.
    pub categories: Vec<ContextCategory>,
    /// Each `CLAUDE.md` and rules file.
    pub memory_files: Vec<MemoryFileTokens>,
    /// Each MCP tool.
    pub mcp_tools: Vec<NamedTokens>,
    /// Each kind of subagent.
    pub agents: Vec<AgentTokens>,
    /// Each built-in tool.
    pub system_tools: Option<Vec<NamedTokens>>,
    /// Each part of the system prompt.
    pub system_prompt_sections: Option<Vec<NamedTokens>>,
    /// Whether the engine compacts by itself.
    pub is_auto_compact_enabled: bool,
    /// The tokens at which it does.
    pub auto_compact_threshold: Option<u64>,
    /// The conversation, by kind of message.
    pub message_breakdown: Option<MessageBreakdown>,
    /// The usage of the last request.
    pub api_usage: Option<Usage>,
}

/// The figures behind the answer to `/context`.
#[apply(record)]
#[doc(alias = "SDKContextUsage")]
pub struct ContextReport {
    /// The model.
    pub model: String,
    /// The tokens in use.
    pub total_tokens: u64,
    /// The size of the window.
    pub raw_max_tokens: u64,
    /// How much is in use, from 0 to 100.
    #[serde(serialize_with = "number")]
    pub percentage: f64,
    /// The window, by kind of content.
    pub categories: Vec<ContextCategory>,
    /// Each `CLAUDE.md` and rules file.
    pub memory_files: Vec<MemoryFileTokens>,
    /// Each MCP tool.
    pub mcp_tools: Vec<NamedTokens>,
    /// Each kind of subagent.
    pub agents: Vec<AgentTokens>,
    /// Each skill.
    pub skills: Option<Vec<NamedTokens>>,
}

/// One kind of content in the context window.
#[apply(record)]
pub struct ContextCategory {
    /// Its name for programs, such as `system_prompt`.
    pub id: Option<String>,
    /// Its name for people.
    pub name: String,
    /// Its size.
    pub tokens: u64,
    /// How it counts.
    pub kind: ContextShare,
}

/// How a category counts against the context window.
#[apply(keyword)]
pub enum ContextShare {
    /// It is in use.
    Used = "used",
    /// It is what is left.
    Free = "free",
    /// It is held back for compaction.
    Buffer = "buffer",
    /// It is not loaded until it is needed.
    Deferred = "deferred",
}

/// The size of a file of instructions.
#[apply(record)]
pub struct MemoryFileTokens {
    /// The file.
    pub path: PathBuf,
    /// Whose it is, such as `User` or `Project`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its size.
    pub tokens: u64,
}

/// The size of one tool, skill or section.
#[apply(record)]
pub struct NamedTokens {
    /// Its name.
    pub name: String,
    /// Where it was configured.
    pub source: Option<String>,
    /// Its size.
    pub tokens: u64,
}

/// The size of the description of one kind of subagent.
#[apply(record)]
pub struct AgentTokens {
    /// Its name.
    #[serde(alias = "agentType")]
    pub agent_type: String,
    /// Where it was defined.
    pub source: String,
    /// Its size.
    pub tokens: u64,
}

/// The conversation's tokens, by kind of message.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct MessageBreakdown {
    /// Prompts.
    pub user_message_tokens: u64,
    /// The model's text.
    pub assistant_message_tokens: u64,
    /// Tool calls.
    pub tool_call_tokens: u64,
    /// Tool results.
    pub tool_result_tokens: u64,
    /// Context that the engine added.
    pub attachment_tokens: u64,
}
