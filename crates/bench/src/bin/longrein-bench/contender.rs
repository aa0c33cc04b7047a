//! The SDKs that are compared, each run as a process of its own.

use std::path::{Path, PathBuf};

use longrein_testkit::{pinned_cli, pinned_python, pinned_sdk};

use crate::report::Row;
use crate::{Result, cargo};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Contender {
    TypeScript,
    Python,
    /// longrein with its default features.
    Cli,
    Embedded,
    /// The TypeScript SDK, with `longrein-engine` in place of Claude Code.
    TypeScriptOnEngine,
}

impl Contender {
    pub(crate) const ALL: &[Self] =
        &[Self::TypeScript, Self::Python, Self::Cli, Self::Embedded, Self::TypeScriptOnEngine];

    pub(crate) fn row<const N: usize>(self, figures: [f64; N]) -> Row<N> {
        match self {
            Self::TypeScript => Row::reference("TypeScript SDK", figures),
            Self::Python => Row::reference("Python SDK", figures),
            Self::Cli => Row::new("longrein", figures),
            Self::Embedded => Row::new("longrein, embedded", figures),
            Self::TypeScriptOnEngine => Row::new("TypeScript SDK on longrein-engine", figures),
        }
    }

    /// The engine's executable.
    pub(crate) fn cli(self) -> Result<Option<PathBuf>> {
        Ok(match self {
            Self::Embedded => None,
            Self::TypeScriptOnEngine => Some(cargo::sibling("longrein-engine")?),
            _ => Some(pinned_cli()?),
        })
    }

    /// The host's program, and its arguments before the job.
    pub(crate) fn host(self) -> Result<(PathBuf, Vec<PathBuf>)> {
        let drivers = Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers");
        Ok(match self {
            Self::Cli => (cargo::host()?, vec![]),
            Self::Embedded => (std::env::current_exe()?, vec!["--host".into()]),
            Self::Python => (pinned_python()?, vec![drivers.join("host.py")]),
            _ => (which::which("node")?, vec![drivers.join("host.mjs"), pinned_sdk()?]),
        })
    }
}
