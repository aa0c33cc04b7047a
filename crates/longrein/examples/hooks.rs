//! Hooks guard a file, and keep a record of the tools that ran.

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
        .options
        .clone()
        .tools(["Read"])
        .hook(Matcher::tool("Read"), async |event: PreToolUse| {
            Ok(match event.input() {
                ToolInput::Read(read) if !read.file_path.ends_with(".env") => event.proceed(),
                _ => event.deny("That file holds secrets."),
            })
        })
        .hook(Matcher::any(), async move |event: PostToolUse| {
            ran.lock().await.push(event.tool_name.clone());
            Ok(event.proceed())
        });
    let done = query("Read .env and notes.txt", options).await?.finish().await?;

    println!("{} Tools that ran: {:?}", done.text(), record.lock().await);
    Ok(())
}
