//! A deferred tool call, as data that outlives the process.

use std::path::PathBuf;

use longrein_protocol::{PermissionMode, PreviewFormat, SessionId, ToolUseBlock};
use longrein_sessions::SessionInfo;
use serde::{Deserialize, Serialize};

use super::preview::sanitise_call;
use crate::{Error, Options, Questions, Result};

/// A tool call that a hook deferred. Store it, and [`resume`](crate::resume) with a decision.
///
/// Every later release reads what this one serializes. It holds the call's arguments, and decides
/// the resumed session's directory and mode, so keep it where the model and strangers cannot write.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingCall {
    format: Format,
    session_id: SessionId,
    call: ToolUseBlock,
    pub(super) cwd: Option<PathBuf>,
    pub(super) permission_mode: Option<PermissionMode>,
    pub(super) preview_format: Option<PreviewFormat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Format {
    #[serde(rename = "longrein.pending-call.1")]
    V1,
}

impl PendingCall {
    /// A call that [`SessionInfo::deferred`](crate::sessions::SessionInfo::deferred) lists.
    /// A resume takes the session's directory and mode from its transcript.
    pub fn new(session_id: impl Into<SessionId>, call: ToolUseBlock) -> Self {
        Self {
            format: Format::V1,
            session_id: session_id.into(),
            call,
            cwd: None,
            permission_mode: None,
            preview_format: None,
        }
    }

    /// The session that waits for it.
    pub fn session_id(&self) -> &SessionId {
        &self.session_id
    }

    /// The tool and its arguments.
    pub fn call(&self) -> &ToolUseBlock {
        &self.call
    }

    /// The questions, if this is a call of `AskUserQuestion`. Their answer is the decision.
    pub fn questions(&self) -> Option<Questions> {
        let (format, mut input) =
            (self.preview_format.clone().unwrap_or_default(), self.call.input.clone());
        if format == PreviewFormat::Html {
            sanitise_call(&self.call.name, &mut input);
        }
        Questions::of(&self.call.name, &input, format, None)
    }

    /// Whether it was made by [`new`](Self::new), and so knows nothing of its session.
    pub(crate) fn is_bare(&self) -> bool {
        self.cwd.is_none() && self.permission_mode.is_none()
    }

    /// Takes from the stored session what a resume must restore.
    pub(crate) fn recall(&mut self, session: SessionInfo) {
        let waiting = session.deferred.into_iter().find(|waiting| waiting.call.id == self.call.id);
        self.permission_mode = waiting.and_then(|waiting| waiting.permission_mode);
        self.cwd = session.cwd;
    }

    /// `options`, set to carry this call's session on as it was.
    pub(crate) fn restore(&self, mut options: Options) -> Result<Options> {
        let config = &mut *options.config;
        let picks_another = config.continue_conversation
            || config.resume.as_ref().is_some_and(|id| *id != self.session_id);
        // A fork or an unwritten transcript would leave the call to be run again.
        if picks_another
            || config.fork_session
            || config.resume_session_at.is_some()
            || config.persist_session == Some(false)
        {
            return Err(Error::invalid(
                "a deferred call is decided in its own session, so `resume`, `continue_conversation`, \
                 `fork_session`, `resume_session_at` and `persist_session(false)` cannot be set",
            ));
        }
        // The options that began the session are welcome again.
        config.session_id.take_if(|id| *id == self.session_id);
        config.resume = Some(self.session_id.clone());
        config.cwd = config.cwd.take().or_else(|| self.cwd.clone());
        config.permission_mode =
            config.permission_mode.take().or_else(|| self.permission_mode.clone());
        config.question_preview_format =
            config.question_preview_format.take().or_else(|| self.preview_format.clone());
        Ok(options)
    }
}
