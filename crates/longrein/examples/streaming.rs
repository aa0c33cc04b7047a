//! A conversation: each turn is a stream, which can be interrupted, and the session goes on.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Client, Outcome};
use longrein_testkit::{Fault, Reply};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let endless = Reply::text("Once upon a time").fail_first(1, Fault::Stall);
    let playground = support::playground([endless]).await?;
    playground.api.on("in one line", [Reply::text("A horse went out, and came home.")]);
    let client = Client::connect(playground.options().include_partial_messages(true)).await?;

    let mut turn = client.send("Tell me a very long story").await?;
    while let Some(message) = turn.next().await {
        if let Some(text) = message?.text_delta() {
            println!("{text}...");
            break;
        }
    }
    client.interrupt().await?;
    let outcome = turn.outcome().await?;
    println!("({outcome})");
    assert!(matches!(outcome, Outcome::Interrupted(_)));

    client.set_model("haiku").await?;
    let done = client.send("Now tell it in one line").await?.finish().await?;
    println!("{}", done.text());
    assert!(done.session_model_usage.keys().any(|model| model.contains("haiku")));
    Ok(client.close().await?)
}
