//! What the user and the model say.

use std::sync::Arc;

use serde_json::Value;

use crate::macros::{apply, keyword, message, record};
use crate::{
    ApiMessage, Content, ContentBlock, ContextReport, MessageId, Role, SessionId, StreamEvent,
    TaskId, ThinkingDisplay, ToolResultBlock, ToolUseBlock, ToolUseId, UsageReport,
};

/// One block of the model's reply. The blocks of a reply share [`ApiMessage::id`].
#[apply(message)]
#[doc(alias = "SDKAssistantMessage")]
pub struct AssistantMessage {
    /// The reply.
    pub message: ApiMessage,
    /// The call that started the subagent which wrote this.
    #[serialize_always]
    pub parent_tool_use_id: Option<ToolUseId>,
    /// Set when the request failed, and the text is the engine's account of that.
    pub error: Option<AssistantError>,
    /// Set when an interrupt cut the reply short.
    pub aborted: Option<bool>,
    /// The API's id for the request.
    pub request_id: Option<String>,
    /// The prompt that this answers. Only a turn's first message has it.
    pub user_message_uuid: Option<MessageId>,
    /// Every prompt that the turn has taken in.
    pub user_message_uuids: Option<Vec<MessageId>>,
    /// Why the engine took up this turn again by itself.
    pub resume_reason: Option<String>,
    /// Set when the reply carries on from thinking that was cut off.
    pub resumed_from_incomplete_thinking: Option<bool>,
    /// Earlier messages that this one replaces.
    pub supersedes: Option<Vec<MessageId>>,
    /// The subagent that wrote this.
    pub agent_id: Option<TaskId>,
    /// That subagent's kind.
    pub subagent_type: Option<String>,
    /// That subagent's task.
    pub task_description: Option<String>,
    /// When it was finished, in ISO 8601, by the engine's clock.
    pub timestamp: Option<String>,
    /// The HTTP status behind `error`.
    pub api_error_status: Option<u16>,
    /// How long the model thought, on a thinking block.
    pub thinking_duration_ms: Option<u64>,
    /// The figures behind the answer to `/context`.
    pub context_usage: Option<Box<ContextReport>>,
    /// The figures behind the answer to `/usage`.
    pub usage_report: Option<Box<UsageReport>>,
}

impl AssistantMessage {
    /// Its text, without thinking or tool calls.
    pub fn text(&self) -> String {
        self.message.content.iter().filter_map(ContentBlock::as_text).collect()
    }

    /// Its calls of tools that the engine runs.
    pub fn tool_uses(&self) -> impl Iterator<Item = &ToolUseBlock> {
        self.message.content.iter().filter_map(|block| match block {
            ContentBlock::ToolUse(call) => Some(call),
            _ => None,
        })
    }
}

/// Why a request to the model failed.
#[apply(keyword)]
#[doc(alias = "SDKAssistantMessageError")]
pub enum AssistantError {
    /// The engine could not tell.
    Unclassified = "unknown",
    /// The credentials were refused.
    AuthenticationFailed = "authentication_failed",
    /// The signed-in organization may not use the engine.
    OauthOrgNotAllowed = "oauth_org_not_allowed",
    /// The account is suspended.
    AccountOnHold = "account_on_hold",
    /// The account must be verified first.
    VerificationRequired = "verification_required",
    /// Payment is needed.
    BillingError = "billing_error",
    /// The account's own limit was reached.
    RateLimit = "rate_limit",
    /// The API is at capacity.
    Overloaded = "overloaded",
    /// The API refused the request.
    InvalidRequest = "invalid_request",
    /// The model does not exist, or is not open to the account.
    ModelNotFound = "model_not_found",
    /// The API failed.
    ServerError = "server_error",
    /// The reply kept reaching the output limit.
    MaxOutputTokens = "max_output_tokens",
    /// No usable AWS or Google Cloud credentials were found.
    CloudCredentialError = "cloud_credential_error",
}

/// Input to the model: a prompt on its way to the engine, or what the engine added or replayed.
#[apply(record)]
#[doc(alias("SDKUserMessage", "SDKUserMessageReplay"))]
pub struct UserMessage {
    /// What is said.
    pub message: UserTurn,
    /// The call that started the subagent which this is for.
    #[serialize_always]
    pub parent_tool_use_id: Option<ToolUseId>,
    /// This message.
    pub uuid: Option<MessageId>,
    /// Its session.
    pub session_id: Option<SessionId>,
    /// A tool's whole output. [`ToolOutput::parse`](crate::tool::ToolOutput::parse) types it.
    pub tool_use_result: Option<Value>,
    /// More about the tool results, such as why a call did not run.
    pub tool_result_meta: Option<Vec<ToolResultMeta>>,
    /// Set when the engine wrote it.
    #[serde(rename = "isSynthetic")]
    pub is_synthetic: Option<bool>,
    /// Set when the engine echoes earlier input.
    #[serde(rename = "isReplay")]
    pub is_replay: Option<bool>,
    /// When a prompt runs, if a turn is under way.
    pub priority: Option<Priority>,
    /// Who it comes from.
    pub origin: Option<Box<Origin>>,
    /// False to add it to the conversation without asking the model.
    #[serde(rename = "shouldQuery")]
    pub should_query: Option<bool>,
    /// True to take the text literally, with no `@path` or `/command`.
    pub client_composed: Option<bool>,
    /// Text that the user pasted, to go after what they typed.
    pub pasted_content: Option<Vec<Content>>,
    /// The parts of the text that the user pasted.
    pub inline_pastes: Option<Vec<String>>,
    /// When it was made, in ISO 8601.
    pub timestamp: Option<String>,
    /// The subagent that this is for.
    pub agent_id: Option<TaskId>,
    /// That subagent's kind.
    pub subagent_type: Option<String>,
    /// That subagent's task.
    pub task_description: Option<String>,
}

