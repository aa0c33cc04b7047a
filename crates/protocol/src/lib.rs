//! The frames that pass between a longrein host and its engine, and the configuration of a session.
//!
//! This crate does no I/O. Programs use it through the `longrein` crate.

mod id;
mod json;
mod macros;
mod permission;
mod setting_source;

pub use id::*;
pub use json::*;
pub use permission::*;
pub use setting_source::*;
