//! What handles can know of a session without asking its task.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use longrein_protocol::{EngineInfo, InitializeRequest, SessionId};
use tokio_util::sync::CancellationToken;

use crate::{AnyMcpServer, Error, Options};

tokio::task_local! {
    /// The session whose end waits for this task.
    static ENDING: Arc<Shared>;
}

#[derive(Debug)]
pub(crate) struct Shared {
    /// Cancelled when the session is to end.
    pub(crate) stop: CancellationToken,
    pub(crate) verbatim_prompts: bool,
    pub(crate) control_timeout: Duration,
    pub(crate) initialize: Box<InitializeRequest>,
    /// The MCP servers that the host supplies. It is held while they are being changed.
    pub(crate) servers: tokio::sync::Mutex<BTreeMap<String, AnyMcpServer>>,
    ended_by: OnceLock<Error>,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    info: Arc<EngineInfo>,
    session_id: Option<SessionId>,
}

impl Shared {
    pub(super) fn new(options: &Options, initialize: InitializeRequest) -> Self {
        Self {
            stop: CancellationToken::new(),
            verbatim_prompts: options.host.verbatim_prompts,
            control_timeout: options.host.control_timeout,
            initialize: Box::new(initialize),
            servers: options.servers.clone().into(),
            ended_by: OnceLock::new(),
            known: Mutex::default(),
        }
    }

    pub(crate) fn info(&self) -> Arc<EngineInfo> {
        Arc::clone(&self.known().info)
    }

    pub(crate) fn update_info(&self, change: impl FnOnce(&mut EngineInfo)) {
        change(Arc::make_mut(&mut self.known().info));
    }

    pub(crate) fn session_id(&self) -> Option<SessionId> {
        self.known().session_id.clone()
    }

    pub(crate) fn set_session_id(&self, id: &SessionId) {
        self.known().session_id = Some(id.clone());
    }

    /// Ends the session. The first cause is the one that is reported.
    pub(super) fn end_with(&self, cause: Error) {
        _ = self.ended_by.set(cause);
        self.stop.cancel();
    }

    /// Runs the user's code that the session's end waits for, which so cannot wait for that end.
    pub(super) fn as_last_work<F: Future>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        ENDING.scope(Arc::clone(self), work)
    }

    /// Whether the caller is that code.
    pub(crate) fn is_in_last_work(self: &Arc<Self>) -> bool {
        ENDING.try_with(|ending| Arc::ptr_eq(ending, self)).unwrap_or(false)
    }

    /// Why nothing more can be asked of the session.
    pub(crate) fn why_ended(&self) -> Error {
        self.ended_by.get().cloned().unwrap_or(Error::Closed)
    }

    /// What went wrong, if the session did not end as it was meant to.
    pub(crate) fn failure(&self) -> Option<Error> {
        self.ended_by.get().filter(|cause| !matches!(cause, Error::CallPending(_))).cloned()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
