//! Reaching the real CLI in other ways than as a plain child.

use std::pin::Pin;
use std::process::{Command, Stdio};
use std::task::{Context, Poll};

use futures_util::Stream;
use longrein::protocol::{EngineFrame, HostFrame, SessionConfig};
use longrein::{Client, Error, Launch, Options, Transport};
use longrein_testkit::{Reply, pinned_cli};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use tokio::sync::mpsc;

use crate::support::*;

#[tokio::test]
async fn a_custom_spawn_runs_the_engine_through_another_program() {
    let scene = Scene::new([bash("echo $INSIDE; pwd")]).await;
    let options = scene.options().allowed_tools(["Bash"]).setting_sources([]).spawn(|launch| {
        let mut wrapper = Command::new("/bin/sh");
        wrapper.args(["-c", r#"cd "$0" && INSIDE=the-box exec "$@""#]).arg(launch.cwd().unwrap());
        wrapper.arg(launch.program()).args(launch.args()).env_clear().envs(launch.env());
        wrapper
    });
    scene.finish(options).await;

    assert_eq!(scene.tool_results()[0].text, format!("the-box\n{}", scene.cwd().display()));
}

/// What a user would write to reach the CLI over a link of their own.
struct Pipes {
    input: Option<mpsc::UnboundedSender<HostFrame>>,
    output: Lines<BufReader<ChildStdout>>,
    _engine: Child,
}

impl Pipes {
    async fn open(config: SessionConfig) -> longrein::Result<Self> {
        let launch = Launch::new(&config)?;
        let mut command = tokio::process::Command::new(pinned_cli().unwrap());
        command
            .args(launch.args())
            .current_dir(launch.cwd().unwrap())
            .env_clear()
            .envs(launch.env());
        let mut engine = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(Error::connection)?;
        let (mut stdin, stdout) = (engine.stdin.take().unwrap(), engine.stdout.take().unwrap());
        let (input, mut frames) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(frame) = frames.recv().await {
                stdin.write_all((serde_json::to_string(&frame)? + "\n").as_bytes()).await?;
            }
            std::io::Result::Ok(())
        });
        Ok(Self { input: Some(input), output: BufReader::new(stdout).lines(), _engine: engine })
    }
}

impl Stream for Pipes {
    type Item = longrein::Result<EngineFrame>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let decode =
            |line: std::io::Result<String>| std::io::Result::Ok(EngineFrame::decode(&line?)?);
        let line = Pin::new(&mut self.output).poll_next_line(cx);
        line.map(|line| line.transpose().map(|line| decode(line).map_err(Error::connection)))
    }
}

impl Transport for Pipes {
    fn send(&mut self, frame: HostFrame) {
        self.input.iter().for_each(|input| input.send(frame.clone()).unwrap());
    }

    fn close(&mut self) {
        self.input = None;
    }
}

fn through_pipes(scene: &Scene) -> Options {
    Options::new()
        .cwd(scene.cwd())
        .env_clear()
        .envs(scene.env())
        .setting_sources([])
        .transport(Pipes::open)
}

#[tokio::test]
async fn a_transport_of_the_users_own_carries_a_run_with_callbacks() {
    let scene = Scene::new([bash("touch made"), Reply::text("done")]).await;
    let options = through_pipes(&scene).can_use_tool(async |request| Ok(request.allow()));

    assert_eq!(scene.finish(options).await.text(), "done");
    assert!(scene.path("made").exists());
}

#[tokio::test]
async fn a_link_that_cannot_open_or_breaks_is_a_connection_error() {
    let scene = Scene::new([]).await;
    let unopened = Client::connect(through_pipes(&scene).cwd(scene.path("missing"))).await;
    assert!(
        matches!(unopened, Err(Error::Connection(cause)) if cause.kind() == std::io::ErrorKind::NotFound)
    );

    let broken = Client::connect(through_pipes(&scene).extra_arg("version", None)).await;
    assert!(matches!(broken, Err(Error::Connection(_))), "{broken:?}");
}
