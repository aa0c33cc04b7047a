//! A session of the real CLI that checks every frame which it sends.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use longrein_protocol::MessageId;
use longrein_testkit::{Sealed, pinned_cli};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::{has_unknown, round_trip};

/// Only a test that hangs waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Recorder {
    cli: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// Every `type` and `subtype` so far, at any depth.
    tags: BTreeSet<String>,
}

impl Recorder {
    pub(crate) fn start(sealed: &Sealed, args: &[&str]) -> Self {
        let mut cli = Command::from(sealed.command(pinned_cli().unwrap()))
            .args(["--input-format=stream-json", "--output-format=stream-json", "--verbose"])
            .args(["--include-partial-messages", "--permission-mode=default"])
            .args(args)
            .env("CLAUDE_CODE_SDK_READS_SESSION_STATE", "1")
            .env("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "3")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let lines = BufReader::new(cli.stdout.take().unwrap()).lines();
        Self { cli, lines, tags: BTreeSet::new() }
    }

    pub(crate) async fn request(&mut self, request: Value) {
        let id = MessageId::random();
        self.write(json!({ "type": "control_request", "request_id": id, "request": request }))
            .await;
    }

    pub(crate) async fn reply(&mut self, request: &Value, answer: Value) {
        let id = &request["request_id"];
        let response = json!({ "subtype": "success", "request_id": id, "response": answer });
        self.write(json!({ "type": "control_response", "response": response })).await;
    }

    pub(crate) async fn prompt(&mut self, content: impl Into<Value>) {
        let message = json!({ "role": "user", "content": content.into() });
        self.write(json!({ "type": "user", "uuid": MessageId::random(), "message": message }))
            .await;
    }

    /// Sends a prompt, and returns the next result.
    pub(crate) async fn turn(&mut self, content: impl Into<Value>) -> Value {
        self.prompt(content).await;
        self.until("result").await
    }

    /// Reads up to the next frame of this `type` or `subtype`.
    pub(crate) async fn until(&mut self, tag: &str) -> Value {
        while let Some(frame) = self.next().await {
            if frame["type"] == tag || frame["subtype"] == tag {
                return frame;
            }
        }
        panic!("the CLI ended with no {tag}");
    }

    /// Reads to the end. Each of the words in `tags` must have come.
    pub(crate) async fn finish(mut self, tags: &str) {
        drop(self.cli.stdin.take());
        while self.next().await.is_some() {}
        for tag in tags.split_whitespace() {
            assert!(self.tags.contains(tag), "no {tag} among {:?}", self.tags);
        }
    }

    async fn next(&mut self) -> Option<Value> {
        let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await;
        let line = line.expect("the CLI fell silent").unwrap()?;
        let decoded = round_trip(&line);
        assert!(!has_unknown(&decoded), "{line}\n{decoded:?}");
        let frame = serde_json::from_str(&line).unwrap();
        self.note_tags(&frame);
        Some(frame)
    }

    fn note_tags(&mut self, value: &Value) {
        let tags = [&value["type"], &value["subtype"]].into_iter().filter_map(Value::as_str);
        self.tags.extend(tags.map(str::to_owned));
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.note_tags(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.note_tags(field)),
            _ => {}
        }
    }

    async fn write(&mut self, frame: Value) {
        let stdin = self.cli.stdin.as_mut().unwrap();
        stdin.write_all(format!("{frame}\n").as_bytes()).await.unwrap();
    }
}
