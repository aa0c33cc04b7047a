//! A reply of the Messages API, whole and as it streams.

use crate::macros::{apply, keyword, record, union};
use crate::{Citation, CompactionBlock, ContentBlock, Extra, Usage};

/// Who wrote a message.
#[apply(keyword)]
pub enum Role {
    /// The user, or a tool on their behalf.
    User = "user",
    /// The model.
    Assistant = "assistant",
}

/// A reply of the Messages API.
#[apply(record)]
#[doc(alias = "BetaMessage")]
pub struct ApiMessage {
    /// Shared by all the blocks of one reply.
    pub id: String,
    /// The model that wrote it.
    pub model: String,
    /// Always [`Role::Assistant`].
    pub role: Role,
    /// What it says.
    pub content: Vec<ContentBlock>,
    /// Why it ended. Absent until it has.
    #[serialize_always]
    pub stop_reason: Option<StopReason>,
    /// The stop sequence that ended it.
    #[serialize_always]
    pub stop_sequence: Option<String>,
    /// More about a refusal.
    pub stop_details: Option<StopDetails>,
    /// Its tokens so far.
    pub usage: Usage,
}

/// Why a reply ended.
#[apply(keyword)]
pub enum StopReason {
    /// The model had finished.
    EndTurn = "end_turn",
    /// It reached the output limit.
    MaxTokens = "max_tokens",
    /// It wrote a stop sequence.
    StopSequence = "stop_sequence",
    /// It called tools.
    ToolUse = "tool_use",
    /// A hook deferred one of those calls.
    ToolDeferred = "tool_deferred",
    /// The API paused a long turn.
    PauseTurn = "pause_turn",
    /// The API ran out of time.
    ServerTimeout = "server_timeout",
    /// The API compacted the conversation.
    Compaction = "compaction",
    /// The model declined.
    Refusal = "refusal",
    /// The context window was full.
    ModelContextWindowExceeded = "model_context_window_exceeded",
    /// The reply could not be held to its schema.
    SchemaEnforcementFailed = "schema_enforcement_failed",
}

/// Why the model declined.
#[apply(record)]
pub struct StopDetails {
    /// The policy area.
    pub category: Option<String>,
    /// The reason, in words.
    pub explanation: Option<String>,
}

/// One event of a reply as it streams.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StreamEvent {
    /// A reply begins.
    MessageStart(Box<MessageStart>),
    /// A block begins.
    ContentBlockStart(Box<BlockStart>),
    /// A block grows.
    ContentBlockDelta(BlockDelta),
    /// A block is complete.
    ContentBlockStop(BlockStop),
    /// The reply's stop reason and final usage.
    MessageDelta(Box<MessageDelta>),
    /// The reply is complete.
    MessageStop(Extra),
    /// The connection is alive, though the model is silent.
    Ping(Extra),
}

/// A reply begins.
#[apply(record)]
pub struct MessageStart {
    /// The reply, with no content yet.
    pub message: ApiMessage,
}

/// A block begins.
#[apply(record)]
pub struct BlockStart {
    /// Its place in the reply.
    pub index: u32,
    /// The block, before any delta.
    pub content_block: ContentBlock,
}

/// A block grows.
#[apply(record)]
pub struct BlockDelta {
    /// Its place in the reply.
    pub index: u32,
    /// What is added.
    pub delta: Delta,
}

/// A block is complete.
#[apply(record)]
pub struct BlockStop {
    /// Its place in the reply.
    pub index: u32,
}

/// The end of a reply.
#[apply(record)]
pub struct MessageDelta {
    /// Why it ended.
    pub delta: MessageEnd,
    /// Its tokens.
    pub usage: Usage,
}

/// Why a streamed reply ended.
#[apply(record)]
pub struct MessageEnd {
    /// The reason.
    #[serialize_always]
    pub stop_reason: Option<StopReason>,
    /// The stop sequence that ended it.
    #[serialize_always]
    pub stop_sequence: Option<String>,
    /// More about a refusal.
    pub stop_details: Option<StopDetails>,
}

/// What is added to a block.
#[apply(union)]
#[serde(tag = "type")]
pub enum Delta {
    /// Text.
    #[serde(rename = "text_delta")]
    Text(TextDelta),
    /// Reasoning.
    #[serde(rename = "thinking_delta")]
    Thinking(ThinkingDelta),
    /// A piece of a tool call's input.
    #[serde(rename = "input_json_delta")]
    InputJson(InputJsonDelta),
    /// The signature of a thinking block.
    #[serde(rename = "signature_delta")]
    Signature(SignatureDelta),
    /// A citation.
    #[serde(rename = "citations_delta")]
    Citations(Box<CitationsDelta>),
    /// The API's summary of the conversation.
    #[serde(rename = "compaction_delta")]
    Compaction(CompactionBlock),
}

/// More text.
#[apply(record)]
pub struct TextDelta {
    /// The text.
    pub text: String,
}

/// More reasoning.
#[apply(record)]
pub struct ThinkingDelta {
    /// The reasoning.
    pub thinking: String,
    /// About how many tokens it stands for, when it is not shown.
    pub estimated_tokens: Option<u64>,
}

/// More of a tool call's input.
#[apply(record)]
pub struct InputJsonDelta {
    /// JSON text, cut anywhere.
    pub partial_json: String,
}

/// The signature of a thinking block.
#[apply(record)]
pub struct SignatureDelta {
    /// The signature.
    pub signature: String,
}

/// One more citation.
#[apply(record)]
pub struct CitationsDelta {
    /// The citation.
    pub citation: Citation,
}
