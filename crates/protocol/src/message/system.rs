//! News about the session itself.

use std::path::PathBuf;

use crate::json::number;
use crate::macros::{apply, keyword, message, record, union};
use crate::{
    AssistantError, BackgroundTasksChanged, Extra, Init, MessageId, PermissionMode, RateLimitType,
    RequestId, SessionId, SlashCommand, TaskId, TaskNotification, TaskProgress, TaskStarted,
    TaskUpdated, ToolUseId,
};

/// News about the session itself.
#[apply(union)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum SystemMessage {
    /// A turn begins.
    Init(Box<Init>),
    /// What the engine is busy with.
    Status(Status),
    /// The engine began or finished working.
    SessionStateChanged(SessionStateChanged),
    /// The conversation was compacted.
    CompactBoundary(Box<CompactBoundary>),
    /// A request to the model failed and will be tried again.
    ApiRetry(ApiRetry),
    /// A slow control request is under way.
    ControlRequestProgress(ControlRequestProgress),
    /// The model was unavailable, and another took over.
    ModelFallback(Box<ModelFallback>),
    /// The model declined, and another took over.
    ModelRefusalFallback(Box<ModelFallback>),
    /// The model declined, and no other could take over.
    ModelRefusalNoFallback(Box<ModelFallback>),
    /// How much the model has thought so far.
    ThinkingTokens(ThinkingTokens),
    /// What a slash command printed.
    LocalCommandOutput(LocalCommandOutput),
    /// The slash commands changed.
    CommandsChanged(CommandsChanged),
    /// A hook began.
    HookStarted(Box<HookActivity>),
    /// A hook printed something.
    HookProgress(Box<HookActivity>),
    /// A hook ended.
    HookResponse(Box<HookActivity>),
    /// A task began.
    TaskStarted(Box<TaskStarted>),
    /// A task's state changed.
    TaskUpdated(Box<TaskUpdated>),
    /// A task is getting on.
    TaskProgress(Box<TaskProgress>),
    /// A task ended.
    TaskNotification(Box<TaskNotification>),
    /// The set of background tasks changed.
    BackgroundTasksChanged(BackgroundTasksChanged),
    /// A tool call was denied without asking the host.
    PermissionDenied(Box<DenialNotice>),
    /// A plugin is being installed.
    PluginInstall(PluginInstall),
    /// Memories were added to the context.
    MemoryRecall(MemoryRecall),
    /// An MCP server's request for input was completed in a browser.
    ElicitationComplete(ElicitationComplete),
    /// Files were uploaded.
    FilesPersisted(FilesPersisted),
    /// A brief alert for the user.
    Notification(Alert),
    /// A line for the user that the model does not see.
    Informational(Informational),
    /// A batch of the transcript did not reach an official SDK's store.
    MirrorError(Box<MirrorError>),
    /// The disk is full, and some of the session was not saved.
    SessionWritesLost(SessionWritesLost),
    /// A hosted worker is stopping.
    WorkerShuttingDown(WorkerShuttingDown),
    /// Something that a plugin draws is out of date.
    UiInvalidate(Extra),
}

/// What the engine is busy with.
#[apply(message)]
pub struct Status {
    /// The activity. Absent when it has ended.
    #[serialize_always]
    pub status: Option<Activity>,
    /// The permission mode, when that changed.
    #[serde(rename = "permissionMode")]
    pub permission_mode: Option<PermissionMode>,
    /// How a compaction ended: `success` or `failed`.
    pub compact_result: Option<String>,
    /// Why it failed.
    pub compact_error: Option<String>,
}

/// Something that keeps an engine busy.
#[apply(keyword)]
pub enum Activity {
    /// Waiting for the model.
    Requesting = "requesting",
    /// Summarising the conversation.
    Compacting = "compacting",
}

/// The engine began or finished working.
#[apply(message)]
pub struct SessionStateChanged {
    /// The new state.
    pub state: SessionState,
    /// Set when the message is for the SDK, not for its user.
    pub sdk_host_only: Option<bool>,
}

/// Whether an engine is working.
#[apply(keyword)]
pub enum SessionState {
    /// It has nothing to do, though background commands may be running.
    Idle = "idle",
    /// It is in a turn, or a background subagent is.
    Running = "running",
    /// It waits for the host.
    RequiresAction = "requires_action",
}

/// The conversation before this point was replaced by a summary.
#[apply(message)]
pub struct CompactBoundary {
    /// The details.
    pub compact_metadata: CompactMetadata,
}

