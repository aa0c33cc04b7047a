//! What these tests share.

use std::fmt::Debug;
use std::path::PathBuf;

use longrein::{AnyMcpServer, Client, Controls, Error, Options, Tool, ToolServer};
use longrein_testkit::{Reply, ToolResult};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::*;

/// A model that takes a thinking budget.
pub(crate) const HAIKU: &str = "claude-haiku-4-5";

pub(crate) async fn connect(options: Options) -> Client {
    Client::connect(options).await.unwrap()
}

/// Has the model make one call, and returns what it was told.
pub(crate) async fn call(scene: &Scene, client: &Client, call: Reply) -> ToolResult {
    let marker = format!("<call {}>", scene.api.requests().len());
    scene.api.on(&marker, [call]);
    ask(client, marker).await;
    scene.tool_results().pop().unwrap()
}

pub(crate) fn write(path: &str, content: &str) -> Reply {
    Reply::tool("Write", json!({ "file_path": path, "content": content }))
}

pub(crate) fn no_arguments(tool: &str) -> Reply {
    Reply::tool(tool, json!({}))
}

/// An in-process server with one tool, which always gives `answer`.
pub(crate) fn server(tool: &str, answer: &'static str) -> AnyMcpServer {
    let run = async move |_: Value| Ok(answer);
    let tool = Tool::with_schema(tool, "Answers", json!({ "type": "object" }), run);
    ToolServer::new([tool.always_load(true).read_only(true)]).into()
}

pub(crate) fn write_skill(scene: &Scene, folder: &str, name: &str) {
    let text = format!("---\nname: {name}\ndescription: Does {name}\n---\nDo it.\n");
    scene.write(format!("{folder}/skills/{name}/SKILL.md"), text).unwrap();
}

pub(crate) fn has_command(session: &Controls, name: &str) -> bool {
    session.supported_commands().iter().any(|command| command.name == name)
}

pub(crate) fn pid(session: &Controls) -> u32 {
    session.initialization_result().pid.unwrap()
}

pub(crate) fn kill_engine(pid: u32) {
    kill(Pid::from_raw(pid.cast_signed()), Signal::SIGKILL).unwrap();
}

#[track_caller]
pub(crate) fn assert_refused(reply: longrein::Result<impl Debug>) {
    assert!(
        matches!(&reply, Err(Error::Refused { message, .. }) if !message.is_empty()),
        "{reply:?}"
    );
}

/// The processes that some options have started.
pub(crate) struct Engines(PathBuf);

impl Engines {
    pub(crate) fn all(&self) -> Vec<u32> {
        let pids = std::fs::read_to_string(&self.0).unwrap_or_default();
        pids.lines().map(|pid| pid.parse().unwrap()).collect()
    }

    pub(crate) fn running(&self) -> Vec<u32> {
        self.all().into_iter().filter(|pid| is_running(*pid)).collect()
    }
}

/// Options whose CLI notes each start, and fails while the file `broken` is in the scene's root.
pub(crate) fn counted(scene: &Scene) -> (Options, Engines) {
    let body = r#"echo $$ >>"${0%/*}/pids"; [ ! -e "${0%/*}/broken" ] && exec "$CLI" "$@""#;
    (scene.options().cli_path(scene.script("counted", body)), Engines(scene.root().join("pids")))
}
