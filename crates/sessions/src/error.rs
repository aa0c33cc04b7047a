//! What can go wrong.

use std::error::Error as StdError;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{io, iter};

use longrein_protocol::{MessageId, SessionId, TaskId};

/// The result of an operation on sessions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on sessions failed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No such session.
    #[error("there is no session {0}")]
    NotFound(SessionId),
    /// The session has no such subagent.
    #[error("the session has no subagent {0}")]
    SubagentNotFound(TaskId),
    /// The session has no such message.
    #[error("the session has no message {0}")]
    MessageNotFound(MessageId),
    /// A new session was given the id of an existing one.
    #[error("session {0} already exists; resume it, or choose another id")]
    AlreadyExists(SessionId),
    /// Another writer holds the session's lease.
    #[error("session {0} is in use by another run; wait for it to end, or fork the session")]
    Busy(SessionId),
    /// The lease has ended or passed to another writer, so nothing more can be written under it.
    #[error("this run no longer holds the lease on session {0}")]
    LeaseLost(SessionId),
    /// The source and the target of an import each hold messages that the other lacks.
    #[error("the two copies of session {0} have diverged; fork one, and import the fork")]
    Diverged(SessionId),
    /// An argument was refused.
    #[error("invalid {what}: {reason}")]
    Invalid {
        /// The argument.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// A file could not be read or written.
    #[error("cannot use {}: {error}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        error: Arc<io::Error>,
    },
    /// The store did not answer in time.
    #[error("the session store did not answer within {0:?}")]
    Timeout(Duration),
    /// The store failed for a reason of its own.
    #[error("the session store failed: {}", with_causes(&**.0))]
    Store(Arc<dyn StdError + Send + Sync>),
}

impl Error {
    /// Wraps the failure of a store's backend.
    pub fn store(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::Store(error.into().into())
    }

    pub(crate) fn invalid(what: &'static str, reason: impl ToString) -> Self {
        Self::Invalid { what, reason: reason.to_string() }
    }
}

/// Drivers keep the useful part, such as the server's message, in the chain of sources.
fn with_causes(error: &(dyn StdError + 'static)) -> String {
    let chain = iter::successors(Some(error), |error| (*error).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub(crate) trait IoContext<T> {
    /// Names the file in the error.
    fn at(self, path: &Path) -> Result<T>;

    /// Like [`at`](Self::at), but a missing file is `None`.
    fn if_present(self, path: &Path) -> Result<Option<T>>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Io { path: path.into(), error: error.into() })
    }

    fn if_present(self, path: &Path) -> Result<Option<T>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match self {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            other => other.map(Some).at(path),
        }
    }
}
