//! What is configured on disk for Claude Code: settings files, agents, skills and commands.
//!
//! Everything here blocks on the file system, and nothing starts a process. Programs use this
//! crate as `longrein::settings`. What is not re-exported there serves longrein's own crates, and
//! can change in any release.

mod config_dir;
mod disk;
mod error;
#[doc(hidden)] // Not API: it serves longrein's own crates.
pub mod file;
mod front_matter;
mod git;
mod hook_pattern;
#[cfg(feature = "load")]
pub mod load;
mod readable;
mod resolve;
mod schema;
mod settings;
mod trust;
mod warning;

pub use config_dir::config_dir;
pub use disk::read_named_file;
pub use error::Error;
pub use front_matter::Document;
pub use git::git_branch;
pub use hook_pattern::HookPattern;
pub use readable::check_files;
pub use resolve::{
    Layer, Origin, PolicyOrigin, ResolveOptions, ResolvedSettings, resolve_settings,
};
pub use settings::Settings;
pub use trust::check_project;
pub use warning::{Warning, WarningKind};
