//! The message that ends a turn.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::json::number;
use crate::macros::{apply, keyword, message, record};
use crate::{
    FastModeDisabledReason, FastModeState, JsonObject, MessageId, ModelUsage, Origin, StopReason,
    ToolUseBlock, ToolUseId, Usage,
};

/// The end of a turn: what came of it, and what it cost.
///
/// `subtype` alone does not say how the turn ended: `success` also covers API failures and
/// deferrals.
#[apply(message)]
#[doc(alias("SDKResultMessage", "ResultError"))]
pub struct ResultMessage {
    /// The kind of result.
    pub subtype: ResultSubtype,
    /// Whether the engine counts it as an error, as it does an interrupt.
    pub is_error: bool,
    /// Why the loop stopped. Absent when it never ran, as for a slash command.
    pub terminal_reason: Option<TerminalReason>,
    /// Why the model's last reply ended.
    #[serialize_always]
    pub stop_reason: Option<StopReason>,
    /// The final text, or the API's error.
    pub result: Option<String>,
    /// The answer that fits the requested schema.
    pub structured_output: Option<Value>,
    /// What went wrong.
    pub errors: Option<Vec<String>>,
    /// The HTTP status of the request that failed.
    pub api_error_status: Option<u16>,
    /// Why the engine could not start.
    pub startup_failure_reason: Option<StartupFailureReason>,
    /// The configuration file that stopped it.
    pub invalid_config_file: Option<InvalidConfigFile>,
    /// The call that waits for a decision.
    pub deferred_tool_use: Option<ToolUseBlock>,
    /// Every call that waits, that one first. Only the embedded engine keeps more than one.
    pub deferred_tool_uses: Option<Vec<ToolUseBlock>>,
    /// Calls that a hook deferred but the engine could not keep. They did not run, and the model
    /// was told so. The host fills this in.
    pub dropped_deferrals: Option<Vec<ToolUseBlock>>,
    /// The calls that were denied, subagents' included.
    pub permission_denials: Vec<PermissionDenial>,
    /// How many exchanges the turn took.
    pub num_turns: u32,

    /// The estimated cost of the whole session so far, across resumes, in US dollars.
    #[serde(rename = "total_cost_usd", serialize_with = "number")]
    #[doc(alias = "total_cost_usd")]
    pub session_cost_usd: f64,
    /// The usage of the whole session so far, by model.
    #[serde(rename = "modelUsage")]
    #[doc(alias = "model_usage")]
    pub session_model_usage: BTreeMap<String, ModelUsage>,
    /// The usage since the previous result, by model.
    #[serde(rename = "model_usage_since_last_result")]
    pub turn_model_usage: Option<BTreeMap<String, ModelUsage>>,
    /// The main agent's tokens in this turn.
    pub usage: Usage,

    /// How long the turn took.
    pub duration_ms: u64,
    /// How long was spent waiting for the API.
    pub duration_api_ms: u64,
    /// The time to the first complete block.
    pub ttft_ms: Option<u64>,
    /// The time to the first stream event.
    pub ttft_stream_ms: Option<u64>,
    /// The time until the first request left.
    pub time_to_request_ms: Option<u64>,
    /// The same, counted from the start of the process.
    pub time_to_request_from_spawn_ms: Option<u64>,
    /// When the first request left, in Unix milliseconds.
    #[serde(serialize_with = "number")]
    pub request_sent_wall_ms: Option<f64>,
    /// When the process's clock began, in Unix milliseconds.
    #[serde(serialize_with = "number")]
    pub time_origin_ms: Option<f64>,
    /// The time to the first frame with content.
    pub first_content_frame_ms: Option<u64>,
    /// In a hosted session, the time until the first stream event was posted.
    pub first_stream_post_ms: Option<u64>,
    /// The time until that post was acknowledged.
    pub first_stream_post_ack_ms: Option<u64>,
    /// How long that post was queued.
    pub first_stream_post_queue_wait_ms: Option<u64>,
    /// What it was queued behind.
    pub first_stream_post_queued_behind: Option<String>,
    /// When it was posted, in Unix milliseconds.
    #[serde(serialize_with = "number")]
    pub first_stream_post_wall_ms: Option<f64>,
    /// In a hosted session, the time until the first text was posted.
    pub first_text_post_ms: Option<u64>,
    /// How long that post was queued.
    pub first_text_post_queue_wait_ms: Option<u64>,
    /// What it was queued behind.
    pub first_text_post_queued_behind: Option<String>,
    /// When it was posted, in Unix milliseconds.
    #[serde(serialize_with = "number")]
    pub first_text_post_wall_ms: Option<f64>,
    /// Whether the process was a spare.
    pub warm_spare_claimed: Option<bool>,

