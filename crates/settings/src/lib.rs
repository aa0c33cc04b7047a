//! What is configured on disk for Claude Code: settings files, agents, skills and commands.
//!
//! Everything here blocks on the file system, and nothing starts a process. Programs use this
//! crate as `longrein::settings`.

mod config_dir;
mod disk;
mod error;
mod front_matter;
mod git;
mod trust;

pub use config_dir::config_dir;
pub use error::Error;
pub use front_matter::Document;
pub use trust::check_project;
