//! What can go wrong in building or changing a policy.

use std::io;
use std::path::PathBuf;

/// A policy could not be built, changed or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A rule cannot be parsed.
    #[error("the permission rule `{rule}` is invalid: {reason}")]
    Rule {
        /// The rule, as written.
        rule: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A settings file has a rule that cannot be parsed. The text names both.
    #[error("invalid permission rule in settings: {0}")]
    Settings(String),
    /// `bypassPermissions` was asked for, but is not available.
    #[error("the permission mode `bypassPermissions` is not available: {0}")]
    BypassUnavailable(&'static str),
    /// The named mode, setting or kind of update is not one that this crate implements.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A directory cannot be used.
    #[error("cannot resolve the directory {}", .0.display())]
    Directory(PathBuf),
    /// A settings file could not be updated. It is as it was.
    #[error("cannot save permissions to {}: {source}", file.display())]
    Save {
        /// The file.
        file: PathBuf,
        /// The cause.
        source: io::Error,
    },
}
