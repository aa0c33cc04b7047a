//! The client against real servers on loopback.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests fail by panicking")]

mod configuration;
mod history;
mod models;
mod network;
mod requests;
mod retries;
mod streaming;
mod support;
