//! The call that a task is answering.

use longrein_protocol::ToolUseId;
use tokio_util::sync::CancellationToken;

/// What a running callback or in-process tool can know about its call.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CallContext {
    /// Cancelled when the answer is no longer wanted: after an interrupt, a timeout, or the end of
    /// the session. The callback then has five seconds to clean up before its future is dropped.
    #[doc(alias = "signal")]
    pub cancellation: CancellationToken,
    /// The tool call that it is about.
    pub tool_use_id: Option<ToolUseId>,
}

tokio::task_local! {
    pub(super) static CONTEXT: CallContext;
}

impl CallContext {
    /// That of the callback which this task is running. Anywhere else, as in a unit test of the
    /// callback, it is one that is never cancelled.
    pub fn current() -> Self {
        CONTEXT.try_with(Clone::clone).unwrap_or_default()
    }
}
