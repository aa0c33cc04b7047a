//! Running the executable without a terminal.

use std::ffi::OsStr;
use std::process::Stdio;

use longrein_testkit::pinned_cli;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tokio::process::{Child, Command};

use crate::support::{Scene, soon};

pub(crate) const LONGREIN: &str = env!("CARGO_BIN_EXE_longrein");
/// Clears the screen, sets the clipboard, returns the cursor, and reverses text.
pub(crate) const HOSTILE: &str = "a\x1b[2J\x1b]52;c;eA==\x07\rb\u{9b}c\u{202e}d";
pub(crate) const ESCAPED: &str = r"a\u{1b}[2J\u{1b}]52;c;eA==\u{7}\rb\u{9b}c\u{202e}d";

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    pub(crate) fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn session_id(&self) -> &str {
        &self.stderr.split_once(" · session ").expect(&self.stderr).1[..36]
    }

    pub(crate) fn assert_harmless(&self) {
        let acts = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!self.stdout.contains(acts) && !self.stderr.contains(acts), "{self:?}");
    }

    #[track_caller]
    pub(crate) fn assert_failed(&self, code: i32, reason: &str) {
        assert!(self.code == code && self.stderr.contains(reason), "{self:?}");
    }
}

pub(crate) fn start(scene: &Scene, args: &[&str]) -> Child {
    spawn(scene, LONGREIN, args)
}

pub(crate) fn spawn(scene: &Scene, program: impl AsRef<OsStr>, args: &[&str]) -> Child {
    let mut command = Command::from(scene.command(program));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.kill_on_drop(true).spawn().unwrap()
}

pub(crate) fn start_run(scene: &Scene, args: &[&str]) -> Child {
    start(scene, &[&["run", "--cli", pinned_cli().unwrap().to_str().unwrap()], args].concat())
}

pub(crate) async fn end(child: Child) -> Ended {
    let output = soon(child.wait_with_output()).await.unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended { code: output.status.code().expect("a signal ended it"), stdout, stderr }
}

pub(crate) async fn run(scene: &Scene, args: &[&str]) -> Ended {
    end(start_run(scene, args)).await
}

pub(crate) fn interrupt(child: &Child) {
    signal(child, Signal::SIGINT);
}

pub(crate) fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().unwrap().cast_signed()), signal).unwrap();
}
