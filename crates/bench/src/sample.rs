//! Running one job in a host process of its own, so that its CPU and memory are its own.

use std::path::PathBuf;

use longrein::BoxError;
use longrein_testkit::{ScriptedApi, Sealed, pinned_cli, pinned_sdk};
use serde::{Deserialize, Serialize};

/// One query, as every host understands it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) cli: PathBuf,
    pub(crate) partial_messages: bool,
}

/// What a host reports of itself. Loading the SDK is not in the times.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) wall_ms: f64,
    pub(crate) cpu_ms: f64,
    pub(crate) peak_mb: f64,
    pub(crate) deltas: usize,
    pub(crate) result_chars: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Host {
    Longrein,
    TypeScript,
}

impl Host {
    pub(crate) async fn sample(
        self,
        api: &ScriptedApi,
        partial_messages: bool,
    ) -> Result<Sample, BoxError> {
        let sealed = Sealed::new(api)?;
        let mut command = match self {
            Self::Longrein => sealed.command(std::env::current_exe()?),
            Self::TypeScript => sealed.command(which::which("node")?),
        };
        match self {
            Self::Longrein => command.arg("--host"),
            Self::TypeScript => command
                .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/drivers/query.mjs"))
                .arg(pinned_sdk()?),
        };
        command.arg(serde_json::to_string(&Job { cli: pinned_cli()?, partial_messages })?);
        let output = tokio::process::Command::from(command).output().await?;
        if !output.status.success() {
            return Err(
                format!("{self:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
            );
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
