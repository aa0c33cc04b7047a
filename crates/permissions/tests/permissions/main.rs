//! The permission policy, against real directories and a real bash.
#![cfg(unix)]
#![allow(clippy::panic, clippy::unwrap_used)]

mod bash;
mod commands;
mod paths;
mod settings;
mod support;
mod tools;
mod updates;
