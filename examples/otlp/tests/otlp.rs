//! The example, against a collector and a scripted model on loopback.

#![allow(clippy::unwrap_used, reason = "this is test code")]

use std::process::Output;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use longrein_testkit::{Reply, ScriptedApi, Sealed};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;

/// Runs the example with a collector that answers `status`, and returns the spans that it was sent.
async fn export(script: Vec<Reply>, status: StatusCode) -> (Output, Vec<Value>) {
    let spans = Arc::new(Mutex::new(Vec::new()));
    let received = Arc::clone(&spans);
    let collect = move |Json(batch): Json<Value>| async move {
        let batch = batch["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
        received.lock().unwrap().extend_from_slice(batch);
        (status, Json(json!({})))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let collector = Router::new().route("/v1/traces", post(collect));
    tokio::spawn(axum::serve(listener, collector).into_future());

    let api = ScriptedApi::start(script).await.unwrap();
    let sealed = Sealed::new(&api).unwrap();
    sealed.write("PRIVATE.txt", "PRIVATE").unwrap();
    let mut example = Command::from(sealed.command(env!("CARGO_BIN_EXE_longrein-otlp")));
    example.arg("PRIVATE").env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint);
    let output = example.output().await.unwrap();
    (output, std::mem::take(&mut spans.lock().unwrap()))
}

fn named<'a>(spans: &'a [Value], start: &str) -> &'a Value {
    spans.iter().find(|span| span["name"].as_str().unwrap().starts_with(start)).unwrap()
}

fn attribute<'a>(span: &'a Value, key: &str) -> &'a Value {
    let attributes = span["attributes"].as_array().unwrap();
    &attributes.iter().find(|attribute| attribute["key"] == key).unwrap()["value"]
}

fn time(span: &Value, edge: &str) -> u64 {
    span[format!("{edge}TimeUnixNano")].as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_run_arrives_as_one_trace() {
    let read = Reply::tool("Read", json!({ "file_path": "PRIVATE.txt" })).cached(1000, 10);
    let (output, spans) = export(vec![read, Reply::text("PRIVATE")], StatusCode::OK).await;

    assert!(output.status.success(), "{output:?}");
    assert_eq!(spans.len(), 6);
    let [ask, run, turn, call, tool] =
        ["ask", "invoke_workflow", "invoke_agent", "chat claude-", "execute_tool Read"]
            .map(|name| named(&spans, name));
    for (parent, child) in [(ask, run), (run, turn), (turn, call), (turn, tool)] {
        assert_eq!(child["parentSpanId"], parent["spanId"]);
        assert!(time(parent, "start") <= time(child, "start"));
        assert!(time(child, "end") <= time(parent, "end"), "{child} outlasts {parent}");
    }
    const CLIENT: u8 = 3;
    assert_eq!(call["kind"], CLIENT);
    assert_eq!(attribute(call, "gen_ai.usage.input_tokens")["intValue"], "1110");
    assert_eq!(attribute(run, "gen_ai.usage.output_tokens")["intValue"], "40");
    assert!(attribute(run, "longrein.cost_usd")["doubleValue"].as_f64().unwrap() > 0.0);
    let all = json!(spans).to_string();
    assert!(!all.contains("PRIVATE") && !all.contains(Sealed::API_KEY), "{all}");
}

#[tokio::test]
async fn a_failed_run_arrives_as_an_error() {
    let (output, spans) = export(vec![Reply::error(400)], StatusCode::OK).await;

    assert!(!output.status.success());
    const ERROR: u8 = 2;
    for span in ["invoke_workflow", "invoke_agent", "chat"].map(|name| named(&spans, name)) {
        assert_eq!(span["status"]["code"], ERROR);
    }
}

#[tokio::test]
async fn a_collector_that_refuses_is_reported() {
    let (output, _) = export(vec![], StatusCode::BAD_REQUEST).await;

    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("the spans were not exported"));
}
