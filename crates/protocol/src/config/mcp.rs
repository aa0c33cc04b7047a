//! How an engine reaches MCP servers.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::macros::{apply, keyword, record, union};
use crate::{Secret, setters};

/// How an engine reaches an MCP server.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
#[doc(alias = "McpServerConfig")]
pub enum McpServer {
    /// It starts a program.
    Stdio(StdioServer),
    /// It connects over streamable HTTP.
    Http(RemoteServer),
    /// It connects over the older HTTP with server-sent events.
    Sse(RemoteServer),
    /// It asks the host, where the server runs.
    Sdk(HostServer),
}

/// An MCP server that the engine starts as a program.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct StdioServer {
    /// The program.
    pub command: String,
    /// Its arguments.
    pub args: Option<Secret<Vec<String>>>,
    /// Variables to add to its environment.
    pub env: Option<Secret<BTreeMap<String, String>>>,
    /// How long a call may take, in milliseconds.
    pub timeout: Option<u64>,
    /// Whether its tools are in the prompt from the start.
    pub always_load: Option<bool>,
}

impl StdioServer {
    /// The server that `command` starts.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    /// Adds arguments.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item: Into<String>>) -> Self {
        self.args.get_or_insert_default().0.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable in its environment.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.get_or_insert_default().0.insert(name.into(), value.into());
        self
    }

    /// Limits how long a call may take.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(millis(limit)), ..self }
    }

    setters! {
        /// Puts its tools in the prompt from the start, instead of behind a search.
        always_load(value bool);
    }
}

impl From<StdioServer> for McpServer {
    fn from(server: StdioServer) -> Self {
        Self::Stdio(server)
    }
}

/// An MCP server that the engine reaches over HTTP. It converts into [`McpServer::Http`].
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct RemoteServer {
    /// Its address.
    pub url: Secret<String>,
    /// Headers for every request.
    pub headers: Option<Secret<BTreeMap<String, String>>>,
    /// Permissions for its tools.
    pub tools: Option<Vec<ToolPolicy>>,
    /// How long a call may take, in milliseconds.
    pub timeout: Option<u64>,
    /// Whether its tools are in the prompt from the start.
    pub always_load: Option<bool>,
}

impl RemoteServer {
    /// The server at `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: Secret(url.into()), ..Self::default() }
    }

    /// Sends a header with every request.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.get_or_insert_default().0.insert(name.into(), value.into());
        self
    }

    /// Limits how long a call may take.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(millis(limit)), ..self }
    }

    setters! {
        /// Sets permissions for some of its tools.
        tools(list ToolPolicy);
        /// Puts its tools in the prompt from the start, instead of behind a search.
        always_load(value bool);
    }
}

impl From<RemoteServer> for McpServer {
    fn from(server: RemoteServer) -> Self {
        Self::Http(server)
    }
}

/// An MCP server that runs in the host.
#[apply(record)]
pub struct HostServer {
    /// Its name.
    pub name: String,
    /// How long a call may take, in milliseconds.
    pub timeout: Option<u64>,
}

impl HostServer {
    /// The host's server `name`, whose calls may take `timeout`.
    pub fn new(name: impl Into<String>, timeout: Option<Duration>) -> Self {
        Self { name: name.into(), timeout: timeout.map(millis), ..Self::default() }
    }
}

/// The permission for one tool of an MCP server.
#[apply(record)]
#[doc(alias = "McpServerToolPolicy")]
pub struct ToolPolicy {
    /// The tool's name on that server.
    pub name: String,
    /// What happens to its calls.
    pub permission_policy: Option<ToolPermission>,
    /// The most that the organization permits: `allow`, `ask` or `blocked`.
    pub org_max_permission: Option<String>,
}

impl ToolPolicy {
    /// `permission` for the tool called `name`.
    pub fn new(name: impl Into<String>, permission: ToolPermission) -> Self {
        Self { name: name.into(), permission_policy: Some(permission), ..Self::default() }
    }
}

/// What happens to the calls of an MCP tool.
#[apply(keyword)]
pub enum ToolPermission {
    /// The host is asked.
    AlwaysAsk = "always_ask",
    /// They run.
    AlwaysAllow = "always_allow",
    /// They are denied.
    AlwaysDeny = "always_deny",
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
