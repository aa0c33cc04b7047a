//! A pool keeps engines started, so that a prompt does not wait for one.
//!
//! That matters most on `Engine::Cli`, where each is a process.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Claim, Pool, PoolOptions};
use longrein_testkit::Reply;
use serde_json::json;

const PROMPT: &str = "What does name.txt say?";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let read = Reply::tool("Read", json!({ "file_path": "name.txt" }));
    let playground = support::playground([read]).await?;
    playground.files.write("name.txt", "Juniper")?;
    playground.files.write("elsewhere/name.txt", "Clover")?;

    let pool = Pool::start(playground.options(), PoolOptions::new().sessions(1).spares(1)).await?;
    println!("{} engines are ready", pool.ready());
    assert_eq!(pool.ready(), 2);

    let here = pool.query(PROMPT).await?.finish().await?;
    // A spare can work in any directory.
    let claim = Claim::new(playground.files.path("elsewhere"));
    let there = pool.claim(claim).await?.query(PROMPT).finish().await?;

    println!("here: {}\nthere: {}", here.text(), there.text());
    assert!(here.text().contains("Juniper") && there.text().contains("Clover"));
    Ok(())
}
