//! What processes use, as Linux reports it.

use crate::Result;

/// A line of `/proc/PROCESS/FILE`, in megabytes.
pub fn megabytes(process: &str, file: &str, label: &str) -> Result<f64> {
    let text = std::fs::read_to_string(format!("/proc/{process}/{file}"))?;
    let kilobytes =
        text.split_whitespace().skip_while(|word| word.strip_suffix(':') != Some(label)).nth(1);
    Ok(kilobytes.ok_or_else(|| format!("the kernel reports no {label}"))?.parse::<f64>()? / 1024.0)
}

#[cfg(unix)]
pub(crate) fn cpu_ms() -> Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3)
}

#[cfg(not(unix))]
pub(crate) fn cpu_ms() -> Result<f64> {
    Err("the benchmark needs Linux".into())
}
