//! A conversation whose model and mode change as it goes, and whose edit is undone.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::protocol::ContextDetail;
use longrein::{BoxError, Client, PermissionMode};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let write = json!({ "file_path": "poem.txt", "content": "Hooves on wet gravel\n" });
    let playground =
        support::playground([Reply::tool("Write", write), Reply::text("Written.")]).await?;
    let client =
        Client::connect(playground.options.clone().enable_file_checkpointing(true)).await?;

    client.set_model("sonnet").await?;
    client.set_permission_mode(PermissionMode::AcceptEdits).await?;
    let turn = client.send("Write one line of a poem to poem.txt").await?;
    let prompt = turn.prompt_id().clone();
    turn.finish().await?;
    print!("poem.txt: {}", playground.files.read("poem.txt")?);

    let context = client.get_context_usage(ContextDetail::Summary).await?;
    println!("{} of {} tokens are in use", context.total_tokens, context.max_tokens);
    client.rewind_files(prompt).await?;
    println!("after a rewind, poem.txt exists: {}", playground.files.path("poem.txt").exists());
    Ok(client.close().await?)
}
