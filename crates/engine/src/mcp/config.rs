//! Which servers a session has, and on what terms.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use longrein_api::env;
use longrein_protocol::{McpProvenance, McpServer, SessionConfig, ToolPolicy};
use longrein_settings::load::{self, Loader, Tier};
use serde_json::json;

use crate::error::{Error, Result};
use crate::project::Snapshot;
use crate::wire::record;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// One server, as it is configured.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) config: McpServer,
    pub(super) tier: Tier,
    pub(super) is_enabled: bool,
    /// Why it is never connected to.
    pub(super) refusal: Option<&'static str>,
}

impl Entry {
    pub(super) fn new(name: &str, config: McpServer, tier: Tier) -> Self {
        let refusal = unsupported(&config);
        Self { name: name.to_owned(), config, tier, is_enabled: true, refusal }
    }

    /// A server that the host supplies.
    pub(super) fn from_host(name: &str, config: McpServer, loader: &Loader) -> Self {
        let entry = Self::new(name, config, Tier::Flag);
        entry.forbidden_by(loader).unwrap_or(entry)
    }

    pub(super) fn from_file(server: load::Server) -> Self {
        for variable in &server.unset_variables {
            tracing::warn!(server = server.name, variable, "an MCP server's variable is unset");
        }
        Self {
            is_enabled: !server.is_disabled,
            ..Self::new(&server.name, server.config, server.tier)
        }
    }

    /// The same entry, refused, if the settings do not permit it.
    pub(super) fn forbidden_by(&self, loader: &Loader) -> Option<Self> {
        let refusal = Some("the settings' policy on MCP servers does not permit it");
        let is_permitted = loader.permits_mcp_server(&self.name, &self.config, self.tier);
        (!is_permitted).then(|| Self { refusal, ..self.clone() })
    }

    pub(super) fn origin(&self) -> McpProvenance {
        let source = match self.tier {
            _ if matches!(self.config, McpServer::Sdk(_)) => "sdk",
            Tier::Plugin => "plugin",
            Tier::User => "user",
            Tier::Project => "project",
            Tier::Local => "local",
            Tier::Flag => "dynamic",
            Tier::Managed => "enterprise",
        };
        record!(McpProvenance { name: self.name.clone(), source: source.to_owned() })
    }

    /// How long a call may take, if the server has a limit of its own.
    pub(super) fn timeout(&self) -> Option<Duration> {
        let millis = match &self.config {
            McpServer::Stdio(server) => server.timeout,
            McpServer::Http(server) => server.timeout,
            McpServer::Sdk(server) => server.timeout,
            _ => None,
        };
        millis.map(Duration::from_millis)
    }

    pub(super) fn policy(&self, tool: &str) -> Option<&ToolPolicy> {
        let McpServer::Http(server) = &self.config else { return None };
        server.tools.iter().flatten().find(|policy| policy.name == tool)
    }
}

/// How long a session's servers may take.
pub(super) struct Limits {
    /// For connecting, and for any request but a call.
    pub(super) timeout: Duration,
    pub(super) call_timeout: Duration,
}

/// The servers that a session starts with.
pub(crate) struct Configured {
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) limits: Limits,
    pub(super) project: Weak<Snapshot>,
}

impl Configured {
    /// Blocks on the file system.
    pub(crate) fn load(config: &SessionConfig, project: &Arc<Snapshot>) -> Result<Self> {
        let limits = Limits {
            timeout: env::millis(&config.env, "MCP_TIMEOUT")?.unwrap_or(CONNECT_TIMEOUT),
            call_timeout: env::millis(&config.env, "MCP_TOOL_TIMEOUT")?.unwrap_or(Duration::MAX),
        };
        let mut entries = BTreeMap::new();
        for entry in project.loader.mcp_servers()?.into_iter().map(Entry::from_file) {
            if entry.tier == Tier::Flag {
                check("mcp_config_files", &entry)?;
            }
            entries.insert(entry.name.clone(), entry);
        }
        for (name, server) in &config.mcp_servers {
            let entry = Entry::from_host(name, server.clone(), &project.loader);
            check("mcp_servers", &entry)?;
            if entries.get(name).is_some_and(|other| other.tier == Tier::Managed) {
                return Err(Error::invalid(format!("the MCP server {name:?}: {MANAGED}")));
            }
            entries.insert(name.clone(), entry);
        }
        Ok(Self { entries, limits, project: Arc::downgrade(project) })
    }
}

pub(super) const MANAGED: &str = "an administrator provides a server of this name";

/// A server that was asked for by name must be of a kind that works.
fn check(option: &'static str, entry: &Entry) -> Result<()> {
    let Some(reason) = unsupported(&entry.config) else { return Ok(()) };
    tracing::error!(server = entry.name, reason, "an MCP server is not supported");
    Err(Error::Unsupported { option, reason })
}

fn unsupported(config: &McpServer) -> Option<&'static str> {
    match config {
        McpServer::Stdio(_) | McpServer::Sdk(_) => None,
        McpServer::Http(server) => {
            let fields = json!(server);
            let signs_in = ["oauth", "headersHelper"].iter().any(|key| !fields[key].is_null());
            signs_in.then_some("a server with `oauth` or `headersHelper` needs the CLI engine")
        }
        _ => Some("transports other than stdio and streamable HTTP need the CLI engine"),
    }
}
