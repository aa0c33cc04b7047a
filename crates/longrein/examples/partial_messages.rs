//! The reply is printed piece by piece, as the model writes it.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use std::io::{Write, stdout};

use longrein::{BoxError, query};
use longrein_testkit::Reply;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([Reply::deltas(4, "Clip, clop. ")]).await?;

    let options = playground.options().include_partial_messages(true);
    let mut run = query("Describe the sound of a trotting horse", options).await?;
    let mut pieces = 0;
    while let Some(message) = run.next().await {
        if let Some(text) = message?.text_delta() {
            print!("{text}");
            stdout().flush()?;
            pieces += 1;
        }
    }

    println!("\nThat came in {pieces} pieces.");
    assert!(pieces > 1);
    Ok(())
}
