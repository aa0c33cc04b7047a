//! A callback decides each tool call, from its typed input.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Destination, ToolInput, query};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([
        Reply::tool("Bash", json!({ "command": "rm old.log" })),
        Reply::tool("Bash", json!({ "command": "gzip old.log" })),
        Reply::text("I compressed the log instead of deleting it."),
    ])
    .await?;
    playground.files.write("old.log", "yesterday\n")?;

    let options = playground.options().can_use_tool(async |request| {
        println!("asked about {} {}", request.tool_name, json!(request.input));
        Ok(match request.input() {
            ToolInput::Bash(bash) if bash.command == "gzip old.log" => {
                request.allow_always(Destination::Session)
            }
            _ => request.deny("Keep it: run `gzip old.log` instead."),
        })
    });
    let done = query("Delete old.log", options).await?.finish().await?;

    println!("{} ({} denied)", done.text(), done.permission_denials.len());
    assert!(playground.files.path("old.log.gz").exists(), "the log was not compressed");
    Ok(())
}
