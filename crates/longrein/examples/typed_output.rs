//! The agent's answer arrives as a Rust type.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, query_as};
use longrein_testkit::Reply;
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Review {
    /// Whether the code can be merged as it is.
    approved: bool,
    concerns: Vec<String>,
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let answer = json!({ "approved": false, "concerns": ["An empty slice divides by zero."] });
    let playground = support::playground([Reply::tool("StructuredOutput", answer)]).await?;
    playground.files.write(
        "mean.rs",
        "fn mean(xs: &[usize]) -> usize { xs.iter().sum::<usize>() / xs.len() }\n",
    )?;

    let review: Review = query_as("Review mean.rs", playground.options()).await?;

    println!("approved: {}, concerns: {:?}", review.approved, review.concerns);
    assert!(!review.concerns.is_empty(), "the fault went unnoticed");
    Ok(())
}
