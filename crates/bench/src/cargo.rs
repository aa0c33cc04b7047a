//! The programs that are measured.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::Result;

pub(crate) const HOST: &str = "longrein-bench-host";

/// An executable that was built together with this one.
pub(crate) fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// Where [`HOST`] is built. It is built alone, or cargo would give it this program's features.
pub(crate) fn host_target() -> Result<PathBuf> {
    sibling("default-features")
}

/// Runs a cargo command on [`HOST`].
pub(crate) fn on_host(args: &[&str]) -> Result {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args).args(["--quiet", "--package", HOST, "--target-dir"]).arg(host_target()?);
    match cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status()? {
        status if status.success() => Ok(()),
        status => Err(format!("cargo {args:?} failed: {status}").into()),
    }
}

/// A release build of [`HOST`].
pub(crate) fn host() -> Result<PathBuf> {
    static BUILT: OnceLock<Result> = OnceLock::new();
    let built = BUILT.get_or_init(|| on_host(&["build", "--release"]));
    built.as_ref().map_err(ToString::to_string)?;
    Ok(host_target()?.join("release").join(HOST))
}
