//! One run of an agent's loop.

use std::time::{Duration, Instant};

use longrein_protocol::{AssistantError, Message, MessageId, StopReason, TerminalReason, Usage};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

/// What has happened since a prompt.
#[derive(Debug)]
pub(crate) struct Turn {
    pub(crate) cancel: CancellationToken,
    pub(crate) began: Instant,
    /// The prompts that began it.
    pub(crate) prompts: Vec<MessageId>,
    /// The prompts that joined it.
    pub(crate) joined: Vec<MessageId>,
    pub(crate) requests: u32,
    /// The messages that were added on the user's side.
    pub(crate) inputs: u32,
    pub(crate) usage: Usage,
    pub(crate) api_time: Duration,
    pub(crate) first_block_after: Option<Duration>,
    pub(crate) stop_reason: Option<StopReason>,
    /// The last text of the last reply.
    pub(crate) text: String,
    /// The structured answer.
    pub(crate) answer: Option<Value>,
    /// What a command has for the host, which follows `system/init`.
    pub(crate) after_init: Vec<Message>,
    pub(super) gave_up_compacting: bool,
    pub(super) invalid_answers: u32,
    pub(super) was_reminded: bool,
    pub(super) was_silent: bool,
    pub(super) cut_off_replies: u32,
    pub(super) stop_hook_active: bool,
    /// How often hooks have kept the agent working since it last used a tool.
    pub(super) stop_blocks: u32,
}

impl Turn {
    pub(crate) fn new(cancel: CancellationToken) -> Self {
        Self {
            cancel,
            began: Instant::now(),
            prompts: Vec::new(),
            joined: Vec::new(),
            requests: 0,
            inputs: 0,
            usage: Usage::default(),
            api_time: Duration::ZERO,
            first_block_after: None,
            stop_reason: None,
            text: String::new(),
            answer: None,
            after_init: Vec::new(),
            gave_up_compacting: false,
            invalid_answers: 0,
            was_reminded: false,
            was_silent: false,
            cut_off_replies: 0,
            stop_hook_active: false,
            stop_blocks: 0,
        }
    }

    /// The output of `work`, unless the turn is interrupted first.
    pub(crate) async fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, Ending> {
        let interrupted = Ending::Interrupted { during_tools: false };
        self.cancel.run_until_cancelled(work).await.ok_or(interrupted)
    }
}

/// Why the loop stopped.
#[derive(Debug)]
pub(crate) enum Ending {
    Completed,
    /// The model was not asked. This is what to report instead.
    Skipped(String),
    /// The agent has calls that wait for a decision.
    Deferred,
    /// The tool of such a call is gone.
    DeferredToolMissing,
    Interrupted {
        during_tools: bool,
    },
    /// A hook ended the turn.
    Stopped(TerminalReason),
    MaxTurns(u32),
    BudgetSpent,
    NoValidAnswer,
    /// The model gave no usable reply.
    Failed(Failure),
    /// The engine cannot go on, for this reason.
    Broken(String),
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) reason: TerminalReason,
    pub(crate) kind: AssistantError,
    pub(crate) message: String,
    /// The request's own error, if that is what failed.
    pub(crate) cause: Option<longrein_api::Error>,
}

impl Failure {
    pub(crate) fn status(&self) -> Option<u16> {
        self.cause.as_ref()?.status()
    }
}

impl From<longrein_api::Error> for Ending {
    fn from(error: longrein_api::Error) -> Self {
        let reason = match error.is_prompt_too_long() {
            true => TerminalReason::PromptTooLong,
            false => TerminalReason::ApiError,
        };
        // As in Claude Code, only the notices of retries tell an overload from other failures.
        let kind = match error.kind() {
            AssistantError::Overloaded => AssistantError::ServerError,
            kind => kind.clone(),
        };
        Self::Failed(Failure { reason, kind, message: error.to_string(), cause: Some(error) })
    }
}
