//! Measures longrein beside the official SDKs, on the same work against the same scripted API.
//!
//! The API is in this process, and each host is a process of its own. Arguments pick workloads.

#![allow(clippy::print_stdout, reason = "the figures are the product")]

mod contender;
mod host;
mod job;
mod memory;
mod report;
mod runs;
mod usage;
mod warm;

use futures_util::FutureExt;
use longrein::BoxError;

type Result<T = ()> = std::result::Result<T, BoxError>;

#[tokio::main]
async fn main() -> Result {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if let [role, job] = &args[..]
        && role == "--host"
    {
        return host::run(serde_json::from_str(job)?).await;
    }

    let workloads = [
        ("reply", runs::one_reply().boxed_local()),
        ("read", runs::read_turns().boxed_local()),
        ("bash", runs::bash_turns().boxed_local()),
        ("stream", runs::stream().boxed_local()),
        ("throughput", runs::throughput().boxed_local()),
        ("memory", memory::waiting_sessions().boxed_local()),
        ("warm", warm::first_request().boxed_local()),
    ];
    let names = workloads.each_ref().map(|(name, _)| *name);
    if let Some(unknown) = args.iter().find(|arg| !names.contains(&arg.as_str())) {
        return Err(format!("there is no workload {unknown:?}, only {names:?}").into());
    }
    for (name, workload) in workloads {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            workload.await?;
        }
    }
    Ok(())
}
