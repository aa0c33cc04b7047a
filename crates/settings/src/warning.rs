//! What was left out of resolved settings, or may differ in a session.

use std::fmt;
use std::path::PathBuf;

/// Something that was left out of the resolved settings, or that a session may see otherwise.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The file or registry key. Settings that came from an option have none.
    pub file: Option<PathBuf>,
    /// The key, with dots between levels, unless the whole source is meant.
    pub key: Option<String>,
    /// What happened.
    pub kind: WarningKind,
}

/// What a [`Warning`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// The key's value is invalid, so Claude Code ignores the whole file, deny rules included.
    FileIgnored,
    /// The key's value is invalid, and is left out.
    ValueIgnored,
    /// The key's value is invalid, and the strictest one stands in for it.
    ValueReplaced,
    /// Some of the key's rules, hooks or servers are invalid, and are left out.
    ItemsIgnored,
    /// This source cannot set the key, or not to this value.
    OutOfScope,
    /// The key is kept as written, though Claude Code rewrites it or reads more settings through it.
    NotInterpreted,
    /// A session may load this source, but it was not read.
    NotRead,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file:?}")?,
            None => f.write_str("the settings of an option")?,
        }
        if let Some(key) = &self.key {
            write!(f, ": {key:?}")?;
        }
        f.write_str(match self.kind {
            WarningKind::FileIgnored => " is invalid, so the whole file is ignored",
            WarningKind::ValueIgnored => " is invalid, and is ignored",
            WarningKind::ValueReplaced => " is invalid, so its strictest value applies",
            WarningKind::ItemsIgnored => " has invalid entries, which are ignored",
            WarningKind::OutOfScope => " cannot be set here, and is ignored",
            WarningKind::NotInterpreted => {
                " is kept as written, so a session's settings may differ"
            }
            WarningKind::NotRead => " was not read, though a session may load it",
        })
    }
}
