//! Measures longrein beside the official SDKs, on the same work against the same scripted API.
//!
//! The API is in this process, and each host is a process of its own. Arguments pick workloads.

#![allow(clippy::print_stdout, reason = "the figures are the product")]

mod arena;
mod cargo;
mod contender;
mod report;
mod transcript;
mod workloads;

use longrein::{BoxError, Engine, Options};

type Result<T = ()> = std::result::Result<T, BoxError>;

#[tokio::main]
async fn main() -> Result {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if let [role, job] = &args[..]
        && role == "--host"
    {
        return longrein_bench::run(job, Options::new().engine(Engine::Embedded)).await;
    }

    let workloads = workloads::all();
    let names: Vec<_> = workloads.iter().map(|(name, _)| *name).collect();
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
