//! The `longrein` executable, on the real CLI and a scripted model.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "this is test code")]

#[path = "../../../longrein/tests/support/mod.rs"]
mod support;

mod process;
mod prompts;
mod run;
mod sessions;
