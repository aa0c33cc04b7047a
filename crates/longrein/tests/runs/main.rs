//! Runs and conversations on the real CLI: what they yield, how they end, and what they survive.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mod.rs"]
mod support;

mod background;
mod checklist;
mod conversation;
mod endings;
mod errors;
mod framing;
mod host;
mod processes;
mod stores;
mod subagents;
mod transports;
