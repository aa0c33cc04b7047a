//! The engine at the level of frames, beside the real CLI.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod crashes;
mod deferral;
mod inputs;
mod order;
mod requests;
mod resume;
mod support;
