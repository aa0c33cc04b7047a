//! A conversation is kept in a store, then found there and carried on by a new engine.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::sessions::{ListOptions, MemoryStore, MessageOptions, Sessions};
use longrein::{BoxError, query};
use longrein_testkit::Reply;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([Reply::text("Noted."), Reply::text("Juniper.")]).await?;

    // With `PostgresStore::connect(url).await?`, the second run could be on another machine.
    let sessions = Sessions::new(MemoryStore::new());
    let options = playground.options().session_store(sessions.clone());
    query("My horse is called Juniper", options.clone()).await?.finish().await?;

    let latest = sessions.list(ListOptions::new()).await?.pop().ok_or("nothing was stored")?;
    let options = options.resume(&latest.session_id);
    let done = query("What is my horse called?", options).await?.finish().await?;

    for message in sessions.messages(&latest.session_id, MessageOptions::new()).await?.messages {
        println!("{:?}: {}", message.kind, message.text());
    }
    assert!(done.text().contains("Juniper"), "the conversation was forgotten");
    Ok(())
}
