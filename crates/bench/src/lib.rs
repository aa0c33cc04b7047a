//! What the benchmark shares with the hosts that are written in Rust.

pub mod host;
pub mod job;
pub mod usage;

use std::io::Write as _;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::job::{Job, Run, Sample};

/// Any failure ends the benchmark.
pub type Result<T = ()> = std::result::Result<T, longrein::BoxError>;

/// How long an engine that was started early is given to fall quiet.
pub const SETTLING: Duration = Duration::from_secs(1);

/// Does `work` as often as `job` says. What it returns beside its run is kept until the end.
pub async fn measure<T>(job: &Job, work: impl AsyncFn() -> Result<(Run, T)>) -> Result<Sample> {
    let (began, cpu_before) = (Instant::now(), usage::cpu_ms()?);
    let runs = stream::iter(0..job.runs).map(async |_| {
        let began = Instant::now();
        let (run, held) = work().await?;
        Result::Ok((Run { wall_ms: millis(began), ..run }, held))
    });
    let (runs, _held): (_, Vec<_>) = runs.buffer_unordered(job.at_once).try_collect().await?;
    Ok(Sample {
        runs,
        wall_ms: millis(began),
        cpu_ms: usage::cpu_ms()? - cpu_before,
        // The peak in `getrusage` would be the parent's, which it keeps across `exec`.
        peak_mb: usage::megabytes("self", "status", "VmHWM")?,
        private_mb: usage::megabytes("self", "status", "RssAnon")?,
    })
}

/// Is a host's `main`: hands the job in its last argument to `host`, and prints the sample.
pub async fn serve(host: impl AsyncFnOnce(Job) -> Result<Sample>) -> Result {
    let job = serde_json::from_str(&std::env::args().next_back().unwrap_or_default())?;
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&host(job).await?)?)?)
}

/// The milliseconds that have passed.
pub fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}
