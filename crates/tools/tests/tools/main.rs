//! The tools, on real files and processes.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "tests")]

mod change;
mod checkpoints;
mod notebook;
mod read;
#[cfg(target_os = "linux")]
mod sandbox;
mod saved;
mod search;
mod shell;
mod web;

use std::path::PathBuf;
use std::sync::Arc;

use longrein_tools::{Call, Guard, Outcome, Refusal, Tool, Workspace, WorkspaceConfig};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

struct NoRules;
impl Guard for NoRules {}

/// A workspace in a directory of its own, beside which there is room for files outside it.
struct Desk {
    workspace: Workspace,
    _root: tempfile::TempDir,
}

impl Desk {
    fn new() -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = root.path().canonicalize().unwrap();
        std::fs::create_dir(path.join("my wörk")).unwrap();
        let config = WorkspaceConfig::new(path.join("my wörk"), path.join("out"));
        Self { workspace: Workspace::new(config), _root: root }
    }

    /// Starts a new session, with a changed configuration.
    fn configure(&mut self, change: impl FnOnce(&mut WorkspaceConfig)) {
        let mut config = self.workspace.config().clone();
        change(&mut config);
        self.workspace = Workspace::new(config);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.workspace.config().cwd.join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    fn get(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    async fn prepare(&self, tool: Tool, input: Value) -> Result<Call, Refusal> {
        self.workspace.prepare(tool, input.as_object().unwrap()).await
    }

    async fn refusal(&self, tool: Tool, input: Value) -> String {
        self.prepare(tool, input).await.unwrap_err().message
    }

    async fn call(&self, tool: Tool, input: Value) -> Outcome {
        run(self.prepare(tool, input).await.unwrap()).await
    }

    /// The structured output of a call that succeeds.
    async fn ok(&self, tool: Tool, input: Value) -> Value {
        data(&self.call(tool, input).await)
    }

    /// The message of a call that runs and fails.
    async fn error(&self, tool: Tool, input: Value) -> String {
        let outcome = self.call(tool, input).await;
        assert!(outcome.is_error, "{outcome:?}");
        outcome.content.text()
    }

    async fn read(&self, name: &str) -> Value {
        self.ok(Tool::Read, json!({ "file_path": name })).await
    }

    async fn write(&self, name: &str, content: &str) -> Value {
        self.ok(Tool::Write, json!({ "file_path": name, "content": content })).await
    }

    async fn bash(&self, command: &str) -> Outcome {
        self.call(Tool::Bash, json!({ "command": command })).await
    }

    async fn stdout(&self, command: &str) -> String {
        data(&self.bash(command).await)["stdout"].as_str().unwrap().to_owned()
    }
}

async fn run(call: Call) -> Outcome {
    run_with(call, NoRules).await
}

async fn run_with(call: Call, guard: impl Guard) -> Outcome {
    // Spawned, as the engine does, which also proves the future `Send`.
    let running = async move { call.run(Arc::new(guard), &CancellationToken::new()).await };
    tokio::spawn(running).await.unwrap()
}

#[track_caller]
fn data(outcome: &Outcome) -> Value {
    assert!(!outcome.is_error, "{}", outcome.content.text());
    outcome.output.clone()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[test]
fn definitions_are_compact() {
    use Tool::{Bash, Edit, Glob, Grep, NotebookEdit, Read, WebFetch, Write};
    let all = [Bash, Edit, Glob, Grep, NotebookEdit, Read, WebFetch, Write];
    let size: usize = all.iter().map(|tool| tool.definition().byte_len()).sum();
    assert!(size < 8000, "{size}");
}

#[tokio::test]
async fn a_bad_input_is_refused_by_name() {
    let desk = Desk::new();
    for (input, cause) in [
        (json!({}), "`file_path`"),
        (json!({ "file_path": "a", "bogus": 1 }), "`bogus`"),
        (json!({ "file_path": "a", "limit": "many" }), "`limit`"),
        (json!({ "file_path": "a", "offset": -1 }), "`offset`"),
        (json!({ "file_path": "a", "pages": "1-99" }), "`pages`"),
        (json!({ "file_path": "" }), "empty"),
    ] {
        assert_has(&desk.refusal(Tool::Read, input).await, cause);
    }
}
