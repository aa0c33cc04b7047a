//! Everything that can go wrong, sorted by what a program can do about it.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use longrein_protocol::{RequestId, ResultMessage, SessionId, ToolUseId};

use crate::{MINIMUM_CLI_VERSION, Outcome, PendingCall};

const INSTALL: &str = "npm install -g @anthropic-ai/claude-code";

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of a callback: anything that `?` can convert.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a session could not start or go on, or why a run did not complete.
// One failure can end many turns, so each source is shared.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other, or a value cannot be used. Nothing was started.
    #[error("{0}")]
    Invalid(String),

    /// An option, a setting, a control or a hook event does not work on this engine or system.
    #[error("`{option}` is not supported: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// Its name.
        option: String,
        /// Why not.
        reason: String,
    },

    /// A project's files could run programs or widen permissions, or they cannot be read.
    #[error(transparent)]
    Settings(Arc<longrein_settings::Error>),

    /// The working directory is missing or is not a directory.
    #[error("cannot use {path:?} as the working directory: {source}")]
    #[non_exhaustive]
    Cwd {
        /// The directory.
        path: PathBuf,
        /// The cause.
        source: Arc<io::Error>,
    },

    /// Claude Code is not installed where it was looked for.
    #[error(
        "Claude Code was not found ({searched}). Install it with `{INSTALL}`, or set `cli_path`"
    )]
    #[doc(alias = "CLINotFoundError")]
    #[non_exhaustive]
    CliNotFound {
        /// Where it was looked for.
        searched: String,
    },

    /// Claude Code is there, but could not be started.
    #[error("cannot run {path:?}: {source}. Check that it is a program, and that you may run it")]
    #[non_exhaustive]
    CliNotExecutable {
        /// The program.
        path: PathBuf,
        /// The cause.
        source: Arc<io::Error>,
    },

    /// Claude Code is older than [`MINIMUM_CLI_VERSION`].
    #[error(
        "Claude Code is too old ({}): {MINIMUM_CLI_VERSION} or later is needed. Update it with `{INSTALL}`",
        found.as_deref().unwrap_or("it gave no version")
    )]
    #[non_exhaustive]
    CliTooOld {
        /// Its version, if it said.
        found: Option<String>,
    },

    /// The engine refused to start. The result has its `startup_failure_reason`.
    #[error("the engine could not start: {}", crate::outcome::explanation(.0))]
    Startup(Box<ResultMessage>),

    /// An MCP server that the options name could not be connected to.
    #[error("the MCP server {name:?} is not available: {reason}")]
    #[non_exhaustive]
    McpServer {
        /// Its name.
        name: String,
        /// What went wrong.
        reason: String,
    },

    /// The session does not exist.
    #[error("there is no session {:?}. Check its id, and the configuration directory", .0.as_str())]
    SessionNotFound(SessionId),

    /// Another run is writing to the session.
    #[error("session {0} is in use by another run; wait for it to end, or fork the session")]
    SessionBusy(SessionId),

    /// The session's transcript or its store cannot be used.
    #[error(transparent)]
    Sessions(longrein_sessions::Error),

    /// The run ended, but the store does not have all of its transcript. This machine does, and
    /// uploads the rest when it next resumes the session.
    #[error("the transcript is not stored: {cause}")]
    #[non_exhaustive]
    NotStored {
        /// How the turn ended, if a turn was waiting for the store.
        outcome: Option<Box<Outcome>>,
        /// The store's last error.
        cause: longrein_sessions::Error,
    },

    /// The link to the engine broke.
    #[error("the connection to the engine failed: {0}")]
    #[doc(alias = "CLIConnectionError")]
    Connection(#[source] Arc<io::Error>),

    /// Claude Code exited while it was still needed.
    #[error("Claude Code exited early ({status}){}{stderr}", if stderr.is_empty() { "" } else { ": " })]
    #[doc(alias = "ProcessError")]
    #[non_exhaustive]
    ProcessExit {
        /// How it ended.
        status: ExitStatus,
        /// The end of its standard error.
        stderr: String,
    },

    /// A frame that was needed could not be read.
    #[error("cannot decode {what}: {reason}")]
    #[doc(alias = "CLIJSONDecodeError")]
    #[non_exhaustive]
    Decode {
        /// The frame.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },

    /// The engine sent more than the host will hold.
    #[error("{what} passed the limit of {limit} bytes; raise `{option}` to allow more")]
    #[non_exhaustive]
    TooLarge {
        /// What grew too large.
        what: &'static str,
        /// The limit.
        limit: u64,
        /// The option that sets it.
        option: &'static str,
    },

    /// Something took longer than it may.
    #[error("timed out after {limit:?} waiting for {waiting_for}")]
    #[non_exhaustive]
    Timeout {
        /// What it was.
        waiting_for: Wait,
        /// How long it had.
        limit: Duration,
    },

    /// The API keeps refusing the credentials.
    #[error("the API refused the credentials. Check the API key, the token or the sign-in")]
    Authentication,

    /// The engine refused a control request.
    #[error("the engine refused the request: {message}")]
    #[non_exhaustive]
    Refused {
        /// Its reason.
        message: String,
        /// The same, for programs, such as `invalid_mode`.
        code: Option<String>,
    },

    /// A spare could not become the session that was asked for. Start that session cold.
    #[error("the spare could not be claimed: {0}")]
    ClaimRefused(String),

    /// A claim's model or thinking budget was refused, as it would be after a cold start.
    #[error("the claim's `{option}` was not applied: {message}")]
    #[doc(alias = "option_not_applied")]
    #[non_exhaustive]
    OptionNotApplied {
        /// The option.
        option: &'static str,
        /// The engine's reason.
        message: String,
    },

    /// A run or turn ended in any way but completing.
    #[error("{0}")]
    #[doc(alias = "ResultError")]
    Incomplete(Box<Outcome>),

    /// The run completed, but its answer is missing or is not of the requested type.
    #[error("the run gave no usable structured output: {reason}")]
    #[non_exhaustive]
    StructuredOutput {
        /// What is wrong.
        reason: String,
        /// The run's result.
        result: Box<ResultMessage>,
    },

    /// A prompt was not sent, because that would abandon a deferred call.
    #[error("a {} call is waiting for a decision; `resume` with one before the next prompt", .0.call().name)]
    CallPending(Box<PendingCall>),

    /// The call to resume is not waiting: it has been decided already.
    #[error("the call {0} is not pending in its session; it has been decided already")]
    NotPending(ToolUseId),

    /// The call was allowed once, and that run died before it had a result, so it may have taken
    /// effect. It can only be denied now.
    #[error("the call {0} may have run already; resume with a denial, which can tell the model so")]
    CallMayHaveRun(ToolUseId),

    /// No approval with this id is open: it was answered or cancelled.
    #[error("no approval {:?} is waiting; it was answered or cancelled", .0.as_str())]
    NoSuchApproval(RequestId),

    /// There is no turn to steer.
    #[error("no turn is running; use `send` to start one")]
    NoTurn,

    /// The session has ended, or the pool has been closed.
    #[error("the session or its pool is closed")]
    Closed,
}

impl Error {
    pub(crate) fn unsupported(option: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Unsupported { option: option.into(), reason: reason.into() }
    }

    /// How the run ended, if that is the error.
    pub fn outcome(&self) -> Option<&Outcome> {
        match self {
            Self::Incomplete(outcome) => Some(outcome),
            Self::NotStored { outcome, .. } => outcome.as_deref(),
            _ => None,
        }
    }

    /// The result message behind the error, with its `subtype`, `errors`, `result`,
    /// `api_error_status`, `terminal_reason` and `session_id`.
    pub fn result(&self) -> Option<&ResultMessage> {
        match self {
            Self::Startup(result) | Self::StructuredOutput { result, .. } => Some(result),
            _ => self.outcome()?.result(),
        }
    }

    /// Whether the API refused the credentials.
    pub fn is_authentication(&self) -> bool {
        matches!(self, Self::Authentication)
            || self.result().is_some_and(|result| result.api_error_status == Some(401))
    }

    /// Whether something took longer than it may.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout { .. })
    }

    /// A broken link, as a [`Transport`](crate::Transport) reports it.
    pub fn connection(cause: impl Into<BoxError>) -> Self {
        let cause = cause.into().downcast().map_or_else(io::Error::other, |io| *io);
        Self::Connection(Arc::new(cause))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}

impl From<longrein_settings::Error> for Error {
    fn from(error: longrein_settings::Error) -> Self {
        Self::Settings(Arc::new(error))
    }
}

impl From<longrein_sessions::Error> for Error {
    fn from(error: longrein_sessions::Error) -> Self {
        match error {
            longrein_sessions::Error::NotFound(id) => Self::SessionNotFound(id),
            longrein_sessions::Error::Busy(id) => Self::SessionBusy(id),
            error => Self::Sessions(error),
        }
    }
}

/// What the host was waiting for when time ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// The engine to start.
    Startup,
    /// The reply to a control request.
    Control,
    /// Background work to end.
    BackgroundWork,
    /// The session's store.
    Store,
    /// A turn to end.
    Turn,
    /// The whole run to end.
    Run,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Startup => "the engine to start (see `initialize_timeout`)",
            Self::Control => "the reply to a control request (see `control_timeout`)",
            Self::BackgroundWork => "background work to end (see `background_work`)",
            Self::Store => "the session store (see `store_timeout`)",
            Self::Turn => "the turn to end (see `turn_timeout`)",
            Self::Run => "the run to end (see `run_timeout`)",
        })
    }
}
