//! A run stops when it has spent its budget.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Limit, Outcome, query};
use longrein_testkit::Reply;
use serde_json::json;

const BUDGET_USD: f64 = 0.002;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let read = Reply::tool("Read", json!({ "file_path": "story.txt" }));
    let playground = support::playground(vec![read; 20]).await?;
    playground.files.write("story.txt", "It was a long way to the stable.\n")?;

    let options = playground.options().max_budget_usd(BUDGET_USD);
    let run = query("Read story.txt twenty times, one call after another", options).await?;

    // `finish` would make this an error. `outcome` tells the endings apart.
    match run.outcome().await? {
        // The budget is checked after each request, so the last one can pass it.
        Outcome::LimitReached(Limit::Budget, result) => {
            println!("stopped at ${:.4}, with a budget of ${BUDGET_USD}", result.session_cost_usd);
            Ok(())
        }
        other => Err(format!("the budget did not stop it: {other}").into()),
    }
}
