//! How a turn or a run ended.

use std::fmt;

use longrein_protocol::{ResultMessage, ResultSubtype, TerminalReason, ToolUseBlock};

use crate::{Error, PendingCall, Result};

/// How a turn or a run ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The agent finished.
    Completed(Box<ResultMessage>),
    /// Hooks deferred tool calls: one, or on the embedded engine any number. Keep them, and
    /// [`resume`](crate::resume) with a decision for each in turn.
    Deferred(Vec<PendingCall>, Box<ResultMessage>),
    /// The host stopped it: by an interrupt, a denial that interrupts, or a hook. There is no
    /// result if the prompt had not begun.
    Interrupted(Option<Box<ResultMessage>>),
    /// It ran into a limit.
    LimitReached(Limit, Box<ResultMessage>),
    /// The API or the engine failed.
    Failed(Box<ResultMessage>),
}

/// A limit that ends a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// `max_turns`.
    Turns,
    /// `max_budget_usd`.
    Budget,
    /// The tries at output that fits the schema.
    StructuredOutputRetries,
    /// The plan's five-hour window.
    PlanUsage,
}

impl Outcome {
    /// The engine's result message.
    pub fn result(&self) -> Option<&ResultMessage> {
        match self {
            Self::Completed(result)
            | Self::Deferred(_, result)
            | Self::LimitReached(_, result)
            | Self::Failed(result) => Some(result),
            Self::Interrupted(result) => result.as_deref(),
        }
    }

    /// The first call that waits for a decision.
    pub fn pending_call(&self) -> Option<&PendingCall> {
        self.pending_calls().first()
    }

    /// Every call that waits for a decision, in the model's order.
    pub fn pending_calls(&self) -> &[PendingCall] {
        match self {
            Self::Deferred(calls, _) => calls,
            _ => &[],
        }
    }

    /// Whether the run failed or hit a limit, which a stream reports as an `Err`.
    pub(crate) fn is_error(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::LimitReached(..))
    }

    pub(crate) fn completed(self) -> Result<ResultMessage> {
        match self {
            Self::Completed(result) => Ok(*result),
            other => Err(Error::Incomplete(Box::new(other))),
        }
    }
}

impl From<ResultMessage> for Outcome {
    fn from(result: ResultMessage) -> Self {
        use {ResultSubtype as Subtype, TerminalReason as Reason};

        let result = Box::new(result);
        let limit = match (&result.subtype, &result.terminal_reason) {
            (Subtype::ErrorMaxTurns, _) | (_, Some(Reason::MaxTurns)) => Some(Limit::Turns),
            (Subtype::ErrorMaxBudgetUsd, _) | (_, Some(Reason::BudgetExhausted)) => {
                Some(Limit::Budget)
            }
            (Subtype::ErrorMaxStructuredOutputRetries, _) => Some(Limit::StructuredOutputRetries),
            (_, Some(Reason::FiveHourLineReached)) => Some(Limit::PlanUsage),
            _ => None,
        };
        if let Some(limit) = limit {
            return Self::LimitReached(limit, result);
        }
        let succeeded = !result.is_error && result.subtype == Subtype::Success;
        match (&result.terminal_reason, &result.deferred_tool_use) {
            (
                Some(
                    Reason::AbortedStreaming
                    | Reason::AbortedTools
                    | Reason::HookStopped
                    | Reason::StopHookPrevented,
                ),
                _,
            ) => Self::Interrupted(Some(result)),
            (_, Some(_)) if succeeded => {
                let pending = deferred_calls(&result)
                    .iter()
                    .map(|call| PendingCall::new(&result.session_id, call.clone()));
                Self::Deferred(pending.collect(), result)
            }
            (
                None
                | Some(
                    Reason::Completed
                    | Reason::ConversationEnded
                    | Reason::BackgroundRequested
                    | Reason::Unknown(_),
                ),
                None,
            ) if succeeded => Self::Completed(result),
            _ => Self::Failed(result),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completed(_) => f.write_str("the run completed"),
            Self::Deferred(pending, _) => {
                let tools: Vec<_> = pending.iter().map(|pending| &*pending.call().name).collect();
                write!(f, "the run waits for a decision on {}", tools.join(", "))
            }
            Self::Interrupted(_) => f.write_str("the run was interrupted"),
            Self::LimitReached(_, result) => {
                write!(f, "the run hit a limit: {}", explanation(result))
            }
            Self::Failed(result) => write!(f, "the run failed: {}", explanation(result)),
        }
    }
}

/// The calls that the engine kept pending. Claude Code names only one.
pub(crate) fn deferred_calls(result: &ResultMessage) -> &[ToolUseBlock] {
    result.deferred_tool_uses.as_deref().unwrap_or(result.deferred_tool_use.as_slice())
}

/// The best account that an error result gives of itself.
pub(crate) fn explanation(result: &ResultMessage) -> String {
    match (result.errors.as_deref(), result.text(), &result.terminal_reason) {
        (Some(errors @ [_, ..]), ..) => errors.join("; "),
        (_, "", Some(reason)) => reason.to_string(),
        (_, "", None) => result.subtype.to_string(),
        (_, text, _) => text.to_owned(),
    }
}
