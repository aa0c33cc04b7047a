//! Waiting for the external MCP servers that the options name. An engine would go on without them.

use std::time::Duration;

use longrein_protocol::{McpConnection, McpServer};
use tokio::time::Instant;

use crate::{Controls, Error, Options, Result};

/// No message says that a server has connected, so the engine is asked this often.
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct RequiredServers {
    names: Vec<String>,
    has_files: bool,
    deadline: Option<Instant>,
}

impl RequiredServers {
    pub(crate) fn of(options: &Options) -> Self {
        let config = &options.config;
        let external = config.mcp_servers.iter().filter(|(_, s)| !matches!(s, McpServer::Sdk(_)));
        Self {
            names: external.map(|(name, _)| name.clone()).collect(),
            has_files: !config.mcp_config_files.is_empty(),
            deadline: Instant::now().checked_add(options.host.initialize_timeout),
        }
    }

    pub(crate) async fn connected(&self, controls: &Controls) -> Result<()> {
        if self.names.is_empty() && !self.has_files {
            return Ok(());
        }
        while let Some(name) = self.pending(controls).await? {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(unavailable(&name, "it did not connect within `initialize_timeout`"));
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// A server that is still connecting. It fails if any has failed.
    async fn pending(&self, controls: &Controls) -> Result<Option<String>> {
        let all = controls.mcp_server_status().await?;
        if let Some(name) = self.names.iter().find(|&name| all.iter().all(|s| s.name != *name)) {
            return Err(unavailable(name, "the engine left it out; settings may not permit it"));
        }
        let mut pending = None;
        // That is the source of whatever comes from `mcp_server` or `mcp_config_files`.
        for server in all.into_iter().filter(|server| server.source.as_deref() == Some("dynamic")) {
            match server.status {
                McpConnection::Connected | McpConnection::Disabled => {}
                McpConnection::Pending => pending = Some(server.name),
                status => {
                    let reason = server.error.unwrap_or_else(|| format!("its status is {status}"));
                    return Err(unavailable(&server.name, &reason));
                }
            }
        }
        Ok(pending)
    }
}

fn unavailable(name: &str, reason: &str) -> Error {
    Error::McpServer { name: name.to_owned(), reason: reason.to_owned() }
}
