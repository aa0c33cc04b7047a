//! MCP servers of any kind, and what it takes to run one in the host.

mod json_rpc;
mod links;
mod result;
#[cfg(feature = "rmcp")]
mod rmcp;
mod server;
mod tool;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
pub(crate) use links::Servers;
use longrein_protocol::{HostServer, JsonObject, McpServer, RemoteServer, StdioServer};
pub use result::{IntoToolResult, ToolResult};
use serde_json::Value;
pub use server::ToolServer;
pub use tool::{Tool, tool};

#[cfg(feature = "rmcp")]
pub use self::rmcp::RmcpServer;
use crate::{Error, Result};

/// An MCP server of any kind. It converts from [`ToolServer`], [`StdioServer`], [`RemoteServer`] and
/// [`McpServer`], and with the `rmcp` feature from `RmcpServer`.
#[derive(Debug, Clone)]
pub struct AnyMcpServer(Kind);

#[derive(Debug, Clone)]
enum Kind {
    External(Box<McpServer>),
    InProcess(Arc<dyn InProcess>),
}

/// A server that any number of sessions can use at once.
trait InProcess: fmt::Debug + Send + Sync {
    /// Opens one session's link.
    fn link(self: Arc<Self>, unasked: Unasked) -> Box<dyn Link>;

    fn timeout(&self) -> Option<Duration>;

    /// Why it cannot be used.
    fn fault(&self) -> Option<String> {
        None
    }
}

trait Link: Send {
    /// Takes a JSON-RPC message. A request has a response, and anything else has none.
    fn handle(&mut self, message: JsonObject) -> BoxFuture<'static, Option<Value>>;
}

/// Takes a server's notifications and its own requests to the engine.
type Unasked = Box<dyn Fn(JsonObject) + Send + Sync>;

impl AnyMcpServer {
    pub(crate) fn check(&self, name: &str) -> Result<()> {
        let fault = match &self.0 {
            Kind::InProcess(server) => server.fault(),
            Kind::External(server) if matches!(**server, McpServer::Sdk(_)) => {
                Some("pass the in-process server itself".to_owned())
            }
            Kind::External(_) => None,
        };
        fault.map_or(Ok(()), |fault| {
            Err(Error::invalid(format!("the MCP server {name:?} cannot be used: {fault}")))
        })
    }

    pub(crate) fn is_in_process(&self) -> bool {
        matches!(self.0, Kind::InProcess(_))
    }

    pub(crate) fn has_tool_policies(&self) -> bool {
        let Kind::External(server) = &self.0 else { return false };
        matches!(&**server, McpServer::Http(remote) | McpServer::Sse(remote)
            if remote.tools.as_ref().is_some_and(|policies| !policies.is_empty()))
    }

    /// An in-process server is the same only as its own clones.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::External(one), Kind::External(other)) => one == other,
            (Kind::InProcess(one), Kind::InProcess(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    pub(crate) fn config(&self, name: &str) -> McpServer {
        match &self.0 {
            Kind::External(server) => (**server).clone(),
            Kind::InProcess(server) => McpServer::Sdk(HostServer::new(name, server.timeout())),
        }
    }
}

impl From<McpServer> for AnyMcpServer {
    fn from(server: McpServer) -> Self {
        Self(Kind::External(Box::new(server)))
    }
}

impl From<StdioServer> for AnyMcpServer {
    fn from(server: StdioServer) -> Self {
        McpServer::from(server).into()
    }
}

impl From<RemoteServer> for AnyMcpServer {
    fn from(server: RemoteServer) -> Self {
        McpServer::from(server).into()
    }
}
