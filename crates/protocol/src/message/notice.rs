//! The smaller messages that have a `type` of their own.

use crate::json::number;
use crate::macros::{apply, message, record};
use crate::{MessageId, RateLimitInfo, SessionId, TaskId, ToolUseId};

/// A tool is still running.
#[apply(message)]
pub struct ToolProgress {
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The tool.
    pub tool_name: String,
    /// The call that this progress belongs under.
    #[serialize_always]
    pub parent_tool_use_id: Option<ToolUseId>,
    /// How long it has run.
    #[serde(serialize_with = "number")]
    pub elapsed_time_seconds: f64,
    /// Its task.
    pub task_id: Option<TaskId>,
    /// What it is doing.
    pub description: Option<String>,
    /// Set when there is no news but that it is alive.
    pub heartbeat: Option<bool>,
    /// A subagent's kind.
    pub subagent_type: Option<String>,
    /// Set while a subagent waits to try a request again.
    pub subagent_retry: Option<SubagentRetry>,
}

/// A subagent waits to try a request again.
#[apply(record)]
pub struct SubagentRetry {
    /// The subagent.
    pub agent_id: TaskId,
    /// Which retry this is.
    pub attempt: u32,
    /// How many there can be.
    pub max_retries: u32,
    /// The wait before it.
    #[serde(serialize_with = "number")]
    pub retry_delay_ms: f64,
    /// The HTTP status that caused it.
    pub error_status: Option<u16>,
    /// The kind of failure.
    pub error_category: String,
}

/// A summary of some tool calls.
#[apply(message)]
pub struct ToolUseSummary {
    /// The summary.
    pub summary: String,
    /// The calls.
    pub preceding_tool_use_ids: Vec<ToolUseId>,
}

/// The progress of a sign-in.
#[apply(message)]
pub struct AuthStatus {
    /// Whether it is still under way.
    #[serde(rename = "isAuthenticating")]
    pub is_authenticating: bool,
    /// What it has printed.
    pub output: Vec<String>,
    /// Why it failed.
    pub error: Option<String>,
}

/// The account's standing against a rate limit changed.
#[apply(message)]
pub struct RateLimitEvent {
    /// The new standing.
    pub rate_limit_info: RateLimitInfo,
}

/// What the user might say next.
#[apply(message)]
pub struct PromptSuggestion {
    /// The prompt.
    pub suggestion: String,
}

/// The conversation was cleared. The next [`Init`](crate::Init) has the new session's id.
#[apply(message)]
pub struct ConversationReset {
    /// A key for the new conversation. It is not a session id.
    pub new_conversation_id: String,
    /// The cause, such as `clear` or `plan_mode_exit`.
    pub trigger: Option<String>,
    /// The prompt that caused it.
    pub user_message_uuid: Option<MessageId>,
    /// When, in ISO 8601.
    pub timestamp: Option<String>,
}

/// The goal that the session works towards changed.
#[apply(message)]
pub struct ActiveGoal {
    /// The goal. Absent when there is none any more.
    #[serialize_always]
    pub value: Option<Goal>,
}

/// A condition that the session keeps working until it meets.
#[apply(record)]
pub struct Goal {
    /// The condition.
    pub condition: String,
    /// How often it has been checked.
    pub iterations: u32,
    /// When it was set, in Unix milliseconds.
    pub set_at: u64,
    /// The session's tokens at that time.
    pub tokens_at_start: u64,
    /// Why it was last found unmet.
    pub last_reason: Option<String>,
}

/// Context that the engine added to the transcript.
#[apply(record)]
pub struct AttachmentMessage {
    /// The context.
    pub attachment: Attachment,
    /// This message.
    pub uuid: Option<MessageId>,
    /// Its session.
    pub session_id: Option<SessionId>,
}

/// Context that the engine added. Each kind has fields of its own, which are not published.
#[apply(record)]
pub struct Attachment {
    /// Its kind, such as `hook_deferred_tool`.
    #[serde(rename = "type")]
    pub kind: String,
}

/// A line of the engine's output that was not a frame.
#[apply(record)]
pub struct GarbledLine {
    /// The start of the line.
    pub excerpt: String,
    /// What is wrong with it.
    pub reason: String,
}
