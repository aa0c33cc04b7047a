//! A host that drives either engine with JSON frames.

use std::process::Stdio;
use std::time::Duration;

use futures_util::StreamExt;
use longrein_engine::{Link, Resources, start};
use longrein_protocol::{Approver, MessageId, SessionConfig};
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Engine {
    Cli,
    Embedded,
}

pub(crate) struct Scene {
    pub(crate) api: ScriptedApi,
    pub(crate) sealed: Sealed,
}

impl Scene {
    pub(crate) async fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let api = ScriptedApi::start(replies).await.unwrap();
        Self { sealed: Sealed::new(&api).unwrap(), api }
    }

    pub(crate) fn config(&self, resume: Option<&str>) -> SessionConfig {
        let mut config = SessionConfig::default();
        (config.cwd, config.env.cleared) = (Some(self.sealed.cwd().into()), true);
        (config.approver, config.resume) = (Some(Approver::Host), resume.map(Into::into));
        self.sealed.env().into_iter().for_each(|(name, value)| config.env.set(name, value));
        config
    }

    pub(crate) async fn start(&self, engine: Engine, resume: Option<&str>) -> Host {
        if engine == Engine::Embedded {
            return Host::embedded(self.config(resume), Resources::default()).await;
        }
        let mut command = Command::from(self.sealed.command(pinned_cli().unwrap()));
        command.args(["--output-format=stream-json", "--input-format=stream-json", "--verbose"]);
        command.args(["--permission-prompt-tool=stdio", "--permission-mode=default"]);
        command.args(resume.map(|id| format!("--resume={id}")));
        command.env("CLAUDE_CODE_SDK_READS_SESSION_STATE", "1");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn();
        let mut child = child.unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Host::greet(Peer::Cli(Box::new((child, lines)))).await
    }
}

enum Peer {
    Cli(Box<(Child, Lines<BufReader<ChildStdout>>)>),
    Embedded(Link),
}

/// It approves every call, and has a PreToolUse hook.
pub(crate) struct Host {
    peer: Peer,
    pub(crate) frames: Vec<Value>,
    /// The hook defers the commands that hold this.
    pub(crate) defers: Option<&'static str>,
}

impl Host {
    pub(crate) async fn embedded(config: SessionConfig, resources: Resources) -> Self {
        Self::greet(Peer::Embedded(start(config, resources).await.unwrap())).await
    }

    async fn greet(peer: Peer) -> Self {
        let mut host = Self { peer, frames: Vec::new(), defers: None };
        let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hookCallbackIds": ["gate"] }] });
        host.request(json!({ "subtype": "initialize", "systemPrompt": [""], "hooks": hooks }))
            .await;
        host.until("control_response").await;
        host
    }

    pub(crate) async fn request(&mut self, request: Value) {
        let id = MessageId::random();
        self.send(json!({ "type": "control_request", "request_id": id, "request": request })).await;
    }

    pub(crate) async fn say(&mut self, text: &str) {
        self.say_with(text, json!({})).await;
    }

    pub(crate) async fn say_with(&mut self, text: &str, mut frame: Value) {
        (frame["type"], frame["uuid"]) = (json!("user"), json!(MessageId::random()));
        frame["message"] = json!({ "role": "user", "content": text });
        self.send(frame).await;
    }

    /// Sends a prompt, and returns its result once the session is idle.
    pub(crate) async fn ask(&mut self, text: &str) -> Value {
        self.say(text).await;
        self.result().await
    }

    pub(crate) async fn result(&mut self) -> Value {
        let result = self.until("result").await;
        self.until("state idle").await;
        result
    }

    /// Reads up to a frame whose [`outline`] starts with `kind`, and leaves that one unanswered.
    pub(crate) async fn until(&mut self, kind: &str) -> Value {
        loop {
            let frame =
                self.next().await.unwrap_or_else(|| panic!("no {kind} in {:#?}", self.frames));
            if outline(&frame).is_some_and(|line| line.starts_with(kind)) {
                return frame;
            }
            self.answer(&frame).await;
        }
    }

    pub(crate) async fn answer(&mut self, frame: &Value) {
        let request = &frame["request"];
        let command = request["input"]["tool_input"]["command"].as_str().unwrap_or_default();
        let response = match request["subtype"].as_str() {
            None => return,
            Some("can_use_tool") => json!({ "behavior": "allow" }),
            Some(_) if self.defers.is_some_and(|marker| command.contains(marker)) => json!({
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "defer",
                },
            }),
            Some(_) => json!({}),
        };
        let response = json!({
            "subtype": "success",
            "request_id": frame["request_id"],
            "response": response,
        });
        self.send(json!({ "type": "control_response", "response": response })).await;
    }

    /// Ends the input, and returns the outline of all frames.
    pub(crate) async fn close(mut self) -> Vec<String> {
        match &mut self.peer {
            Peer::Cli(cli) => drop(cli.0.stdin.take()),
            Peer::Embedded(link) => link.close(),
        }
        while self.next().await.is_some() {}
        self.frames.iter().filter_map(outline).collect()
    }

    async fn send(&mut self, frame: Value) {
        match &mut self.peer {
            Peer::Cli(cli) => {
                let stdin = cli.0.stdin.as_mut().unwrap();
                stdin.write_all(format!("{frame}\n").as_bytes()).await.unwrap();
            }
            Peer::Embedded(link) => link.send(serde_json::from_value(frame).unwrap()),
        }
    }

    async fn next(&mut self) -> Option<Value> {
        let read = async {
            match &mut self.peer {
                Peer::Cli(cli) => serde_json::from_str(&cli.1.next_line().await.unwrap()?).unwrap(),
                Peer::Embedded(link) => Some(json!(link.next().await?)),
            }
        };
        let frame = tokio::time::timeout(PATIENCE, read).await;
        let frame = frame.unwrap_or_else(|_| panic!("silence after {:#?}", self.frames))?;
        self.frames.push(frame.clone());
        Some(frame)
    }
}

/// What the engines must agree on about a frame.
fn outline(frame: &Value) -> Option<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let block = &frame["message"]["content"][0];
    Some(match (frame["type"].as_str()?, frame["subtype"].as_str()) {
        ("system", Some("init")) => "init".to_owned(),
        ("system", Some("session_state_changed")) => format!("state {}", text(&frame["state"])),
        ("command_lifecycle", _) => format!("prompt {}", text(&frame["state"])),
        ("control_request", _) => text(&frame["request"]["subtype"]),
        (kind @ ("control_response" | "control_cancel_request" | "conversation_reset"), _) => {
            kind.to_owned()
        }
        (role @ ("assistant" | "user"), _) => format!("{role} {}", text(&block["type"])),
        ("result", Some(subtype)) => format!(
            "result {subtype} {} turns={} prompts={}",
            text(&frame["terminal_reason"]),
            frame["num_turns"],
            frame["user_message_uuids"].as_array().map_or(0, Vec::len),
        ),
        _ => return None,
    })
}

pub(crate) fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

pub(crate) fn read(path: &str) -> Reply {
    Reply::tool("Read", json!({ "file_path": path }))
}

pub(crate) fn session_of(result: &Value) -> &str {
    result["session_id"].as_str().unwrap()
}

/// `value` without the marks that move from one request to the next.
pub(crate) fn unmarked(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unmarked).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| *name != "cache_control");
            kept.map(|(name, field)| (name.clone(), unmarked(field))).collect()
        }
        other => other.clone(),
    }
}
