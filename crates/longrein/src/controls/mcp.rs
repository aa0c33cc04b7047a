//! The controls of a session's MCP servers.

use std::collections::BTreeMap;

use longrein_protocol::{HostRequest, McpServerStatus, McpSetServersResult, ResourceContents};

use super::decode;
use crate::connection::Command;
use crate::{AnyMcpServer, Controls, Error, Result};

/// # MCP servers
impl Controls {
    /// How each server is doing.
    #[doc(alias = "get_mcp_status")]
    pub async fn mcp_server_status(&self) -> Result<Vec<McpServerStatus>> {
        self.field(HostRequest::McpStatus, "mcpServers").await
    }

    /// Connects to a server again.
    pub async fn reconnect_mcp_server(&self, server: impl Into<String>) -> Result<()> {
        let server_name = server.into();
        let servers = self.shared.servers.lock().await;
        if !servers.get(&server_name).is_some_and(AnyMcpServer::is_in_process) {
            drop(servers);
            return self.order(HostRequest::McpReconnect { server_name }).await;
        }
        // Claude Code refuses that request for an in-process server.
        let mut others = servers.clone();
        others.remove(&server_name);
        self.send_servers(others).await?;
        let failure = self.send_servers(servers.clone()).await?.errors.remove(&server_name);
        failure.map_or(Ok(()), |message| Err(Error::Refused { message, code: None }))
    }

    /// Switches a server on or off.
    pub async fn toggle_mcp_server(&self, server: impl Into<String>, enabled: bool) -> Result<()> {
        self.order(HostRequest::McpToggle { server_name: server.into(), enabled }).await
    }

    /// Reads one of a server's `ui://` resources, which are the only ones that Claude Code hands out.
    pub async fn read_mcp_resource(
        &self,
        server: impl Into<String>,
        uri: impl Into<String>,
    ) -> Result<Vec<ResourceContents>> {
        let request = HostRequest::McpReadResource { server_name: server.into(), uri: uri.into() };
        self.field(request, "contents").await
    }

    /// Replaces the servers that the host supplies, in-process ones included. Those from settings
    /// files stay.
    ///
    /// A server keeps its connection if its configuration is unchanged or, in-process, if it is a
    /// clone of the same [`AnyMcpServer`].
    pub async fn set_mcp_servers(
        &self,
        servers: BTreeMap<String, AnyMcpServer>,
    ) -> Result<McpSetServersResult> {
        servers.iter().try_for_each(|(name, server)| server.check(name))?;
        let mut current = self.shared.servers.lock().await;
        let stays = |name: &str, old| servers.get(name).is_some_and(|new| new.is_same(old));
        if !current.iter().all(|(name, old)| stays(name, old)) {
            // Claude Code removes only a server that such a request has named before, and keeps an
            // in-process one until its name has been left out.
            let mut interim = current.clone();
            interim.retain(|name, old| {
                let is_replaced = servers.get(name).is_some_and(|new| !new.is_same(old));
                !(is_replaced && old.is_in_process())
            });
            self.send_servers(interim).await?;
        }
        current.clone_from(&servers);
        self.send_servers(servers).await
    }

    async fn send_servers(
        &self,
        servers: BTreeMap<String, AnyMcpServer>,
    ) -> Result<McpSetServersResult> {
        decode(self.ask(|done| Command::SetMcpServers(servers, done)).await?)
    }
}
