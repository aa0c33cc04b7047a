//! Why configuration could not be read or trusted.

use std::io;
use std::path::{Path, PathBuf};

/// Why configuration could not be read or trusted.
// Names come from a stranger's repository, so `{:?}` keeps their control characters off terminals.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A project's file could run a program or widen permissions.
    #[error(
        "{file:?} sets {key:?}, which a project may do only if you trust it. To trust it, list the \
         sources explicitly with `setting_sources`; to leave the project out, use \
         `setting_sources([SettingSource::User])`"
    )]
    #[non_exhaustive]
    Untrusted {
        /// The file.
        file: PathBuf,
        /// The key, with dots between levels, as in `permissions.defaultMode`.
        key: String,
    },
    /// A file is not UTF-8 or not valid JSON, or its front matter is not a list of keys.
    #[error("{file:?} is malformed at line {line}: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The file.
        file: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
    /// A file lacks a key that it needs, or gives one a value that it cannot have.
    #[error("{file:?} has no valid value for {key:?}")]
    #[non_exhaustive]
    Invalid {
        /// The file, or the name of a layer of settings.
        file: PathBuf,
        /// The key, with dots between levels.
        key: String,
    },
    /// Managed policy gives a key a value that it cannot have.
    #[error("the managed policy{} has an invalid value for {key:?}", in_file(file.as_deref()))]
    #[non_exhaustive]
    InvalidPolicy {
        /// The file, unless the policy came from an option.
        file: Option<PathBuf>,
        /// The key, with dots between levels.
        key: String,
    },
    /// A file or directory could not be read, is too large, or is not a regular file.
    #[error("cannot read {file:?}: {source}")]
    #[non_exhaustive]
    Unreadable {
        /// The file or directory.
        file: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn unreadable(file: &Path, source: io::Error) -> Self {
        Self::Unreadable { file: file.to_owned(), source }
    }

    pub(crate) fn invalid(file: &Path, key: impl Into<String>) -> Self {
        Self::Invalid { file: file.to_owned(), key: key.into() }
    }

    pub(crate) fn refused(file: &Path, reason: impl Into<String>) -> Self {
        Self::unreadable(file, io::Error::other(reason.into()))
    }
}

fn in_file(file: Option<&Path>) -> String {
    file.map(|file| format!(" in {file:?}")).unwrap_or_default()
}
