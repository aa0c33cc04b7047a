//! The desk in a real browser, on real worker processes. Only the model is scripted.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests fail by panicking")]

mod browser;
mod guard;
mod page;
mod scene;
#[path = "../../examples/demo/story.rs"]
mod story;
mod workers;
