//! Keeping the model's credentials from the commands and MCP servers that Claude Code starts.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use longrein_process::MODEL_CREDENTIALS;
use longrein_protocol::{Environment, HostFrame, HostRequest, McpServer, SessionConfig};
use tempfile::TempPath;

/// Claude Code runs the script in `CLAUDE_ENV_FILE` before each command. Ours unsets the
/// credentials, and then runs the user's own.
pub(super) fn hide_from_commands(env: &Environment, command: &mut Command) -> io::Result<TempPath> {
    let mut script = tempfile::Builder::new().prefix("longrein-env-").suffix(".sh").tempfile()?;
    writeln!(script, "unset {}", MODEL_CREDENTIALS.join(" "))?;
    if let Some(own) = env.get("CLAUDE_ENV_FILE") {
        let cwd = command.get_current_dir().unwrap_or(Path::new("."));
        command.env("LONGREIN_ENV_FILE", cwd.join(own));
        writeln!(script, r#"if [ -f "$LONGREIN_ENV_FILE" ]; then . "$LONGREIN_ENV_FILE"; fi"#)?;
    }
    command.env("CLAUDE_ENV_FILE", script.path());
    Ok(script.into_temp_path())
}

/// The credentials that a server would inherit.
pub(super) struct Inherited(Vec<&'static str>);

impl Inherited {
    pub(super) fn of(config: &SessionConfig) -> Self {
        let is_hidden =
            |name: &&str| !config.expose_credentials_to_tools && config.env.get(name).is_some();
        Self(MODEL_CREDENTIALS.iter().copied().filter(is_hidden).collect())
    }

    /// Empties them for each server in `frame` that does not set them itself. A server's
    /// configuration has no way to remove a variable.
    pub(super) fn blank(&self, frame: &mut HostFrame) {
        let HostFrame::ControlRequest(request) = frame else { return };
        let servers = match &mut request.request {
            HostRequest::Initialize(hello) => hello.mcp_servers.as_mut(),
            HostRequest::McpSetServers { servers, .. } => Some(servers),
            _ => None,
        };
        for server in servers.into_iter().flat_map(|servers| servers.values_mut()) {
            let McpServer::Stdio(server) = server else { continue };
            for &name in &self.0 {
                server.env.get_or_insert_default().0.entry(name.to_owned()).or_default();
            }
        }
    }
}
