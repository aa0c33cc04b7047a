//! The programs that are measured.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::Result;

const HOST: &str = "longrein-bench-host";

/// An executable that was built together with this one.
pub(crate) fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// Where [`HOST`] is built. It is built alone, or cargo would give it this program's features.
pub(crate) fn host_target() -> Result<PathBuf> {
    sibling("default-features")
}

pub(crate) fn build_host(profile: &str) -> Result {
    cargo(&["build", "--no-default-features", "--profile", profile])
}

/// Removes what was built of [`HOST`] itself, and leaves its dependencies.
pub(crate) fn clean_host(profile: &str) -> Result {
    cargo(&["clean", "--profile", profile])
}

fn cargo(args: &[&str]) -> Result {
    let mut cargo = Command::new("cargo");
    cargo
        .args(args)
        .args(["--quiet", "--package", "longrein-bench", "--target-dir"])
        .arg(host_target()?);
    match cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status()? {
        status if status.success() => Ok(()),
        status => Err(format!("cargo {args:?} failed: {status}").into()),
    }
}

/// A release build of [`HOST`].
pub(crate) fn host() -> Result<PathBuf> {
    static BUILT: OnceLock<Result> = OnceLock::new();
    let built = BUILT.get_or_init(|| build_host("release"));
    built.as_ref().map_err(ToString::to_string)?;
    Ok(host_target()?.join("release").join(HOST))
}
