//! How an operation ended, in words that hold none of its content.

use longrein_protocol::{ResultMessage, TaskStatus, ToolResultBlock};

use crate::{Error, Outcome};

/// An error has its `error.type`.
#[derive(Clone)]
pub(super) enum Ending {
    Completed,
    Deferred,
    Interrupted,
    LimitReached(String),
    Failed(String),
}

impl Ending {
    /// A failure that is known by its HTTP status, or else as `kind`.
    pub(super) fn failed(status: Option<u16>, kind: &str) -> Self {
        Self::Failed(status.map_or_else(|| kind.to_owned(), |status| status.to_string()))
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Deferred => "deferred",
            Self::Interrupted => "interrupted",
            Self::LimitReached(_) => "limit_reached",
            Self::Failed(_) => "failed",
        }
    }

    pub(super) fn error_type(&self) -> Option<&str> {
        match self {
            Self::LimitReached(error) | Self::Failed(error) => Some(error),
            _ => None,
        }
    }

    /// The ending of a tool call that had no result when its agent ended like this.
    pub(super) fn of_unfinished_call(&self) -> &Self {
        match self {
            Self::Deferred | Self::Failed(_) => self,
            _ => &Self::Interrupted,
        }
    }
}

impl From<&Outcome> for Ending {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Completed(_) => Self::Completed,
            Outcome::Deferred(..) => Self::Deferred,
            Outcome::Interrupted(_) => Self::Interrupted,
            Outcome::LimitReached(_, result) => Self::LimitReached(reason(result).to_owned()),
            Outcome::Failed(result) => Self::failed(result.api_error_status, reason(result)),
        }
    }
}

fn reason(result: &ResultMessage) -> &str {
    result.terminal_reason.as_ref().map_or(result.subtype.as_str(), |reason| reason.as_str())
}

impl From<&Error> for Ending {
    fn from(error: &Error) -> Self {
        let kind = match error {
            Error::Closed => return Self::Interrupted,
            Error::CallPending(_) => return Self::Deferred,
            Error::Invalid(_) | Error::Unsupported { .. } | Error::Cwd { .. } => "invalid",
            Error::Settings(_) => "settings",
            Error::CliNotFound { .. }
            | Error::CliNotExecutable { .. }
            | Error::CliTooOld { .. }
            | Error::Startup(_) => "startup",
            Error::McpServer { .. } => "mcp_server",
            Error::SessionNotFound(_)
            | Error::SessionBusy(_)
            | Error::Sessions(_)
            | Error::NotStored { .. } => "session_store",
            Error::Connection(_) | Error::ProcessExit { .. } | Error::Decode { .. } => "connection",
            Error::TooLarge { .. } => "too_large",
            Error::Timeout { .. } => "timeout",
            Error::Authentication => "authentication_failed",
            _ => "_OTHER",
        };
        Self::failed(None, kind)
    }
}

impl From<&TaskStatus> for Ending {
    fn from(status: &TaskStatus) -> Self {
        match status {
            TaskStatus::Completed => Self::Completed,
            TaskStatus::Failed => Self::failed(None, "subagent_error"),
            _ => Self::Interrupted,
        }
    }
}

impl From<&ToolResultBlock> for Ending {
    fn from(result: &ToolResultBlock) -> Self {
        match result.is_error {
            Some(true) => Self::failed(None, "tool_error"),
            _ => Self::Completed,
        }
    }
}
