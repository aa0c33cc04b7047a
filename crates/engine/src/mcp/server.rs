//! One server, from its handshake to its end. To connect again, it is replaced.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use longrein_protocol::{McpConnection, McpServer, McpServerInfo, McpServerStatus};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::config::Entry;
use super::external::{self, Listener};
use super::in_process::InProcess;
use super::tool::McpTool;
use super::{Connection, Failure, Opened, abridged};
use crate::agent::Scope;
use crate::tool::Tool;
use crate::wire::record;

/// A list with more pages than this is taken to be looping.
const MAX_PAGES: usize = 1000;

pub(super) struct Server {
    pub(super) entry: Entry,
    state: Mutex<State>,
    /// How often the server has said that its tools changed.
    changes: Arc<AtomicU64>,
    /// How many of those changes the state reflects. It is held during a refresh.
    refreshed: tokio::sync::Mutex<Option<u64>>,
    closed: CancellationToken,
}

#[derive(Clone)]
enum State {
    Pending,
    Disabled,
    Failed(Failure),
    Connected(Arc<Link>, Arc<[Arc<McpTool>]>),
}

/// A connection whose handshake is over.
pub(super) struct Link {
    connection: Arc<dyn Connection>,
    greeting: Value,
    closed: CancellationToken,
    timeout: Duration,
    pub(super) call_timeout: Duration,
}

impl Server {
    pub(super) fn new(entry: Entry) -> Arc<Self> {
        let state = match entry.refusal {
            _ if !entry.is_enabled => State::Disabled,
            Some(reason) => failed(&entry, reason.into()),
            None => State::Pending,
        };
        let (changes, refreshed, closed) = Default::default();
        Arc::new(Self { entry, state: Mutex::new(state), changes, refreshed, closed })
    }

    pub(super) fn close(&self) {
        self.closed.cancel();
    }

    pub(super) fn on_tools_changed(&self) {
        self.changes.fetch_add(1, Ordering::Relaxed);
    }

    /// Connects if it has yet to, and lists the tools if they have changed. It is safe to cancel.
    pub(super) async fn refresh(&self, main: &Arc<Scope>) {
        let mut refreshed = self.refreshed.lock().await;
        let changes = Some(self.changes.load(Ordering::Relaxed));
        let state = match self.state() {
            // Boxed, so that a session with no servers does not carry their size.
            State::Pending => Box::pin(self.connect(main)).await,
            State::Connected(link, known) if *refreshed != changes => {
                let tools = Box::pin(self.list_tools(&link)).await.inspect_err(|error| {
                    tracing::warn!(server = self.entry.name, error, "its former tools stay");
                });
                Ok(State::Connected(link, tools.unwrap_or(known)))
            }
            _ => return,
        };
        *self.state.lock() = state.unwrap_or_else(|failure| failed(&self.entry, failure));
        *refreshed = changes;
    }

    async fn connect(&self, main: &Arc<Scope>) -> Result<State, Failure> {
        let limits = &main.session.mcp.limits;
        let closed = self.closed.child_token();
        let unless_connected = closed.clone().drop_guard();
        let opened = within(limits.timeout, &closed, self.open(main, &closed)).await;
        let (connection, greeting) = opened??;
        let call_timeout = self.entry.timeout().unwrap_or(limits.call_timeout);
        let link =
            Arc::new(Link { connection, greeting, closed, timeout: limits.timeout, call_timeout });
        let tools = self.list_tools(&link).await?;
        unless_connected.disarm();
        Ok(State::Connected(link, tools))
    }

    async fn open(&self, main: &Arc<Scope>, closed: &CancellationToken) -> Opened {
        let name = &self.entry.name;
        let listener = || Listener::new(name, main, &self.changes, closed);
        match &self.entry.config {
            McpServer::Stdio(program) => external::over_stdio(program, main, listener()).await,
            McpServer::Http(remote) => external::over_http(remote, main, listener()).await,
            _ => InProcess::new(name, &main.session.host).open().await,
        }
    }

    async fn list_tools(&self, link: &Arc<Link>) -> Result<Arc<[Arc<McpTool>]>, String> {
        Ok(McpTool::all(&self.entry, link, &link.list("tools").await?))
    }

