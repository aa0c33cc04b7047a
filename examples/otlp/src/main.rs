//! Runs an agent that can only read, and exports its spans by OTLP over HTTP.
//!
//! ```sh
//! ANTHROPIC_API_KEY=... cargo run -p longrein-otlp -- "What is in this directory?"
//! ```
//!
//! The collector is at `OTEL_EXPORTER_OTLP_ENDPOINT`, or else at `http://localhost:4318`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

use std::process::ExitCode;

use longrein::{BoxError, Engine, Options, ResultMessage, query};
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Instrument, Level};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), BoxError> {
    let prompt = std::env::args().nth(1).ok_or("give the prompt as the argument")?;
    let provider = export_spans()?;

    let done = ask(prompt).inspect(|done| println!("{}", done.text()));

    // A run that failed has spans too. They leave in batches, so the last are still here.
    let exported = provider.force_flush().and(provider.shutdown());
    done?;
    Ok(exported.map_err(|error| format!("the spans were not exported: {error}"))?)
}

fn export_spans() -> Result<SdkTracerProvider, BoxError> {
    let provider = SdkTracerProvider::builder()
        .with_resource(Resource::builder().with_service_name(env!("CARGO_PKG_NAME")).build())
        .with_batch_exporter(SpanExporter::builder().with_http().build()?)
        .build();
    // Other libraries' logs can hold what is said to the model.
    let ours = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), Level::INFO)
        .with_target("longrein", Level::INFO);
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("longrein"));
    tracing_subscriber::registry().with(ours).with(layer).try_init()?;
    Ok(provider)
}

#[tokio::main]
async fn ask(prompt: String) -> longrein::Result<ResultMessage> {
    let options = Options::new().engine(Engine::Embedded).tools(["Read", "Glob", "Grep"]);
    // The run's span is a child of your own, as it would be of a web request's.
    let run = async { query(prompt, options).await?.finish().await };
    run.instrument(tracing::info_span!("ask")).await
}
