//! What every scenario starts from: a scripted API, a sealed environment and an engine.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "this is test code")]
#![allow(dead_code, unreachable_pub, reason = "each test binary uses its own part of this")]

use std::cell::Cell;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt};
use longrein::protocol::Init;
use longrein::{Client, Engine, Message, Options, ResultMessage, SystemMessage, query};
use longrein_testkit::{Reply, Request, ScriptedApi, Sealed, ToolResult, pinned_cli};
use serde_json::json;

/// Only a test that hangs waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

thread_local! {
    /// A plain `#[tokio::test]` runs on the real CLI.
    pub static ENGINE: Cell<Engine> = const { Cell::new(Engine::Cli) };
}

/// Makes an async function a test on each engine: `#[apply(on_both_engines)]`.
#[allow(unused_macros, reason = "each test binary uses its own part of this")]
macro_rules! on_both_engines {
    ($(#[$meta:meta])* async fn $name:ident() $body:block) => {
        $(#[$meta])*
        async fn $name() $body

        mod $name {
            #[tokio::test]
            async fn cli() {
                super::$name().await;
            }

            #[cfg(feature = "embedded")]
            #[tokio::test]
            async fn embedded() {
                crate::support::ENGINE.set(longrein::Engine::Embedded);
                super::$name().await;
            }
        }
    };
}

#[allow(unused_imports, reason = "each test binary uses its own part of this")]
pub(crate) use {macro_rules_attribute::apply, on_both_engines};

/// Whether this run of a test is on the real CLI, for the few places where the engines differ.
pub fn on_cli() -> bool {
    ENGINE.get() == Engine::Cli
}

/// One test's world. It dereferences to its files.
pub struct Scene {
    pub api: ScriptedApi,
    sealed: Sealed,
}

impl Scene {
    pub async fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let api = ScriptedApi::start(replies).await.unwrap();
        Self { sealed: Sealed::new(&api).unwrap(), api }
    }

    pub fn options(&self) -> Options {
        self.without_cwd().cwd(self.cwd())
    }

    pub fn without_cwd(&self) -> Options {
        let options = Options::new().engine(ENGINE.get()).env_clear().envs(self.env());
        if on_cli() { options.cli_path(pinned_cli().unwrap()) } else { options }
    }

    /// Runs the script to its end, which must be a completed one.
    pub async fn finish(&self, options: Options) -> ResultMessage {
        soon(query("go", options).await.unwrap().finish()).await.unwrap()
    }

    /// Runs the script to its end, and returns every message. None may be an error.
    pub async fn messages(&self, options: Options) -> Vec<Message> {
        collect(query("go", options).await.unwrap()).await
    }

    pub fn last_request(&self) -> Request {
        self.api.last_request().expect("the model was never asked")
    }

    /// The tool results that the model was last shown.
    pub fn tool_results(&self) -> Vec<ToolResult> {
        self.last_request().tool_results()
    }

    /// A `sh` script outside the working directory, in which `$CLI` is the real CLI.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let text = format!("#!/bin/sh\nCLI='{}'\n{body}\n", pinned_cli().unwrap().display());
        // Another thread's fork could inherit a handle of ours, and make the file busy.
        let mut write = self.command("sh");
        write.args(["-c", r#"printf %s "$1" >"$0" && chmod 755 "$0""#]).arg(&path).arg(text);
        assert!(write.status().unwrap().success());
        path
    }

    /// Options whose CLI is the real one, with its output edited by a `sed` program.
    #[cfg(unix)]
    pub fn tampered(&self, sed: &str) -> Options {
        let program = self.write(self.root().join("tamper.sed"), sed).unwrap();
        let body = format!(r#""$CLI" "$@" | LC_ALL=C sed -u -f '{}'"#, program.display());
        self.options().cli_path(self.script("tampered", &body))
    }
}

impl Deref for Scene {
    type Target = Sealed;

    fn deref(&self) -> &Sealed {
        &self.sealed
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.api.rejections(), [""; 0], "the real API would have refused a request");
        }
    }
}

pub fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

/// Fails the test, rather than hanging it.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it never ended")
}

pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never happened that {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// One turn of a conversation, which must complete.
pub async fn ask(client: &Client, prompt: impl Into<longrein::Prompt>) -> ResultMessage {
    soon(client.send(prompt).await.unwrap().finish()).await.unwrap()
}

pub async fn collect(messages: impl Stream<Item = longrein::Result<Message>>) -> Vec<Message> {
    soon(messages.map(Result::unwrap).collect()).await
}

pub fn results(messages: &[Message]) -> Vec<&ResultMessage> {
    let results = messages.iter().filter_map(|message| match message {
        Message::Result(result) => Some(&**result),
        _ => None,
    });
    results.collect()
}

pub fn init(messages: &[Message]) -> &Init {
    let first = messages.iter().find_map(|message| match message {
        Message::System(SystemMessage::Init(init)) => Some(init),
        _ => None,
    });
    first.expect("no turn began")
}

/// Whether a process is running, rather than gone or waiting to be reaped.
pub fn is_running(pid: u32) -> bool {
    let ps =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    ps.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// What callbacks have seen, for the test to look at afterwards.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
