//! An agent fixes a typo in a file, and its work is printed as it goes.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Message, PermissionMode, query};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([
        Reply::tool("Read", json!({ "file_path": "greeting.txt" })),
        Reply::tool(
            "Edit",
            json!({ "file_path": "greeting.txt", "old_string": "wrold", "new_string": "world" }),
        ),
        Reply::text("I fixed the typo."),
    ])
    .await?;
    playground.files.write("greeting.txt", "Hello, wrold!\n")?;

    let options = playground.options().permission_mode(PermissionMode::AcceptEdits);
    let mut run = query("Fix the typo in greeting.txt", options).await?;
    while let Some(message) = run.next().await {
        if let Message::Assistant(reply) = message? {
            reply.tool_uses().for_each(|call| println!("-> {}", call.name));
        }
    }
    let done = run.finish().await?;

    println!("{} (${:.4})", done.text(), done.session_cost_usd);
    let greeting = playground.files.read("greeting.txt")?;
    print!("greeting.txt: {greeting}");
    assert_eq!(greeting, "Hello, world!\n");
    Ok(())
}
