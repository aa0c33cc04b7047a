//! The engine's end of a session: frames for the host, and requests that wait for its answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};

use longrein_protocol::{
    ControlCancel, ControlReply, ControlRequest, EngineFrame, EngineRequest, Message, ReplyKind,
    RequestId, SystemMessage,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Notify, mpsc, oneshot};

use crate::wire::record;

/// How many unread frames make [`Host::caught_up`] wait.
const BACKLOG: usize = 256;

type Answer = Result<Value, NoAnswer>;

/// Why a request to the host has no payload.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoAnswer {
    #[error("{0}")]
    Refused(String),
    #[error("the host has stopped answering")]
    Closed,
}

/// Sending never waits, so frames keep the order of the changes that they report. Whatever makes
/// frames without limit awaits [`caught_up`](Self::caught_up) between them.
pub(crate) struct Host {
    /// `None` marks the end.
    frames: mpsc::UnboundedSender<Option<EngineFrame>>,
    backlog: Arc<Backlog>,
    /// `None` once the input has ended.
    open: Mutex<Option<HashMap<RequestId, oneshot::Sender<Answer>>>>,
    requests: AtomicU64,
}

#[derive(Default)]
struct Backlog {
    unread: AtomicUsize,
    shrunk: Notify,
}

impl Host {
    pub(crate) fn new() -> (Self, Frames) {
        let (frames, receiver) = mpsc::unbounded_channel();
        let backlog = Arc::<Backlog>::default();
        let reader = Frames { receiver, backlog: Arc::clone(&backlog), ended: false };
        let open = Mutex::new(Some(HashMap::new()));
        (Self { frames, backlog, open, requests: AtomicU64::new(0) }, reader)
    }

    pub(crate) fn send(&self, frame: EngineFrame) {
        self.backlog.unread.fetch_add(1, Ordering::SeqCst);
        _ = self.frames.send(Some(frame));
    }

    pub(crate) fn message(&self, message: Message) {
        self.send(EngineFrame::Message(message));
    }

    pub(crate) fn system(&self, message: SystemMessage) {
        self.message(Message::System(message));
    }

    /// Waits while the host is far behind.
    pub(crate) async fn caught_up(&self) {
        let is_behind = || self.backlog.unread.load(Ordering::SeqCst) >= BACKLOG;
        while is_behind() {
            let shrunk = self.backlog.shrunk.notified();
            if is_behind() {
                tokio::select! {
                    () = shrunk => {}
                    () = self.frames.closed() => return,
                }
            }
        }
    }

    /// Asks, and waits for the answer. Dropping the future withdraws the request.
    pub(crate) async fn ask(&self, request: EngineRequest) -> Answer {
        // MCP has its own way to cancel.
        let withdraws = !matches!(request, EngineRequest::McpMessage(_));
        let (id, (answer, answered)) = (self.next_id(), oneshot::channel());
        self.open.lock().as_mut().ok_or(NoAnswer::Closed)?.insert(id.clone(), answer);
        let _open = OpenRequest { host: self, id: id.clone(), withdraws };
        self.send(EngineFrame::ControlRequest(Box::new(ControlRequest::new(id, request))));
        answered.await.unwrap_or(Err(NoAnswer::Closed))
    }

    /// Sends a request whose answer is of no interest.
    pub(crate) fn tell(&self, request: EngineRequest) {
        let request = ControlRequest::new(self.next_id(), request);
        self.send(EngineFrame::ControlRequest(Box::new(request)));
    }

    pub(crate) fn on_reply(&self, reply: ControlReply) {
        if let Some(waiting) = self.take(&reply.request_id) {
            _ = waiting.send(match reply.subtype {
                ReplyKind::Success => Ok(reply.response.unwrap_or_default()),
                _ => Err(NoAnswer::Refused(reply.error.unwrap_or_default())),
            });
        }
    }

    /// Fails every open request, and every later one.
    pub(crate) fn on_end_of_input(&self) {
        *self.open.lock() = None;
    }

    /// Ends the host's stream.
    pub(crate) fn hang_up(&self) {
        _ = self.frames.send(None);
    }

    fn take(&self, id: &RequestId) -> Option<oneshot::Sender<Answer>> {
        self.open.lock().as_mut()?.remove(id)
    }

    fn next_id(&self) -> RequestId {
        format!("engine-{}", self.requests.fetch_add(1, Ordering::Relaxed)).into()
    }
}

struct OpenRequest<'a> {
    host: &'a Host,
    id: RequestId,
    withdraws: bool,
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if self.host.take(&self.id).is_some() && self.withdraws {
            let cancel = record!(ControlCancel { request_id: self.id.clone() });
            self.host.send(EngineFrame::ControlCancelRequest(cancel));
        }
    }
}

/// What the host reads.
pub(crate) struct Frames {
    receiver: mpsc::UnboundedReceiver<Option<EngineFrame>>,
    backlog: Arc<Backlog>,
    ended: bool,
}

impl Frames {
    pub(crate) fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<EngineFrame>> {
        if self.ended {
            return Poll::Ready(None);
        }
        let frame = ready!(self.receiver.poll_recv(cx)).flatten();
        self.ended = frame.is_none();
        // Waking at the half, and not at the limit, lets the engine work in long runs.
        if !self.ended && self.backlog.unread.fetch_sub(1, Ordering::SeqCst) == BACKLOG / 2 {
            self.backlog.shrunk.notify_waiters();
        }
        Poll::Ready(frame)
    }
}
