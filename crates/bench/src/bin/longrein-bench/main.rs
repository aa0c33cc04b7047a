//! Measures longrein beside the official SDKs, on the same work against the same scripted API.
//!
//! The API is in this process, and each host is a process of its own. Arguments pick workloads.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "the figures are the product")]

mod arena;
mod cargo;
mod contender;
mod report;
mod roles;
mod transcript;
mod workloads;

use std::process::ExitCode;

use longrein_bench::{Result, serve};

#[tokio::main]
async fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let outcome = if args.first().is_some_and(|arg| arg == roles::HOST) {
        serve(roles::full_host).await
    } else if args.iter().any(|arg| arg.starts_with("--input-format")) {
        roles::bursting_engine(&args)
    } else {
        run(&args).await
    };
    outcome.map_or_else(
        |error| {
            eprintln!("longrein-bench: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(chosen: &[String]) -> Result {
    let workloads = workloads::all();
    let names: Vec<_> = workloads.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|arg| !names.contains(&arg.as_str())) {
        return Err(format!("there is no workload {unknown:?}, only {}", names.join(", ")).into());
    }
    for (name, workload) in workloads {
        if chosen.is_empty() || chosen.iter().any(|arg| arg == name) {
            workload.await?;
        }
    }
    Ok(())
}
