//! A server on the official TypeScript MCP SDK, over either transport.

#![allow(dead_code, unreachable_pub, reason = "each test binary uses its own part of this")]

use std::process::Stdio;

use longrein::{RemoteServer, StdioServer};
use longrein_testkit::pinned_sdk;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::Scene;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/mcp-server.mjs");

/// Its tool `say` answers with the next argument and `$WORD`.
pub fn stdio_server() -> StdioServer {
    let text = |path: std::path::PathBuf| path.into_os_string().into_string().unwrap();
    let server = StdioServer::new(text(which::which("node").unwrap()));
    server.args([SCRIPT, &text(pinned_sdk().unwrap()), "stdio"]).always_load(true)
}

/// Its tool `say` answers with the request's `x-word` header. It runs until it is dropped.
pub struct HttpServer {
    pub origin: String,
    _process: Child,
}

impl HttpServer {
    pub async fn start(scene: &Scene) -> Self {
        let mut command = Command::from(scene.command(which::which("node").unwrap()));
        command.arg(SCRIPT).arg(pinned_sdk().unwrap()).arg("http");
        let mut process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let port = lines.next_line().await.unwrap().unwrap();
        Self { origin: format!("http://127.0.0.1:{port}"), _process: process }
    }

    pub fn at(&self, path: &str) -> RemoteServer {
        RemoteServer::new(format!("{}{path}", self.origin)).always_load(true)
    }
}

/// The rest of each line that servers have logged which starts with `event`.
pub fn logged(scene: &Scene, event: &str) -> Vec<String> {
    let log = scene.read("mcp.log").unwrap_or_default();
    log.lines().filter_map(|line| Some(line.strip_prefix(event)?.trim().to_owned())).collect()
}