    fn state(&self) -> State {
        let mut state = self.state.lock();
        if let State::Connected(link, _) = &*state
            && let Some(reason) = link.connection.failure()
        {
            link.closed.cancel();
            *state = failed(&self.entry, reason.into());
        }
        state.clone()
    }

    /// Its connection, or why it has none.
    pub(super) fn link(&self) -> Result<Arc<Link>, String> {
        let name = &self.entry.name;
        match self.state() {
            State::Connected(link, _) => Ok(link),
            State::Pending => Err(format!("the MCP server {name:?} is still connecting")),
            State::Disabled => Err(format!("the MCP server {name:?} is switched off")),
            State::Failed(failure) => Err(format!("the MCP server {name:?} failed: {failure}")),
        }
    }

    pub(super) fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let State::Connected(_, tools) = self.state() else { return Vec::new() };
        tools.iter().map(|tool| Arc::clone(tool) as Arc<dyn Tool>).collect()
    }

    pub(super) fn instructions(&self) -> Option<String> {
        let link = self.link().ok()?;
        link.greeting["instructions"].as_str().filter(|text| !text.is_empty()).map(abridged)
    }

    pub(super) fn status(&self) -> McpServerStatus {
        let source = Some(self.entry.origin().source);
        let config = Some(self.entry.config.clone());
        let name = self.entry.name.clone();
        let mut status = record!(McpServerStatus { name, config, scope: source.clone(), source });
        status.status = match self.state() {
            State::Pending => McpConnection::Pending,
            State::Disabled => McpConnection::Disabled,
            State::Failed(failure) => {
                status.error = Some(failure.to_string());
                match failure {
                    Failure::NeedsAuth => McpConnection::NeedsAuth,
                    Failure::Broken(_) => McpConnection::Failed,
                }
            }
            State::Connected(link, tools) => {
                let info = &link.greeting["serverInfo"];
                let text = |field| info[field].as_str().unwrap_or_default().to_owned();
                status.server_info =
                    Some(record!(McpServerInfo { name: text("name"), version: text("version") }));
                status.tools = Some(tools.iter().map(|tool| tool.info.clone()).collect());
                McpConnection::Connected
            }
        };
        status
    }
}

impl Link {
    /// Whether the server offers `tools`, say, or `resources`.
    pub(super) fn has(&self, capability: &str) -> bool {
        !self.greeting["capabilities"][capability].is_null()
    }

    pub(super) async fn request(
        &self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> Result<Value, String> {
        within(limit, &self.closed, self.connection.request(method, params)).await?
    }

    /// Every page of its `tools` or its `resources`.
    pub(super) async fn list(&self, kind: &str) -> Result<Vec<Value>, String> {
        let (method, mut all, mut params) = (format!("{kind}/list"), Vec::new(), json!({}));
        if !self.has(kind) {
            return Ok(all);
        }
        for _ in 0..MAX_PAGES {
            let mut page = self.request(&method, params, self.timeout).await?;
            let items = page.get_mut(kind).and_then(Value::as_array_mut);
            all.append(items.ok_or_else(|| format!("its answer to {method} has no {kind}"))?);
            // A cursor is opaque, so even an empty one leads on.
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(all) };
            params = json!({ "cursor": cursor });
        }
        Err(format!("its list of {kind} has over {MAX_PAGES} pages"))
    }

    /// The `contents` of a resource.
    pub(super) async fn read(&self, uri: &str) -> Result<Vec<Value>, String> {
        let mut result =
            self.request("resources/read", json!({ "uri": uri }), self.timeout).await?;
        let contents = result.get_mut("contents").and_then(Value::as_array_mut);
        contents.map(std::mem::take).ok_or_else(|| "the server's answer has no contents".to_owned())
    }
}

async fn within<T>(
    limit: Duration,
    closed: &CancellationToken,
    work: impl Future<Output = T>,
) -> Result<T, String> {
    match closed.run_until_cancelled(tokio::time::timeout(limit, work)).await {
        Some(Ok(done)) => Ok(done),
        Some(Err(_)) => Err(format!("the server timed out after {limit:?}")),
        None => Err("the server was disconnected".to_owned()),
    }
}

fn failed(entry: &Entry, failure: Failure) -> State {
    tracing::warn!(server = entry.name, %failure, "an MCP server failed");
    State::Failed(failure)
}