/// The details of a compaction.
#[apply(record)]
pub struct CompactMetadata {
    /// What began it.
    pub trigger: CompactTrigger,
    /// Tokens before.
    pub pre_tokens: u64,
    /// Tokens after.
    pub post_tokens: Option<u64>,
    /// How long it took.
    pub duration_ms: Option<u64>,
    /// The run of messages that was kept whole.
    pub preserved_segment: Option<PreservedSegment>,
    /// The messages that were kept whole.
    pub preserved_messages: Option<PreservedMessages>,
}

/// What began a compaction.
#[apply(keyword)]
pub enum CompactTrigger {
    /// The context was nearly full.
    Auto = "auto",
    /// `/compact`.
    Manual = "manual",
}

/// A run of messages that a compaction kept.
#[apply(record)]
pub struct PreservedSegment {
    /// The message that it now follows.
    pub anchor_uuid: MessageId,
    /// Its first message.
    pub head_uuid: MessageId,
    /// Its last message.
    pub tail_uuid: MessageId,
}

/// The messages that a compaction kept.
#[apply(record)]
pub struct PreservedMessages {
    /// The message that they now follow.
    pub anchor_uuid: MessageId,
    /// The messages, in order.
    pub uuids: Vec<MessageId>,
}

/// A request to the model failed and will be tried again.
#[apply(message)]
pub struct ApiRetry {
    /// Which retry this is, from 1.
    pub attempt: u32,
    /// How many there can be.
    pub max_retries: u32,
    /// The wait before it.
    #[serde(serialize_with = "number")]
    pub retry_delay_ms: f64,
    /// The HTTP status. Absent when no response came.
    #[serialize_always]
    pub error_status: Option<u16>,
    /// The kind of failure.
    pub error: AssistantError,
    /// Set when the API never began to answer.
    pub no_response: Option<NoResponse>,
    /// Set when the wait is for a usage limit.
    pub usage_limit: Option<UsageLimit>,
}

/// The API never began to answer.
#[apply(record)]
pub struct NoResponse {
    /// How long the engine waited.
    pub waited_ms: u64,
    /// How long it will wait next time.
    pub retry_wait_ms: u64,
}

/// A usage limit that a retry waits for.
#[apply(record)]
pub struct UsageLimit {
    /// The limit.
    pub rate_limit_type: Option<RateLimitType>,
    /// When it resets, in Unix seconds.
    pub resets_at: u64,
}

/// A slow control request is under way.
#[apply(message)]
pub struct ControlRequestProgress {
    /// The request.
    pub request_id: RequestId,
    /// `started` or `api_retry`.
    pub status: String,
    /// Which retry this is.
    pub attempt: Option<u32>,
    /// How many there can be.
    pub max_retries: Option<u32>,
    /// The wait before it.
    #[serde(serialize_with = "number")]
    pub retry_delay_ms: Option<f64>,
    /// The HTTP status that caused it.
    pub error_status: Option<u16>,
}

/// A model could not or would not answer.
#[apply(message)]
#[doc(alias("SDKModelRefusalFallbackMessage", "SDKModelRefusalNoFallbackMessage"))]
pub struct ModelFallback {
    /// That model.
    pub original_model: String,
    /// The one that took over.
    pub fallback_model: Option<String>,
    /// An account for the user.
    pub content: Option<String>,
    /// The cause, such as `refusal`.
    pub trigger: Option<String>,
    /// `retry`, `revert` or `sticky`.
    pub direction: Option<String>,
    /// What the change covers: `session` or `local`.
    pub scope: Option<String>,
    /// The API's id for the request.
    pub request_id: Option<String>,
    /// The policy area of a refusal.
    pub api_refusal_category: Option<String>,
    /// The reason for a refusal.
    pub api_refusal_explanation: Option<String>,
    /// Messages that are withdrawn.
    pub retracted_message_uuids: Option<Vec<MessageId>>,
    /// The prompt that was refused.
    pub refused_user_message_uuid: Option<MessageId>,
}

/// How much the model has thought so far.
#[apply(message)]
pub struct ThinkingTokens {
    /// Tokens in this block.
    pub estimated_tokens: u64,
    /// Tokens since the last report.
    pub estimated_tokens_delta: u64,
    /// The prompt being answered.
    pub user_message_uuid: Option<MessageId>,
}

/// What a slash command printed.
#[apply(message)]
pub struct LocalCommandOutput {
    /// The output.
    pub content: String,
}

/// The slash commands changed.
#[apply(message)]
pub struct CommandsChanged {
    /// All of them.
    pub commands: Vec<SlashCommand>,
}

