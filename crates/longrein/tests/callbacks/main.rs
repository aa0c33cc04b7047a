//! Everything by which a host takes part in a run, on the real CLI.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mcp.rs"]
mod mcp_server;
#[path = "../support/mod.rs"]
mod support;

mod answers;
mod approvals;
#[cfg(feature = "embedded")]
mod batches;
mod common;
mod dialogs;
mod durable;
mod elicitation;
mod events;
mod gates;
mod lifecycle;
mod pending_format;
mod questions;
#[cfg(feature = "rmcp")]
mod rmcp_server;
mod structured;
mod tools;
