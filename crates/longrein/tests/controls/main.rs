//! Controls and warm starts, on the real CLI.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mcp.rs"]
mod mcp_server;
#[path = "../support/mod.rs"]
mod support;

mod common;
mod compaction;
mod files;
mod kept_files;
mod mcp;
mod pool;
mod session;
mod spare;
mod tasks;
mod web;
