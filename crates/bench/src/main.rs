//! Measures longrein beside the official SDKs, on the same work against the same scripted API.
//!
//! `cargo run --release -p longrein-bench [-- WORKLOAD...]`

#![allow(clippy::print_stdout, reason = "the figures are the product")]

mod host;
mod sample;
mod workloads;

use longrein::BoxError;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if let [role, job] = &args[..]
        && role == "--host"
    {
        return host::run(serde_json::from_str(job)?).await;
    }
    let wanted = |name: &str| args.is_empty() || args.iter().any(|arg| arg == name);
    if let Some(unknown) =
        args.iter().find(|arg| !["stream", "cold", "warm"].contains(&arg.as_str()))
    {
        return Err(
            format!("there is no workload {unknown:?}; there are stream, cold and warm").into()
        );
    }
    if wanted("stream") {
        workloads::stream().await?;
    }
    if wanted("cold") {
        workloads::cold().await?;
    }
    if wanted("warm") {
        workloads::warm().await?;
    }
    Ok(())
}
