//! A project, a scripted model, and workers on them.

use std::process::Stdio;
use std::time::Duration;

use longrein_testkit::{Postgres, Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const TOKEN: &str = "a-token-that-the-test-chose";

pub(crate) fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap()
}

pub(crate) struct Scene {
    pub(crate) api: ScriptedApi,
    pub(crate) files: Sealed,
}

impl Scene {
    pub(crate) async fn new(script: impl IntoIterator<Item = Reply>) -> Self {
        let api = ScriptedApi::start(script).await.unwrap();
        Self { files: Sealed::new(&api).unwrap(), api }
    }

    /// The desk, on local files and the embedded engine.
    pub(crate) fn desk(&self) -> Command {
        self.desk_on(0)
    }

    pub(crate) fn desk_on(&self, port: u16) -> Command {
        let mut desk = Command::from(self.files.command(env!("CARGO_BIN_EXE_longrein-desk")));
        desk.arg(format!("--port={port}"));
        desk
    }

    /// A desk that shares only the project and the database with the others.
    pub(crate) fn desk_sharing(&self, database: &Postgres, name: &str) -> Command {
        let home = self.files.root().join(name);
        std::fs::create_dir(&home).unwrap();
        let mut desk = self.desk();
        desk.env("DESK_DATABASE_URL", database.url())
            .env("CLAUDE_CONFIG_DIR", home.join(".claude"));
        desk.env("HOME", home);
        desk
    }

    pub(crate) fn read(&self, file: &str) -> String {
        self.files.read(file).unwrap_or_default()
    }

    pub(crate) fn model_heard(&self, text: &str) -> bool {
        self.api.last_request().unwrap().mentions(text)
    }
}

pub(crate) fn on_cli(desk: &mut Command) -> &mut Command {
    desk.args(["--engine=cli", "--cli"]).arg(pinned_cli().unwrap())
}

pub(crate) struct Worker {
    pub(crate) process: Child,
    /// What it printed.
    pub(crate) link: String,
    pub(crate) port: u16,
    pub(crate) token: String,
}

impl Worker {
    pub(crate) async fn start(desk: &mut Command) -> Self {
        desk.stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = desk.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = soon(lines.next_line()).await.unwrap().unwrap();
        assert!(!line.contains(TOKEN), "{line}");
        let link = line.split(' ').nth(1).unwrap().to_owned();
        let (port, rest) = link.strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
        let token = rest.strip_prefix("#token=").unwrap_or(TOKEN).to_owned();
        Self { process, port: port.parse().unwrap(), token, link }
    }

    /// Sends SIGKILL.
    pub(crate) async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }

    /// The headers that its own page sends.
    pub(crate) fn headers(&self) -> String {
        let host = format!("127.0.0.1:{}", self.port);
        format!("Host: {host}\r\nOrigin: http://{host}\r\nAuthorization: Bearer {}", self.token)
    }

    /// The status of the response, and all of its text.
    pub(crate) async fn request(&self, line: &str, headers: &str, body: &Value) -> (u16, String) {
        let mut response = String::new();
        soon(self.send(line, headers, body).await.read_to_string(&mut response)).await.unwrap();
        (response.split(' ').nth(1).unwrap().parse().unwrap(), response)
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> (u16, String) {
        self.request(&format!("POST /api/{path}"), &self.headers(), &body).await
    }

    /// Starts a task, and returns its id.
    pub(crate) async fn begin(&self) -> String {
        let (status, response) = self.post("tasks", json!({ "prompt": "Go" })).await;
        assert_eq!(status, 200, "{response}");
        serde_json::from_str(response.lines().last().unwrap()).unwrap()
    }

    /// Returns the status of the response.
    pub(crate) async fn decide(&self, timeline: &Value, verdict: Value) -> u16 {
        let [task, call] = [&timeline["id"], &timeline["pending"]["call"]["id"]];
        let path = format!("tasks/{}/calls/{}", task.as_str().unwrap(), call.as_str().unwrap());
        self.post(&path, verdict).await.0
    }

    pub(crate) async fn approve(&self, timeline: &Value) -> u16 {
        self.decide(timeline, json!({ "verdict": "approve" })).await
    }

    /// The task's timeline, once it has this status.
    pub(crate) async fn once(&self, task: &str, status: &str) -> Value {
        let line = format!("GET /api/events?task={task}");
        let mut lines = BufReader::new(self.send(&line, &self.headers(), &json!({})).await).lines();
        let mut last = Value::Null;
        let reached = tokio::time::timeout(PATIENCE, async {
            while last["status"] != status {
                if lines.next_line().await.unwrap().unwrap() == "event: timeline" {
                    let data = lines.next_line().await.unwrap().unwrap();
                    last = serde_json::from_str(data.strip_prefix("data: ").unwrap()).unwrap();
                }
            }
        });
        assert!(reached.await.is_ok(), "never {status}: {last:#}");
        last
    }

    /// HTTP/1.0 has no chunks, so the body comes as it is.
    async fn send(&self, line: &str, headers: &str, body: &Value) -> TcpStream {
        let body = if line.starts_with("POST") { body.to_string() } else { String::new() };
        let request = format!(
            "{line} HTTP/1.0\r\n{headers}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        stream
    }
}
