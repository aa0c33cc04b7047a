//! Runs the job in its argument on the CLI engine.

#[tokio::main]
async fn main() -> Result<(), longrein::BoxError> {
    let job = std::env::args().nth(1).ok_or("there is no job")?;
    longrein_bench::run(&job, longrein::Options::new()).await
}
