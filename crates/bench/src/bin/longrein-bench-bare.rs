//! A host with no SDK: it writes one prompt, and parses the lines that come back.

use std::process::Stdio;
use std::time::Instant;

use longrein_bench::job::{Job, Run, Warmth, Work};
use longrein_bench::{Result, SETTLING, measure, millis, serve};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

const FLAGS: [&str; 4] =
    ["--input-format=stream-json", "--output-format=stream-json", "--verbose", "--system-prompt="];

#[tokio::main]
async fn main() -> Result {
    serve(async |job| measure(&job, async || Ok((ask(&job).await?, ()))).await).await
}

async fn ask(job: &Job) -> Result<Run> {
    let (Some(cli), Work::Query(query)) = (&job.cli, &job.work) else {
        return Err("this host only runs a query on an executable".into());
    };
    let mut began = Instant::now();
    let mut command = Command::new(cli);
    command.args(FLAGS).args(query.partial_messages.then_some("--include-partial-messages"));
    command.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    let mut engine = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = engine.stdin.take().zip(engine.stdout.take()).ok_or("no pipes")?;

    let request = json!({ "subtype": "initialize" });
    let hello = json!({ "type": "control_request", "request_id": "1", "request": request });
    input.write_all(format!("{hello}\n").as_bytes()).await?;
    let mut lines = BufReader::new(output).lines();
    if query.warmth != Warmth::Cold {
        lines.next_line().await?;
        tokio::time::sleep(SETTLING).await;
        began = Instant::now();
    }
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": "go" } });
    input.write_all(format!("{prompt}\n").as_bytes()).await?;
    drop(input);

    let mut seen = Run::default();
    while let Some(line) = lines.next_line().await? {
        let mut frame: Value = serde_json::from_str(&line)?;
        seen.deltas += usize::from(frame["event"]["delta"]["type"] == "text_delta");
        if let Some(Value::String(text)) = frame.get_mut("result").map(Value::take) {
            (seen.text, seen.result_ms) = (text, millis(began));
        }
    }
    engine.wait().await?;
    Ok(seen)
}