impl UserMessage {
    /// A message that says `content`.
    pub fn new(content: Content) -> Self {
        Self { message: UserTurn { content, ..UserTurn::default() }, ..Self::default() }
    }

    /// The tool results that it carries.
    pub fn tool_results(&self) -> impl Iterator<Item = &ToolResultBlock> {
        self.message.content.blocks().iter().filter_map(|block| match block {
            ContentBlock::ToolResult(result) => Some(result),
            _ => None,
        })
    }
}

/// The user's side of an exchange, as the Messages API takes it.
#[apply(record)]
#[doc(alias = "MessageParam")]
pub struct UserTurn {
    /// Always [`Role::User`].
    pub role: Role,
    /// What is said.
    pub content: Content,
}

/// When a prompt runs, if a turn is under way.
#[apply(keyword)]
pub enum Priority {
    /// Within that turn, before its next request to the model.
    Next = "next",
    /// At once, aborting the request under way.
    Now = "now",
    /// In a turn of its own, afterwards.
    Later = "later",
}

/// Who a prompt came from. Which fields are set depends on `kind`.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SDKMessageOrigin")]
pub struct Origin {
    /// The kind of sender.
    pub kind: OriginKind,
    /// The MCP server of a channel.
    pub server: Option<String>,
    /// The address of a peer or observer.
    pub from: Option<String>,
    /// Whether a peer asks for approvals: `bypass` or `prompting`.
    pub from_mode: Option<String>,
    /// A peer's session.
    pub from_session: Option<String>,
    /// A peer's name for itself.
    pub name: Option<String>,
    /// The task of a peer or observer.
    pub sender_task_id: Option<TaskId>,
    /// What a peer said, without its wrapping.
    pub body: Option<String>,
    /// A peer's process, as the operating system reports it.
    pub verified_peer_pid: Option<u32>,
    /// The kind of task notification, such as `scheduled-trigger`.
    pub subkind: Option<String>,
    /// Why a trigger fired.
    pub fire_reason: Option<String>,
    /// The run of the task that a notification is about.
    pub run_id: Option<String>,
}

/// The kind of sender of a prompt.
#[apply(keyword)]
pub enum OriginKind {
    /// The engine could not tell.
    Unclassified = "unclassified",
    /// A person.
    Human = "human",
    /// An MCP server's channel.
    Channel = "channel",
    /// Another session.
    Peer = "peer",
    /// Background work that ended, or a trigger.
    TaskNotification = "task-notification",
    /// The coordinator of a team of agents.
    Coordinator = "coordinator",
    /// An agent that watches this one.
    Observer = "observer",
    /// The engine, carrying on by itself.
    AutoContinuation = "auto-continuation",
    /// What an observed agent has been doing.
    ObserverActivity = "observer-activity",
}

/// A piece of the model's reply, as it streams.
#[apply(message)]
#[doc(alias = "SDKPartialAssistantMessage")]
pub struct PartialMessage {
    /// The API's event.
    pub event: StreamEvent,
    /// The call that started the subagent which is writing.
    #[serialize_always]
    pub parent_tool_use_id: Option<ToolUseId>,
    /// The [`ApiMessage::id`] of the reply.
    pub api_message_id: Option<Arc<str>>,
    /// How much of the thinking is returned, on events that hold or announce it.
    pub thinking_display: Option<ThinkingDisplay>,
    /// Blocks that were streamed but are no part of the reply, since their stream broke.
    pub abandoned_blocks: Option<Box<AbandonedBlocks>>,
    /// The time to the first token, on a reply's first event.
    pub ttft_ms: Option<u64>,
    /// The prompt that this answers, on a turn's first event.
    pub user_message_uuid: Option<MessageId>,
    /// Every prompt that the turn has taken in.
    pub user_message_uuids: Option<Vec<MessageId>>,
    /// Why the engine took up this turn again by itself.
    pub resume_reason: Option<String>,
}

/// Streamed blocks to take off the screen: those of one reply, from an index on.
#[apply(record)]
pub struct AbandonedBlocks {
    /// The [`ApiMessage::id`] of the reply.
    pub api_message_id: String,
    /// The first of the blocks.
    pub from_block_index: u32,
}

/// More about one tool result.
#[apply(record)]
pub struct ToolResultMeta {
    /// The call.
    pub id: ToolUseId,
    /// Why it did not run, such as `user-rejected`.
    pub non_execution_kind: Option<String>,
}
