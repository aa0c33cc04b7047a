//! Sessions against the real Claude Code, the official SDK and a real PostgreSQL server.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod api;
#[cfg(unix)]
mod cli;
mod files;
mod fixtures;
#[cfg(unix)]
mod mirror;
#[cfg(unix)]
mod parity;
#[cfg(all(unix, feature = "postgres"))]
mod postgres;
mod writer;
