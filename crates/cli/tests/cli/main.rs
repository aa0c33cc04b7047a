//! The executables, on a scripted model.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "this is test code")]

#[path = "../../../longrein/tests/support/mod.rs"]
mod support;

mod embedded;
mod engine;
#[cfg(target_os = "linux")]
mod limits;
mod process;
mod prompts;
mod run;
mod sessions;
