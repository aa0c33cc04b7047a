//! The SDKs that are compared, each run as a process of its own.

use std::path::{Path, PathBuf};

use longrein_bench::job::Job;
use longrein_testkit::{pinned_cli, pinned_python, pinned_sdk};

use crate::report::Row;
use crate::{Result, cargo, roles};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Contender {
    TypeScript,
    Python,
    /// longrein with its default features, unless the job names a store.
    Cli,
    Embedded,
    /// The TypeScript SDK, with `longrein-engine` in place of Claude Code.
    TypeScriptOnEngine,
    /// Claude Code with no SDK.
    Bare,
    /// A floor: the TypeScript SDK on an engine that does nothing.
    TypeScriptAlone,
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
            Self::Bare => Row::new("no SDK, plain tokio", figures),
            Self::TypeScriptAlone => Row::new("floor: TypeScript SDK, no engine", figures),
        }
    }

    /// The host's program and arguments. An engine that `job` names replaces the contender's own.
    pub(crate) fn command(self, job: &Job) -> Result<(PathBuf, Vec<PathBuf>)> {
        let (program, mut args) = match self {
            Self::Cli if job.store.is_none() => (cargo::host(cargo::HOST)?, vec![]),
            Self::Cli | Self::Embedded => (std::env::current_exe()?, vec![roles::HOST.into()]),
            Self::Bare => (cargo::host(cargo::BARE_HOST)?, vec![]),
            Self::Python => (pinned_python()?, vec![driver("host.py")]),
            _ => (which::which("node")?, vec![driver("host.mjs"), pinned_sdk()?]),
        };
        let job = Job { cli: job.cli.clone().or(self.engine()?), ..job.clone() };
        args.push(serde_json::to_string(&job)?.into());
        Ok((program, args))
    }

    fn engine(self) -> Result<Option<PathBuf>> {
        Ok(match self {
            Self::Embedded => None,
            Self::TypeScriptOnEngine => Some(cargo::executable("longrein-engine")?),
            Self::TypeScriptAlone => Some(driver("idle-engine.sh")),
            _ => Some(pinned_cli()?),
        })
    }
}

fn driver(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers").join(name)
}
