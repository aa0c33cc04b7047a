//! The programs that are measured.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::Result;

pub(crate) const HOST: &str = "longrein-bench-host";
pub(crate) const BARE_HOST: &str = "longrein-bench-bare";

/// One of the executables that `run.sh` has built.
pub(crate) fn executable(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("../release-lto").join(name))
}

/// Where the hosts are built. They are built alone, or cargo would give them this program's features.
pub(crate) fn host_target() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("default-features"))
}

pub(crate) fn build_host(name: &str, profile: &str) -> Result {
    cargo(&["build", "--no-default-features", "--bin", name, "--profile", profile])
}

/// Removes what was built of the hosts themselves, and leaves their dependencies.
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

/// A release build of [`HOST`] or [`BARE_HOST`].
pub(crate) fn host(name: &str) -> Result<PathBuf> {
    static BUILT: OnceLock<Result> = OnceLock::new();
    let build = || [HOST, BARE_HOST].iter().try_for_each(|name| build_host(name, "release"));
    BUILT.get_or_init(build).as_ref().map_err(ToString::to_string)?;
    Ok(host_target()?.join("release").join(name))
}
