//! Hooks guard a file, and keep a record of those that were read.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use std::sync::Arc;

use longrein::hook::{PostToolUse, PreToolUse};
use longrein::{BoxError, Matcher, ToolInput, query};
use longrein_testkit::Reply;
use serde_json::json;
use tokio::sync::Mutex;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([
        Reply::tool("Read", json!({ "file_path": ".env" })),
        Reply::tool("Read", json!({ "file_path": "notes.txt" })),
        Reply::text("I could read only the notes."),
    ])
    .await?;
    playground.files.write(".env", "TOKEN=example\n")?;
    playground.files.write("notes.txt", "Buy oats.\n")?;

    let record = Arc::new(Mutex::new(Vec::new()));
    let ran = Arc::clone(&record);
    let options = playground
        .options()
        .tools(["Read"])
        .hook(Matcher::tool("Read"), async |event: PreToolUse| {
            Ok(match event.input() {
                ToolInput::Read(read) if !read.file_path.ends_with(".env") => event.proceed(),
                _ => event.deny("That file holds secrets."),
            })
        })
        .hook(Matcher::tool("Read"), async move |event: PostToolUse| {
            ran.lock().await.push(event.tool_input["file_path"].to_string());
            Ok(event.proceed())
        });
    let done = query("Read .env and notes.txt", options).await?.finish().await?;

    let read = record.lock().await.join(", ");
    println!("{}\nread: {read}", done.text());
    assert!(read.contains("notes.txt") && !read.contains(".env"));
    Ok(())
}