    /// The prompt that began the turn.
    pub user_message_uuid: Option<MessageId>,
    /// Every prompt that the turn took in.
    pub user_message_uuids: Option<Vec<MessageId>>,
    /// What began the turn, when it was not the host.
    pub origin: Option<Origin>,
    /// Why the engine took up this turn again by itself.
    pub resume_reason: Option<String>,
    /// The slash command that the engine answered without the model.
    pub local_command: Option<String>,
    /// How many turns are waiting in the engine.
    pub queued_turn_count: Option<u32>,
    /// How many results the process gave before this one.
    pub result_index: Option<u32>,
    /// When the session's credential expires, in ISO 8601.
    pub credential_expires_at: Option<String>,
    /// Whether fast mode is on.
    pub fast_mode_state: Option<FastModeState>,
    /// Why it is not.
    pub fast_mode_disabled_reason: Option<FastModeDisabledReason>,
}

impl ResultMessage {
    /// The final text. Empty when there is none.
    pub fn text(&self) -> &str {
        self.result.as_deref().unwrap_or_default()
    }

    /// The estimated cost since the previous result, in US dollars.
    pub fn turn_cost_usd(&self) -> f64 {
        self.turn_model_usage.iter().flatten().fold(0.0, |sum, (_, usage)| sum + usage.cost_usd)
    }

    /// What can be read of a result that arrived as [`Message::Unknown`](crate::Message::Unknown).
    ///
    /// Fields that do not fit keep their defaults, and the default is a failure.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub fn salvage(raw: &Value) -> Self {
        let mut result = Self { is_error: true, ..Self::default() };
        for (name, value) in raw.as_object().into_iter().flatten().filter(|(k, _)| *k != "type") {
            let with_field = serde_json::to_value(&result).and_then(|mut fields| {
                fields[name] = value.clone();
                serde_json::from_value(fields)
            });
            result = with_field.unwrap_or(result);
        }
        result
    }
}

/// The kind of a result.
#[apply(keyword)]
pub enum ResultSubtype {
    /// The turn failed or was interrupted.
    ErrorDuringExecution = "error_during_execution",
    /// The loop ran to its end, which may be an API failure or a deferral.
    Success = "success",
    /// It reached `max_turns`.
    ErrorMaxTurns = "error_max_turns",
    /// It reached `max_budget_usd`.
    ErrorMaxBudgetUsd = "error_max_budget_usd",
    /// The model never gave output that fits the schema.
    ErrorMaxStructuredOutputRetries = "error_max_structured_output_retries",
}

/// Why the agent's loop stopped.
#[apply(keyword)]
pub enum TerminalReason {
    /// The model had finished.
    Completed = "completed",
    /// It was interrupted while the model was writing.
    AbortedStreaming = "aborted_streaming",
    /// It was interrupted while tools were running.
    AbortedTools = "aborted_tools",
    /// A hook asked it to stop.
    HookStopped = "hook_stopped",
    /// A Stop hook did.
    StopHookPrevented = "stop_hook_prevented",
    /// A hook deferred a tool call.
    ToolDeferred = "tool_deferred",
    /// The tool of a deferred call is gone.
    ToolDeferredUnavailable = "tool_deferred_unavailable",
    /// It reached `max_turns`.
    MaxTurns = "max_turns",
    /// It reached `max_budget_usd`.
    BudgetExhausted = "budget_exhausted",
    /// It reached the line set on the plan's five-hour window.
    FiveHourLineReached = "five_hour_line_reached",
    /// The model never gave output that fits the schema.
    StructuredOutputRetryExhausted = "structured_output_retry_exhausted",
    /// The context is too full to go on.
    BlockingLimit = "blocking_limit",
    /// The context kept filling right after being compacted.
    RapidRefillBreaker = "rapid_refill_breaker",
    /// The API refused the prompt's length.
    PromptTooLong = "prompt_too_long",
    /// A picture could not be used.
    ImageError = "image_error",
    /// The model failed.
    ModelError = "model_error",
    /// The API failed.
    ApiError = "api_error",
    /// The model kept writing broken tool calls.
    MalformedToolUseExhausted = "malformed_tool_use_exhausted",
    /// The turn moved to the background.
    BackgroundRequested = "background_requested",
    /// The model ended the conversation.
    ConversationEnded = "conversation_ended",
    /// The turn could not be set up.
    TurnSetupFailed = "turn_setup_failed",
}

