//! A call is deferred and saved, and a new engine runs it once it is approved.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::hook::PreToolUse;
use longrein::{BoxError, Decision, Matcher, PendingCall, query, resume};
use longrein_testkit::Reply;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let script =
        [Reply::tool("Bash", json!({ "command": "touch deployed" })), Reply::text("Deployed.")];
    let playground = support::playground(script).await?;
    let options = playground
        .options()
        .hook(Matcher::tool("Bash"), async |event: PreToolUse| Ok(event.defer()));

    let outcome = query("Run `touch deployed`", options.clone()).await?.outcome().await?;
    let saved = serde_json::to_string(outcome.pending_call().ok_or("nothing was deferred")?)?;
    println!("waiting: {saved}");
    assert!(!playground.files.path("deployed").exists(), "the call ran without a decision");

    // The process could exit here, and another could carry on days later.
    let pending: PendingCall = serde_json::from_str(&saved)?;
    let done = resume(pending, Decision::allow(), options).await?.finish().await?;

    println!("{}", done.text());
    assert!(playground.files.path("deployed").exists(), "the approved call did not run");
    Ok(())
}
