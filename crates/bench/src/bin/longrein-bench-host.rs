//! Runs a job on longrein with its default features.

use longrein::Options;
use longrein::sessions::Sessions;
use longrein_bench::{Result, host, serve};

#[tokio::main]
async fn main() -> Result {
    serve(async |job| host::run(&job, Options::new(), &Sessions::local()?).await).await
}