/// Why an engine could not start.
#[apply(keyword)]
#[doc(alias = "SDKStartupFailureReason")]
pub enum StartupFailureReason {
    /// A configuration file cannot be read.
    ConfigFileInvalid = "config_file_invalid",
    /// The session to resume was not found.
    ResumeTargetNotFound = "resume_target_not_found",
    /// A background session holds the conversation.
    SessionHeldByBackground = "session_held_by_background",
    /// The session's worktree is not safe to return to.
    WorktreeResumeRefused = "worktree_resume_refused",
    /// The session's worktree could not be checked.
    WorktreeUnverified = "worktree_unverified",
    /// The working directory cannot be used.
    CwdUnavailable = "cwd_unavailable",
    /// The temporary directory cannot be used.
    TempDirUnusable = "temp_dir_unusable",
    /// No shell was found.
    ShellToolMissing = "shell_tool_missing",
    /// The proxy setting is not a URL.
    ProxyInvalid = "proxy_invalid",
    /// Permissions cannot be bypassed as root.
    BypassRoot = "bypass_root",
    /// The sandbox is required, and cannot start.
    SandboxRequiredUnavailable = "sandbox_required_unavailable",
    /// This version of the CLI is no longer accepted.
    CliVersionTooOld = "cli_version_too_old",
    /// The first frame was not `initialize`.
    InitializeNotFirst = "initialize_not_first",
    /// `initialize` lacked fields that the command line promised.
    InitializeFieldsNotDelivered = "initialize_fields_not_delivered",
    /// `initialize` lacked the managed settings that the command line promised.
    ManagedSettingsNotDelivered = "managed_settings_not_delivered",
    /// The managed settings cannot be read.
    ManagedSettingsInvalid = "managed_settings_invalid",
    /// Policy forbids plugins, agents and MCP servers from the host.
    SideloadFlagsDisabled = "sideload_flags_disabled",
    /// Policy forbids this API provider.
    ProviderNotAllowed = "provider_not_allowed",
    /// Required settings could not be fetched.
    RemoteSettingsRequiredUnavailable = "remote_settings_required_unavailable",
    /// Policy requires a sign-in, and an API key is set.
    OrgPinApiKeyConflict = "org_pin_api_key_conflict",
    /// The sign-in is for another organization than policy requires.
    OrgPinMismatch = "org_pin_mismatch",
    /// The sign-in's organization could not be checked.
    OrgVerifyFailed = "org_verify_failed",
    /// The organization's required configuration could not be fetched.
    OrgConfigRequiredUnavailable = "org_config_required_unavailable",
    /// The organization refused to hand over its configuration.
    OrgConfigRefused = "org_config_refused",
    /// The organization ended the sign-in.
    OrgSigninEnded = "org_signin_ended",
    /// The gateway needs a sign-in.
    GatewaySigninRequired = "gateway_signin_required",
    /// The gateway refused access.
    GatewayAccessDenied = "gateway_access_denied",
    /// New terms must be reviewed in a terminal.
    ConsumerTermsReviewInTerminal = "consumer_terms_review_in_terminal",
    /// New terms must be accepted on the web.
    ConsumerTermsAcceptOnWeb = "consumer_terms_accept_on_web",
}

/// A configuration file that stopped an engine from starting.
#[apply(record)]
pub struct InvalidConfigFile {
    /// The file.
    pub path: PathBuf,
    /// Whether it is the user's global configuration.
    pub is_global: bool,
    /// Whether the engine looked for a backup.
    pub backup_searched: bool,
    /// The backup that it found.
    pub backup_path: Option<PathBuf>,
}

/// A tool call that was denied.
#[apply(record)]
pub struct PermissionDenial {
    /// The tool.
    pub tool_name: String,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// Its arguments.
    pub tool_input: JsonObject,
    /// Why auto mode could not check it.
    pub auto_mode_unchecked: Option<String>,
}
