//! The handle that a test holds.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::net::TcpSocket;
use tokio::task::AbortHandle;

use crate::script::Scripts;
use crate::server::{self, State};
use crate::{Reply, Request};

/// Room for thousands of sessions that connect at once.
const BACKLOG: u32 = 4096;

/// A Messages API on 127.0.0.1 that follows a script. It stops when dropped.
///
/// The number of assistant turns in a request picks the reply: none the first, one the second.
/// So one server can answer many sessions at once, and a resumed session goes on where it stopped.
///
/// Past the end of the script, a tool result is answered with `done: ` and its text, and anything
/// else with `ok`.
#[derive(Debug)]
pub struct ScriptedApi {
    pub(crate) address: SocketAddr,
    state: Arc<State>,
    server: AbortHandle,
}

impl ScriptedApi {
    /// Starts serving `replies` on a free port.
    ///
    /// The server is a task of the current tokio runtime, and cannot answer while that is blocked.
    pub async fn start(replies: impl IntoIterator<Item = Reply>) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(BACKLOG)?;
        let address = listener.local_addr()?;
        let state = Arc::new(State::new(Scripts::new(replies)));
        let server = tokio::spawn(server::serve(listener, Arc::clone(&state))).abort_handle();
        Ok(Self { address, state, server })
    }

    /// Adds a script for prompts that hold `marker`, such as a second prompt or a subagent's.
    ///
    /// The newest user text that holds any marker picks the script, and the assistant turns
    /// after it pick the reply. Tool results are not searched. If that text holds several markers,
    /// the longest wins. Adding a marker again replaces its script.
    pub fn on(&self, marker: impl Into<String>, replies: impl IntoIterator<Item = Reply>) {
        self.state.scripts.add(marker.into(), replies);
    }

    /// Makes the server cheap enough for load tests: it only counts the turns of each request.
    ///
    /// It then checks no rule and sees no marker, and keeps of a body only `model` and `stream`.
    #[must_use]
    pub fn skimming(self) -> Self {
        self.state.skims.store(true, Ordering::Relaxed);
        self
    }

    /// The value for `ANTHROPIC_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every request for a message so far, in order, including those that were rejected or failed.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.borrow().clone()
    }

    /// The newest of [`requests`](Self::requests).
    pub fn last_request(&self) -> Option<Request> {
        self.state.requests.borrow().last().cloned()
    }

    /// Waits until there are at least `count` [`requests`](Self::requests).
    pub async fn wait_for_requests(&self, count: usize) {
        let mut requests = self.state.requests.subscribe();
        // This fails only without a sender, and `self` holds that.
        let _ = requests.wait_for(|requests| requests.len() >= count).await;
    }

    /// The error message of each request that broke a rule of the real API, in order.
    ///
    /// Engines recover from some rejections without a word, so assert that this is empty.
    pub fn rejections(&self) -> Vec<String> {
        let requests = self.state.requests.borrow();
        requests.iter().filter_map(Request::rejection).map(str::to_owned).collect()
    }
}

impl Drop for ScriptedApi {
    fn drop(&mut self) {
        self.server.abort();
    }
}
