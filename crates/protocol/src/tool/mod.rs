//! The inputs and outputs of Claude Code's built-in tools.
//!
//! On the wire both are plain JSON beside the tool's name. [`ToolInput::parse`] and
//! [`ToolOutput::parse`] give them types, and serializing either gives the JSON back.
//!
//! ```
//! # mod longrein { pub use longrein_protocol::tool::ToolInput; }
//! use longrein::ToolInput;
//!
//! let input = serde_json::from_str(r#"{ "command": "cargo test", "timeout": 60000 }"#)?;
//! let ToolInput::Bash(bash) = ToolInput::parse("Bash", &input) else { unreachable!() };
//! assert_eq!(bash.command, "cargo test");
//! # Ok::<(), serde_json::Error>(())
//! ```

mod agent;
mod artifact;
mod artifact_asset;
mod artifact_watch;
mod edit;
mod lenient;
mod mcp;
mod plan;
mod project;
mod question;
mod read;
mod schedule;
mod search;
mod shell;
mod table;
mod user;
mod web;
mod worktree;

pub use agent::*;
pub use artifact::*;
pub use artifact_asset::*;
pub use artifact_watch::*;
pub use edit::*;
pub use lenient::read_input;
pub use mcp::*;
pub use plan::*;
pub use project::*;
pub use question::*;
pub use read::*;
pub use schedule::*;
pub use search::*;
pub use shell::*;
pub use table::*;
pub use user::*;
pub use web::*;
pub use worktree::*;
