//! Runs the real Claude Code, as a host would.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use longrein_protocol::SessionId;
use longrein_sessions::{Mirror, Sessions};
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

/// A home and a working directory.
pub(crate) struct Machine {
    pub(crate) sealed: Sealed,
    pub(crate) cwd: PathBuf,
}

pub(crate) struct Run {
    pub(crate) child: Child,
    frames: Lines<BufReader<ChildStdout>>,
    mirror: Option<Mirror>,
}

pub(crate) fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

/// The replies to a turn that asks a subagent, which follows the same script from its start.
pub(crate) fn delegation() -> [Reply; 2] {
    let task = json!({
        "description": "look", "prompt": "look around", "subagent_type": "general-purpose",
        "run_in_background": false,
    });
    [Reply::tool("Agent", task), Reply::text("delegated")]
}

/// The argument that defers every tool call.
pub(crate) fn defer() -> String {
    let output = json!({
        "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": "defer" },
    });
    let hook = json!({ "type": "command", "command": format!("echo '{output}'") });
    format!("--settings={}", json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }))
}

pub(crate) fn resume(id: &SessionId) -> String {
    format!("--resume={id}")
}

impl Machine {
    pub(crate) fn new(api: &ScriptedApi) -> Self {
        let sealed = Sealed::new(api).unwrap();
        Self { cwd: sealed.cwd().into(), sealed }
    }

    pub(crate) fn sessions(&self) -> Sessions {
        Sessions::in_config_dir(self.sealed.config_dir())
    }

    pub(crate) fn mirror(&self, store: Option<&Sessions>) -> Mirror {
        Mirror::new(self.sealed.config_dir(), &self.cwd, store.cloned()).unwrap()
    }

    pub(crate) async fn start(&self, args: &[&str], mirror: Option<&Mirror>) -> Run {
        let mut command = Command::from(self.sealed.command(pinned_cli().unwrap()));
        command.args(["--input-format=stream-json", "--output-format=stream-json", "--verbose"]);
        command.args(["--permission-mode=default", "--allowedTools=Bash,Agent"]).args(args);
        command.args(mirror.filter(|mirror| mirror.wants_frames()).map(|_| "--session-mirror"));
        command.current_dir(&self.cwd).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        let frames = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut run = Run { child, frames, mirror: mirror.cloned() };
        let request = json!({ "subtype": "initialize", "systemPrompt": [""] });
        run.write(json!({ "type": "control_request", "request_id": "1", "request": request }))
            .await;
        run
    }

    /// One process and one turn. Returns the session's id.
    pub(crate) async fn turn(
        &self,
        prompt: &str,
        args: &[&str],
        mirror: Option<&Mirror>,
    ) -> SessionId {
        let mut run = self.start(args, mirror).await;
        let id = run.ask(prompt).await;
        run.end().await;
        id
    }
}

impl Run {
    async fn write(&mut self, frame: Value) {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(format!("{frame}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn say(&mut self, prompt: &str) {
        let message = json!({ "role": "user", "content": prompt });
        self.write(json!({ "type": "user", "uuid": SessionId::random(), "message": message }))
            .await;
    }

    pub(crate) async fn ask(&mut self, prompt: &str) -> SessionId {
        self.say(prompt).await;
        self.result().await
    }

    pub(crate) async fn result(&mut self) -> SessionId {
        let result = self.until("result").await.expect("the run ended without a result");
        assert_eq!(result["is_error"], false, "{result}");
        result["session_id"].as_str().unwrap().into()
    }

    /// Forwards frames to the mirror, up to the first of the given type.
    pub(crate) async fn until(&mut self, kind: &str) -> Option<Value> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Mirrored {
            file_path: Box<Path>,
            entries: Vec<Box<RawValue>>,
        }
        while let Some(line) = self.frames.next_line().await.unwrap() {
            let frame: Value = serde_json::from_str(&line).unwrap();
            match (&self.mirror, frame["type"].as_str().unwrap()) {
                (_, found) if found == kind => return Some(frame),
                (Some(mirror), "transcript_mirror") => {
                    let Mirrored { file_path, entries } = serde_json::from_str(&line).unwrap();
                    mirror.push(&file_path, &entries).unwrap();
                }
                (Some(mirror), "system") if frame["subtype"] == "init" => {
                    mirror.observe(&frame["session_id"].as_str().unwrap().into()).unwrap();
                }
                _ => {}
            }
        }
        None
    }

    /// Ends the input, waits for the process, and closes the mirror.
    pub(crate) async fn end(mut self) {
        drop(self.child.stdin.take());
        self.until("the end").await;
        self.child.wait().await.unwrap();
        if let Some(mirror) = self.mirror {
            mirror.close().await.unwrap();
        }
    }
}
