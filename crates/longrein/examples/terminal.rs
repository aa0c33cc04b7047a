//! Approvals and questions go to the person at the terminal. Without one, they are denied.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, query, terminal};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let write = json!({ "file_path": "todo.txt", "content": "Oil the bridle\n" });
    let playground =
        support::playground([Reply::tool("Write", write), Reply::text("That is all.")]).await?;

    let options = playground.options().can_use_tool(terminal::approve).on_question(terminal::ask);
    let done = query("Start a to-do list in todo.txt", options).await?.finish().await?;

    let (exists, denied) =
        (playground.files.path("todo.txt").exists(), done.permission_denials.len());
    println!("todo.txt exists: {exists} ({denied} denied)");
    assert!(exists || denied > 0, "nobody was asked");
    Ok(())
}
