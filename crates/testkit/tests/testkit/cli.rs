//! The real CLI follows scripts, and nothing that it sends is rejected.

use std::process::Stdio;
use std::time::Duration;

use longrein_testkit::{Fault, Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::client::user;

struct Bench {
    api: ScriptedApi,
    sealed: Sealed,
}

impl Bench {
    async fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let api = ScriptedApi::start(replies).await.unwrap();
        Self { sealed: Sealed::new(&api).unwrap(), api }
    }

    fn claude(&self) -> Command {
        let mut command = Command::from(self.sealed.command(pinned_cli().unwrap()));
        command.args(["--permission-mode=default", "--allowedTools=Bash"]).kill_on_drop(true);
        command
    }

    /// The final text of one run.
    async fn print(&self, args: &[&str]) -> String {
        let output = self.claude().arg("--print").args(args).stdin(Stdio::null()).output().await;
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(self.api.rejections(), [""; 0]);
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }
}

fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

#[tokio::test]
async fn thinking_parallel_calls_and_resume() {
    for model in ["--model=default", "--model=claude-sonnet-4-5"] {
        let bench = Bench::new([
            Reply::thinking(" Two things.\n").and(bash("echo one")).and(bash("exit 3")).ping(),
            Reply::thinking("").and(Reply::text("first")),
            Reply::block(json!({ "type": "redacted_thinking", "data": "abc" }))
                .and(bash("echo two")),
        ])
        .await;
        assert_eq!(bench.print(&[model, "go"]).await, "first");
        assert!(bench.print(&[model, "--continue", "go on"]).await.starts_with("done: two"));

        let request = bench.api.last_request().unwrap();
        assert_eq!(request.header("x-api-key"), Some(Sealed::API_KEY));
        assert!(request.mentions(" Two things.\n"));
        let failed: Vec<_> = request.tool_results().iter().map(|result| result.is_error).collect();
        assert_eq!(failed, [false, true, false]);
    }
}

#[tokio::test]
async fn a_subagent_follows_its_own_script() {
    let input =
        json!({ "description": "Look", "prompt": "look around", "run_in_background": false });
    let bench = Bench::new([Reply::tool("Agent", input)]).await;
    bench.api.on("look around", [bash("echo seen"), Reply::text("all quiet")]);
    assert!(bench.print(&["go"]).await.contains("all quiet"));
    assert_eq!(bench.api.requests().len(), 4);
}

#[tokio::test]
async fn the_cli_recovers_from_faults() {
    let limit = Fault::RateLimit { retry_after: Duration::ZERO };
    for fault in [Fault::Status(529), limit, Fault::Cut, Fault::ErrorEvent] {
        let bench = Bench::new([Reply::deltas(3, "la").fail_first(1, fault)]).await;
        assert_eq!(bench.print(&["go"]).await, "lalala", "{fault:?}");
        assert_eq!(bench.api.requests().len(), 2, "{fault:?}");
    }
}

#[tokio::test]
async fn turns_after_an_interrupt() {
    let bench = Bench::new([]).await;
    let stalled = Reply::thinking("hm").and(Reply::deltas(3, "la")).fail_first(1, Fault::Stall);
    bench.api.on("[talk]", [stalled]);
    bench.api.on("[work]", [bash("sleep 600; true").and(bash("echo never"))]);
    bench.api.on("[end]", [Reply::text("still here")]);

    let mut claude = bench.claude();
    claude.args(["--input-format=stream-json", "--output-format=stream-json", "--verbose"]);
    claude.arg("--include-partial-messages").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = claude.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut read_until = async |text: &str| loop {
        let line = lines.next_line().await.unwrap().unwrap();
        if line.contains(text) {
            break line;
        }
    };
    let stdin = child.stdin.as_mut().unwrap();
    let mut write = async |frame: Value| stdin.write_all(format!("{frame}\n").as_bytes()).await;

    for (prompt, cue) in [("[talk]", "text_delta"), ("[work]", "message_stop")] {
        write(json!({ "type": "user", "message": user(prompt) })).await.unwrap();
        read_until(cue).await;
        let request = json!({ "subtype": "interrupt" });
        let frame = json!({ "type": "control_request", "request_id": prompt, "request": request });
        write(frame).await.unwrap();
        assert!(read_until(r#""type":"result""#).await.contains("aborted_"));
    }
    write(json!({ "type": "user", "message": user("[end]") })).await.unwrap();
    assert!(read_until(r#""type":"result""#).await.contains("still here"));
    child.wait().await.unwrap();
    assert_eq!(bench.api.rejections(), [""; 0]);
    assert_eq!(bench.api.last_request().unwrap().tool_results().len(), 2);
}
