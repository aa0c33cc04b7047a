//! The built-in tools of longrein's embedded engine: files, search, the shell and the web.
//!
//! A call takes three steps. [`Workspace::prepare`] checks the input and gives a [`Call`]. The
//! engine decides on its [`Access`]. Then [`Call::run`] gives an [`Outcome`]. This crate knows
//! nothing of models, hooks or permission rules.
//!
//! ```
//! use std::sync::Arc;
//! use longrein_tools::{Access, Guard, Tool, Workspace, WorkspaceConfig};
//! use tokio_util::sync::CancellationToken;
//!
//! struct NoRules;
//! impl Guard for NoRules {}
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let config = WorkspaceConfig::new(std::env::current_dir()?, std::env::temp_dir().join("out"));
//! let workspace = Workspace::new(config);
//! let input = serde_json::from_str(r#"{ "file_path": "Cargo.toml" }"#)?;
//! let call = workspace.prepare(Tool::Read, &input).await?;
//! assert!(matches!(call.access(), Access::Read(_)));
//! let outcome = call.run(Arc::new(NoRules), &CancellationToken::new()).await;
//! assert!(outcome.content.text().contains("[package]"));
//! # Ok(()) }
//! ```

mod access;
mod call;
mod checkpoints;
mod definition;
mod environment;
mod files;
mod fs;
pub mod limits;
mod outcome;
mod search;
mod shell;
mod web;
mod workspace;

pub use access::{Access, Guard, HostAccess, Target};
pub use call::{Call, Refusal};
pub use checkpoints::Checkpoints;
pub use definition::Tool;
pub use environment::Environment;
pub use outcome::Outcome;
pub use shell::{BackgroundCommand, CommandHandle, Ending, Lines, Sandbox, SandboxError};
pub use url::Url;
pub use workspace::{Workspace, WorkspaceConfig};
