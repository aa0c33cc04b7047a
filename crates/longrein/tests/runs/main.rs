//! Runs and conversations on the real CLI: what they yield, how they end, and what they survive.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mcp.rs"]
mod mcp_server;
#[path = "../support/mod.rs"]
mod support;

mod api;
mod background;
mod checklist;
mod conversation;
mod crashes;
mod credentials;
mod endings;
mod errors;
mod framing;
mod host;
#[cfg(feature = "embedded")]
mod interleavings;
#[cfg(target_os = "linux")]
mod memory;
mod processes;
#[cfg(target_os = "linux")]
mod soak;
mod spans;
mod stores;
mod subagents;
mod transcripts;
mod transports;