/// A hook began, printed something or ended.
#[apply(message)]
#[doc(alias("SDKHookStartedMessage", "SDKHookProgressMessage", "SDKHookResponseMessage"))]
pub struct HookActivity {
    /// This run of the hook.
    pub hook_id: String,
    /// Its event and what it matched.
    pub hook_name: String,
    /// Its event.
    pub hook_event: String,
    /// Its standard output so far.
    pub stdout: Option<String>,
    /// Its standard error so far.
    pub stderr: Option<String>,
    /// Both together.
    pub output: Option<String>,
    /// Its exit status.
    pub exit_code: Option<i32>,
    /// How it ended: `success`, `error` or `cancelled`.
    pub outcome: Option<String>,
}

/// A tool call was denied without asking the host.
#[apply(message)]
#[doc(alias = "SDKPermissionDeniedMessage")]
pub struct DenialNotice {
    /// The tool.
    pub tool_name: String,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The subagent that made it.
    pub agent_id: Option<TaskId>,
    /// What decided, such as `rule` or `mode`.
    pub decision_reason_type: Option<String>,
    /// Why.
    pub decision_reason: Option<String>,
    /// What the model was told.
    pub message: String,
}

/// A plugin is being installed.
#[apply(message)]
pub struct PluginInstall {
    /// `started`, `installed`, `failed` or `completed`.
    pub status: String,
    /// The plugin or its marketplace.
    pub name: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
}

/// Memories were added to the context.
#[apply(message)]
pub struct MemoryRecall {
    /// Whether they were picked (`select`) or summarised (`synthesize`).
    pub mode: String,
    /// The memories.
    pub memories: Vec<Memory>,
}

/// A memory that was recalled.
#[apply(record)]
pub struct Memory {
    /// Its file.
    pub path: PathBuf,
    /// Whose it is: `personal`, `team` or `organization`.
    pub scope: String,
    /// Its text, when that is not in the file.
    pub content: Option<String>,
}

/// An MCP server's request for input was completed in a browser.
#[apply(message)]
pub struct ElicitationComplete {
    /// The server.
    pub mcp_server_name: String,
    /// The request.
    pub elicitation_id: String,
}

/// Files were uploaded.
#[apply(message)]
pub struct FilesPersisted {
    /// Those that arrived.
    pub files: Vec<PersistedFile>,
    /// Those that did not.
    pub failed: Vec<PersistedFile>,
    /// When, in ISO 8601.
    pub processed_at: String,
}

/// A file that the engine tried to upload.
#[apply(record)]
pub struct PersistedFile {
    /// Its name.
    pub filename: String,
    /// Its id in the Files API.
    pub file_id: Option<String>,
    /// Why it did not arrive.
    pub error: Option<String>,
}

/// A brief alert for the user.
#[apply(message)]
#[doc(alias = "SDKNotificationMessage")]
pub struct Alert {
    /// A later alert with the same key replaces this one.
    pub key: String,
    /// What it says.
    pub text: String,
    /// `low`, `medium`, `high` or `immediate`.
    pub priority: String,
    /// The name of a colour for it.
    pub color: Option<String>,
    /// How long to show it.
    pub timeout_ms: Option<u64>,
}

/// A line for the user that the model does not see.
#[apply(message)]
pub struct Informational {
    /// What it says.
    pub content: String,
    /// `info`, `notice`, `suggestion` or `warning`.
    pub level: String,
    /// The call that it is about.
    pub tool_use_id: Option<ToolUseId>,
    /// Set when the turn stops here, as it does when a hook blocks the prompt.
    pub prevent_continuation: Option<bool>,
    /// The kind of line, for programs.
    pub tag: Option<String>,
}

/// A batch of the transcript did not reach a store.
#[apply(message)]
pub struct MirrorError {
    /// Why.
    pub error: String,
    /// The transcript.
    pub key: MirrorKey,
}

/// A transcript in a store.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct MirrorKey {
    /// Its project.
    pub project_key: String,
    /// Its session.
    pub session_id: SessionId,
    /// Its subagent.
    pub subpath: Option<String>,
}

/// The disk is full, and some of the session was not saved.
#[apply(message)]
pub struct SessionWritesLost {
    /// `ENOSPC` or `EDQUOT`.
    pub error_code: String,
    /// What was lost: `transcript`, `global_config` or both.
    pub lost: Vec<String>,
    /// The sessions whose transcripts have a gap.
    pub transcript_session_ids: Option<Vec<SessionId>>,
}

/// A hosted worker is stopping.
#[apply(message)]
pub struct WorkerShuttingDown {
    /// Why.
    pub reason: String,
}
