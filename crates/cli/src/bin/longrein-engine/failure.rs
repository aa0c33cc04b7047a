//! Why the process ends early, and how its host is told.

use std::io;

use longrein_api::env::is_on;
use longrein_protocol::{
    EngineFrame, Environment, Message, MessageId, ResultMessage, ResultSubtype, SessionId,
    StartupFailureReason,
};

use crate::input::MAX_LINE_MIB;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Start(#[from] longrein_engine::Error),
    #[error("the embedded engine does not support `{0}` in `initialize`: it needs Claude Code")]
    UnsupportedField(String),
    #[error("the flags announce {0}, and the first frame does not bring it")]
    NotDelivered(String),
    #[error("{what} is invalid: {cause}")]
    Invalid { what: &'static str, cause: serde_json::Error },
    #[error("permissions cannot be bypassed as root, unless IS_SANDBOX=1 says that it is safe")]
    BypassAsRoot,
    #[error("a line of input is longer than {MAX_LINE_MIB} MiB")]
    LineTooLong,
    #[error("cannot talk to the host: {0}")]
    Io(#[from] io::Error),
}

impl Failure {
    pub(crate) fn invalid(what: &'static str) -> impl FnOnce(serde_json::Error) -> Self {
        move |cause| Self::Invalid { what, cause }
    }

    /// The result that reports a failed start. Every host expects one for a missing session, and
    /// for other failures only if it has said so.
    pub(crate) fn startup_result(&self, env: &Environment) -> Option<EngineFrame> {
        use longrein_engine::Error::Sessions;
        use longrein_sessions::Error::NotFound;

        let mut result = ResultMessage::default();
        match self {
            Self::Start(Sessions(NotFound(id))) => {
                result.startup_failure_reason = Some(StartupFailureReason::ResumeTargetNotFound);
                result.session_id = id.clone();
            }
            _ if is_on(env, "CLAUDE_CODE_STARTUP_FAILURE_RESULTS") => {
                let is_root = matches!(self, Self::BypassAsRoot);
                result.startup_failure_reason = is_root.then_some(StartupFailureReason::BypassRoot);
                result.session_id = SessionId::random();
            }
            _ => return None,
        }
        (result.subtype, result.is_error) = (ResultSubtype::ErrorDuringExecution, true);
        (result.uuid, result.errors) = (MessageId::random(), Some(vec![self.to_string()]));
        Some(EngineFrame::Message(Message::Result(Box::new(result))))
    }
}
