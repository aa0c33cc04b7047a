//! The frames that pass between a longrein host and its engine, and the configuration of a session.
//!
//! The frames are those of Claude Code's stream-json protocol. Every object keeps the fields that
//! it does not know in `extra`, and every enum has an `Unknown` variant, so a newer engine never
//! fails to decode. To build an object, start from its `Default` and set its fields.
//!
//! Nothing here does I/O. Programs use it as `longrein::protocol`.

mod config;
mod content;
mod control;
mod decode;
mod frame;
pub mod hook;
mod id;
mod json;
mod macros;
mod message;
mod permission;
mod schema;
mod secret;
mod server_tool;
mod setters;
mod stream;
pub mod tool;
mod usage;

pub use config::*;
pub use content::*;
pub use control::*;
pub use frame::*;
pub use id::*;
pub use json::*;
pub use message::*;
pub use permission::*;
pub use schema::*;
pub use secret::*;
pub use server_tool::*;
pub use stream::*;
pub use usage::*;
