//! The engine's requests that have no reply yet: each in a task of its own, with one reply at most.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::{JsonObject, RequestId};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;
use tracing::Instrument;

use super::{CONTEXT, CallContext};

/// How long a cancelled callback may go on cleaning up.
const CLEAN_UP: Duration = Duration::from_secs(5);

/// The payload of a reply, or the text of an error, which the model may see.
pub(super) type Reply = Result<Value, String>;
pub(super) type Work = BoxFuture<'static, Reply>;

#[derive(PartialEq)]
pub(super) enum Subject {
    Approval,
    /// Anything else that a person answers.
    Input,
    /// A PreToolUse hook, with its event.
    ToolGate(JsonObject),
    /// The engine is about to load files that have changed.
    Reload,
    /// A server, and the JSON-RPC id.
    Mcp(String, Value),
    Other,
}

pub(super) struct OpenRequests {
    /// Removing one cancels its callback.
    open: HashMap<RequestId, (Subject, DropGuard)>,
    done: mpsc::UnboundedSender<(RequestId, Reply)>,
    replies: mpsc::UnboundedReceiver<(RequestId, Reply)>,
}

impl Default for OpenRequests {
    fn default() -> Self {
        let (done, replies) = mpsc::unbounded_channel();
        Self { open: HashMap::new(), done, replies }
    }
}

impl OpenRequests {
    pub(super) fn start(
        &mut self,
        id: RequestId,
        subject: Subject,
        context: CallContext,
        work: Work,
    ) {
        let (cancellation, done) = (context.cancellation.clone(), self.done.clone());
        self.open.insert(id.clone(), (subject, cancellation.clone().drop_guard()));
        let work = work.in_current_span();
        tokio::spawn(CONTEXT.scope(context, async move {
            tokio::select! {
                reply = work => drop(done.send((id, reply))),
                () = cancellation.cancelled().then(|()| tokio::time::sleep(CLEAN_UP)) => {}
            }
        }));
    }

    /// The next reply that is still wanted. It is safe to cancel.
    pub(super) async fn next(&mut self) -> (RequestId, Subject, Reply) {
        while let Some((id, reply)) = self.replies.recv().await {
            if let Some((subject, _)) = self.open.remove(&id) {
                return (id, subject, reply);
            }
        }
        std::future::pending().await
    }

    pub(super) fn subject(&self, id: &RequestId) -> Option<&Subject> {
        self.open.get(id).map(|(subject, _)| subject)
    }

    pub(super) fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.open.values().map(|(subject, _)| subject)
    }

    pub(super) fn cancel(&mut self, id: &RequestId) {
        self.open.remove(id);
    }

    pub(super) fn cancel_about(&mut self, cancelled: &Subject) {
        self.open.retain(|_, (subject, _)| subject != cancelled);
    }

    pub(super) fn cancel_all(&mut self) {
        self.open.clear();
    }
}
