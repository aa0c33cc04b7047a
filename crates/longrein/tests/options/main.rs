//! What each option does to a run, and which options are refused before one starts.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mcp.rs"]
mod mcp_server;
#[path = "../support/mod.rs"]
mod support;

#[cfg(feature = "embedded")]
mod embedded;
mod extensions;
mod mcp;
mod model;
#[cfg(feature = "embedded")]
mod permissions;
mod process;
mod prompts;
mod refusals;
mod rendering;
mod sandbox;
mod secrets;
mod sessions;
mod settings;
mod tools;

use longrein::{Client, Error, Options};
use longrein_testkit::Request;

use crate::support::soon;

/// Why a session with these options does not start.
async fn refusal(options: Options) -> Error {
    soon(Client::connect(options)).await.map(drop).unwrap_err()
}

#[track_caller]
fn assert_mentions(text: &(impl ToString + ?Sized), part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:.2000}");
}

/// The tools that the model may call.
fn offered(request: &Request) -> Vec<&str> {
    request.tool_names().into_iter().filter(|name| *name != "DeferredToolPlaceholder").collect()
}

/// More than a command line can hold in one argument.
fn large_text() -> String {
    "0123456789".repeat(30_000)
}
