//! The user's code that takes part in a run.

mod approval;
mod deferral;
mod dispatch;
mod hook;
mod hooks;
mod lifecycle;
mod matcher;
mod open;
mod pending;
mod preview;
mod project;
mod question;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

pub use approval::Approval;
pub(crate) use deferral::Replay;
pub(crate) use dispatch::{Dispatcher, Outgoing, call_of, refusal};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub(crate) use hook::Hook;
use longrein_protocol::{
    Decision, DialogRequest, DialogResult, ElicitationRequest, ElicitationResult, ToolUseId,
};
pub use matcher::Matcher;
pub use pending::PendingCall;
pub(crate) use project::{ProjectCheck, reloads};
pub use question::{Answer, AnswerError, Questions};
use tokio_util::sync::CancellationToken;

use crate::BoxError;
use crate::opaque::Opaque;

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
    static CONTEXT: CallContext;
}

impl CallContext {
    /// That of the callback which this task is running. Anywhere else, as in a unit test of the
    /// callback, it is one that is never cancelled.
    pub fn current() -> Self {
        CONTEXT.try_with(Clone::clone).unwrap_or_default()
    }
}

/// An async function from `A` to `R`, cloned for each call.
///
/// Its bounds are spelled out wherever one is taken, since an async closure's argument is not inferred
/// through a trait of ours.
pub(crate) struct Handler<A, R>(Opaque<Erased<A, R>>);

type Erased<A, R> = dyn Fn(A) -> BoxFuture<'static, Result<R, BoxError>> + Send + Sync;

/// The error of a callback that panicked. The panic hook has reported the details.
#[derive(Debug, thiserror::Error)]
#[error("it panicked")]
pub(crate) struct Panicked;

impl<A: Send + 'static, R: 'static> Handler<A, R> {
    pub(crate) fn new<F, Fut>(callback: F) -> Self
    where
        F: FnOnce(A) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        Self(Opaque(Arc::new(move |argument| callback.clone()(argument).boxed())))
    }

    /// None of the user's code runs until this is polled, and a panic in it is an error.
    pub(crate) fn call(
        &self,
        argument: A,
    ) -> impl Future<Output = Result<R, BoxError>> + Send + use<A, R> {
        let callback = self.0.clone();
        let call = AssertUnwindSafe(async move { callback(argument).await });
        call.catch_unwind().map(|returned| returned.unwrap_or_else(|_| Err(Panicked.into())))
    }
}

impl<A, R> Clone for Handler<A, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A, R> std::fmt::Debug for Handler<A, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Callbacks {
    pub(crate) can_use_tool: Option<Handler<Approval, Decision>>,
    pub(crate) on_question: Option<Handler<Questions, Decision>>,
    pub(crate) on_elicitation: Option<Handler<ElicitationRequest, ElicitationResult>>,
    pub(crate) on_user_dialog: Option<Handler<DialogRequest, DialogResult>>,
    pub(crate) dialog_kinds: Vec<String>,
    pub(crate) hooks: Vec<Hook>,
}

impl Callbacks {
    pub(crate) fn answers_approvals(&self) -> bool {
        self.can_use_tool.is_some() || self.on_question.is_some()
    }
}
