//! What a session loads from a project, on both engines.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "this is test code")]

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod common;
#[cfg(feature = "embedded")]
mod embedded;
mod hooks;
mod instructions;
mod plugins;
mod saved;
mod skills;
