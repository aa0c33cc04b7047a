//! The SDKs that are compared, each run as a process of its own.

use std::path::Path;

use longrein_testkit::{ScriptedApi, Sealed, pinned_cli, pinned_python, pinned_sdk};

use crate::Result;
use crate::job::{Job, Sample};

/// What the model reads.
pub(crate) const FILE: &str = "notes.txt";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Contender {
    TypeScript,
    Python,
    Cli,
    Embedded,
    /// The TypeScript SDK, with `longrein-engine` in place of Claude Code.
    TypeScriptOnEngine,
}

impl Contender {
    pub(crate) const ALL: [Self; 5] =
        [Self::TypeScript, Self::Python, Self::Cli, Self::Embedded, Self::TypeScriptOnEngine];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::TypeScript => "TypeScript SDK",
            Self::Python => "Python SDK",
            Self::Cli => "longrein, CLI engine",
            Self::Embedded => "longrein, embedded",
            Self::TypeScriptOnEngine => "TypeScript SDK on longrein-engine",
        }
    }

    pub(crate) fn is_official(self) -> bool {
        matches!(self, Self::TypeScript | Self::Python)
    }

    pub(crate) async fn run(self, api: &ScriptedApi, job: &Job) -> Result<Sample> {
        let sealed = Sealed::new(api)?;
        sealed.write(FILE, "A line of an ordinary source file, about so long.\n".repeat(60))?;
        let (this, drivers) =
            (std::env::current_exe()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers"));
        let cli = match self {
            Self::Embedded => None,
            Self::TypeScriptOnEngine => Some(this.with_file_name("longrein-engine")),
            _ => Some(pinned_cli()?),
        };
        let (program, args) = match self {
            Self::Cli | Self::Embedded => (this, vec!["--host".into()]),
            Self::Python => (pinned_python()?, vec![drivers.join("host.py")]),
            _ => (which::which("node")?, vec![drivers.join("host.mjs"), pinned_sdk()?]),
        };
        let mut command = tokio::process::Command::from(sealed.command(program));
        let output = command
            .args(args)
            .arg(serde_json::to_string(&Job { cli, ..job.clone() })?)
            .output()
            .await?;
        if !output.status.success() {
            return Err(format!(
                "{} failed: {}",
                self.name(),
                String::from_utf8_lossy(&output.stderr)
            )
            .into());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
