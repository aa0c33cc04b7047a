//! A session's MCP servers, however each is reached.

mod in_process;
mod tool;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use longrein_protocol::{
    McpConnection, McpProvenance, McpServer, McpServerInfo, McpServerStatus, SessionConfig,
};
use serde_json::{Value, json};

pub(crate) use self::in_process::InProcess;
use self::tool::McpTool;
use crate::host::Host;
use crate::sync::Lock;
use crate::tool::Tool;
use crate::wire::record;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A server whose list has more pages than this is taken to be looping.
const MAX_PAGES: usize = 100;

/// The way to one MCP server. Errors are sentences for the model or the user.
pub(crate) trait Connection: Send + Sync {
    /// Connects and shakes hands. Gives the result of `initialize`.
    fn open(&self) -> BoxFuture<'_, Result<Value, String>>;

    /// Gives the `result` of a JSON-RPC request. Dropping the future cancels the request.
    fn request<'a>(
        &'a self,
        method: &'a str,
        params: Value,
    ) -> BoxFuture<'a, Result<Value, String>>;
}

pub(crate) struct Server {
    /// Its name, and where it was configured.
    origin: McpProvenance,
    connection: Box<dyn Connection>,
    /// How long a call may take.
    timeout: Option<Duration>,
}

struct Slot {
    server: Arc<Server>,
    status: McpServerStatus,
    tools: Vec<Arc<dyn Tool>>,
    /// Whether it has yet to be connected, or its tools to be listed again.
    is_stale: bool,
}

/// In the order of their names, so that the tools of a request keep theirs.
pub(crate) struct Servers(Lock<BTreeMap<String, Slot>>);

impl Servers {
    pub(crate) fn new(config: &SessionConfig, host: &Arc<Host>) -> Self {
        let servers = Self(Lock::default());
        for (name, server) in &config.mcp_servers {
            if let McpServer::Sdk(server) = server {
                let timeout = server.timeout.map(Duration::from_millis);
                servers.add(name, InProcess::SOURCE, timeout, InProcess::new(name, host));
            }
        }
        servers
    }

    /// Adds a server, unless its name is taken. The next [`refresh`](Self::refresh) connects to it.
    pub(crate) fn add(
        &self,
        name: &str,
        source: &str,
        timeout: Option<Duration>,
        connection: impl Connection + 'static,
    ) {
        let origin = record!(McpProvenance { name: name.to_owned(), source: source.to_owned() });
        self.0.lock().entry(name.to_owned()).or_insert_with(|| Slot {
            server: Arc::new(Server { origin, connection: Box::new(connection), timeout }),
            status: record!(McpServerStatus {
                name: name.to_owned(),
                source: Some(source.to_owned())
            }),
            tools: Vec::new(),
            is_stale: true,
        });
    }

    /// Notes that a server's list of tools has changed.
    pub(crate) fn mark_stale(&self, name: &str) {
        self.0.lock().get_mut(name).into_iter().for_each(|slot| slot.is_stale = true);
    }

    /// Connects to the servers that are new, and lists the tools that have changed.
    pub(crate) async fn refresh(&self) {
        let stale =
            |slot: &Slot| slot.is_stale.then(|| (Arc::clone(&slot.server), slot.status.clone()));
        let stale: Vec<_> = self.0.lock().values().filter_map(stale).collect();
        join_all(stale.into_iter().map(|(server, status)| self.load(server, status))).await;
    }

    async fn load(&self, server: Arc<Server>, mut status: McpServerStatus) {
        let late = |_| Err(format!("it did not answer within {CONNECT_TIMEOUT:?}"));
        let tools = tokio::time::timeout(CONNECT_TIMEOUT, discover(&server, &mut status)).await;
        let tools = tools.unwrap_or_else(late).unwrap_or_else(|error| {
            tracing::warn!(server = status.name, error, "an MCP server failed");
            (status.status, status.error) = (McpConnection::Failed, Some(error));
            Vec::new()
        });
        status.tools = Some(tools.iter().map(|tool| tool.info.clone()).collect());
        let tools = tools.into_iter().map(|tool| Arc::new(tool) as Arc<dyn Tool>).collect();
        if let Some(slot) = self.0.lock().get_mut(&server.origin.name)
            && Arc::ptr_eq(&slot.server, &server)
        {
            (slot.status, slot.tools, slot.is_stale) = (status, tools, false);
        }
    }

    pub(crate) fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.0.lock().values().flat_map(|slot| slot.tools.iter().cloned()).collect()
    }

    pub(crate) fn statuses(&self) -> Vec<McpServerStatus> {
        self.0.lock().values().map(|slot| slot.status.clone()).collect()
    }
}

async fn discover(
    server: &Arc<Server>,
    status: &mut McpServerStatus,
) -> Result<Vec<McpTool>, String> {
    if status.status != McpConnection::Connected {
        let greeting = server.connection.open().await?;
        let text = |field| greeting["serverInfo"][field].as_str().unwrap_or_default().to_owned();
        status.server_info =
            Some(record!(McpServerInfo { name: text("name"), version: text("version") }));
        (status.status, status.error) = (McpConnection::Connected, None);
        if greeting["capabilities"]["tools"].is_null() {
            return Ok(Vec::new());
        }
    }
    let (mut tools, mut params) = (Vec::new(), json!({}));
    for _ in 0..MAX_PAGES {
        let page = server.connection.request("tools/list", params).await?;
        let listed = page["tools"].as_array().into_iter().flatten();
        tools.extend(listed.filter_map(|tool| McpTool::new(server, tool)));
        let Some(cursor) = page["nextCursor"].as_str() else { return Ok(tools) };
        params = json!({ "cursor": cursor });
    }
    Err(format!("its list of tools has over {MAX_PAGES} pages"))
}
