//! The agent hands a review to a subagent, which has its own prompt and can only read.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{AgentDefinition, BoxError, Message, query};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let task = json!({
        "subagent_type": "reviewer", "description": "Review", "prompt": "Find faults in half.rs",
        "run_in_background": false,
    });
    let playground =
        support::playground([Reply::tool("Agent", task), Reply::text("`half` doubles.")]).await?;
    let read = Reply::tool("Read", json!({ "file_path": "half.rs" }));
    playground.api.on("Find faults in half.rs", [read, Reply::text("It should divide.")]);
    playground.files.write("half.rs", "fn half(n: u32) -> u32 { n * 2 }\n")?;

    let reviewer = AgentDefinition::new("Reviews code for faults", "You review Rust. Be brief.")
        .tools(["Read", "Grep"])
        .model("sonnet");
    let options = playground.options().subagent("reviewer", reviewer);
    let mut run = query("Have the reviewer check half.rs", options).await?;

    let mut reviewer_worked = false;
    while let Some(message) = run.next().await {
        if let Message::Assistant(reply) = message? {
            let agent = reply.subagent_type.as_deref().unwrap_or("main");
            reply.tool_uses().for_each(|call| println!("{agent} -> {}", call.name));
            reviewer_worked |= agent == "reviewer";
        }
    }
    println!("{}", run.finish().await?.text());
    assert!(reviewer_worked);
    Ok(())
}
