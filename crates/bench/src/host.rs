//! longrein's side of a job.

use std::time::Instant;

use longrein::{BoxError, Options, query};

use crate::sample::{Job, Sample};

pub(crate) async fn run(job: Job) -> Result<(), BoxError> {
    let (began, (cpu_before, _)) = (Instant::now(), usage()?);
    let options = Options::new().cli_path(job.cli).include_partial_messages(job.partial_messages);
    let mut run = query("go", options).await?;
    let mut deltas = 0;
    while let Some(message) = run.next().await {
        deltas += usize::from(message?.text_delta().is_some());
    }
    let result_chars = run.finish().await?.text().len();
    let (wall_ms, (cpu_ms, peak_mb)) = (began.elapsed().as_secs_f64() * 1e3, usage()?);
    let sample = Sample { wall_ms, cpu_ms: cpu_ms - cpu_before, peak_mb, deltas, result_chars };
    println!("{}", serde_json::to_string(&sample)?);
    Ok(())
}

/// This process's CPU time in milliseconds, and its peak memory in megabytes.
#[cfg(target_os = "linux")]
fn usage() -> Result<(f64, f64), BoxError> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    // The peak in `getrusage` would be the parent's, which it keeps across `exec`.
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    let peak_kb: f64 = peak.ok_or("the kernel reports no peak memory")?.parse()?;
    Ok((
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3,
        peak_kb / 1024.0,
    ))
}

#[cfg(not(target_os = "linux"))]
fn usage() -> Result<(f64, f64), BoxError> {
    Err("the benchmark needs Linux".into())
}
