//! A pool keeps engines started, so that a prompt does not wait for one.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use std::time::Instant;

use longrein::{BoxError, Claim, Pool, PoolOptions};
use longrein_testkit::Reply;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([Reply::text("Hello!")]).await?;
    let pool =
        Pool::start(playground.options.clone(), PoolOptions::new().sessions(1).spares(1)).await?;

    let began = Instant::now();
    let done = pool.query("Say hello").await?.finish().await?;
    println!("{} (in {:?})", done.text(), began.elapsed());

    // A spare can work in any directory.
    let elsewhere = playground.files.path("elsewhere");
    std::fs::create_dir(&elsewhere)?;
    let done = pool.claim(Claim::new(elsewhere)).await?.query("Say hello").finish().await?;
    println!("{}", done.text());
    Ok(())
}
