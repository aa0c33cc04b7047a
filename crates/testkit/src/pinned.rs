//! Known releases of Claude Code and the official SDKs, installed under cargo's target directory.

use std::env::{self, consts};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The release of the npm package `@anthropic-ai/claude-agent-sdk` that [`pinned_cli`] comes from.
pub const PINNED_SDK_VERSION: &str = "0.3.358";

const PACKAGE: &str = "@anthropic-ai/claude-agent-sdk";
const PYTHON_SDK_VERSION: &str = "0.2.205";
const PYTHON_IN_VENV: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// The Claude Code executable of [`PINNED_SDK_VERSION`]. It is never any other `claude`.
///
/// The first call blocks while `npm` installs it under cargo's target directory. Any number of
/// threads and processes may call this at once.
pub fn pinned_cli() -> io::Result<PathBuf> {
    executable(&installation()?)
}

/// The directory of the official TypeScript SDK, with `sdk.mjs` and `sdk.d.ts`.
///
/// It is installed together with [`pinned_cli`].
#[doc(hidden)] // Not API: it serves longrein's own tests.
pub fn pinned_sdk() -> io::Result<PathBuf> {
    Ok(installation()?.join("node_modules").join(PACKAGE))
}

/// A Python interpreter that has a known release of the official Python SDK.
///
/// The first call blocks while `pip` installs it. The error is of the kind
/// [`NotFound`](ErrorKind::NotFound) if there is no `python3`.
#[doc(hidden)] // Not API: it serves longrein's own tests.
pub fn pinned_python() -> io::Result<PathBuf> {
    let venv = install_once("claude-agent-sdk-python", PYTHON_SDK_VERSION, install_python)?;
    Ok(venv.join(PYTHON_IN_VENV))
}

fn installation() -> io::Result<PathBuf> {
    install_once("claude-agent-sdk", PINNED_SDK_VERSION, install_npm)
}

fn install_once(
    name: &str,
    version: &str,
    install: fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let parent = target_dir()?.join(name);
    let installed = parent.join(version);
    if installed.exists() {
        return Ok(installed);
    }
    fs::create_dir_all(&parent)?;
    let lock = File::create(parent.join("lock"))?;
    lock.lock()?;
    if !installed.exists() {
        let staging = parent.join("staging");
        // A killed process leaves its attempt here, and its child may still be writing to it.
        let _ = fs::remove_dir_all(&staging);
        let prefix = staging.join(uuid::Uuid::new_v4().to_string());
        // Only a complete installation gets the final name.
        install(&prefix)?;
        fs::rename(prefix, &installed)?;
    }
    Ok(installed)
}

fn install_python(venv: &Path) -> io::Result<()> {
    let package = format!("claude-agent-sdk=={PYTHON_SDK_VERSION}");
    let purpose = format!("install {package}");
    run(Command::new("python3").args(["-m", "venv"]).arg(venv), &purpose)?;
    let mut pip = Command::new(venv.join(PYTHON_IN_VENV));
    run(pip.args(["-m", "pip", "install", "--quiet", &package]), &purpose).map(drop)
}

fn install_npm(prefix: &Path) -> io::Result<()> {
    fs::create_dir_all(prefix)?;
    let package = format!("{PACKAGE}@{PINNED_SDK_VERSION}");
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args(["install", "--include=optional", "--ignore-scripts", "--no-audit", "--no-fund"]);
    run(npm.arg("--prefix").arg(prefix).arg(&package), &format!("install {package}"))?;
    // The executable is an optional dependency, so npm succeeds even if it could not fetch it.
    executable(prefix).map(drop)
}

fn executable(prefix: &Path) -> io::Result<PathBuf> {
    let os = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let arch = match consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    // npm picks the machine's C library, which need not be this program's. Old npm installs both.
    let libcs = if cfg!(target_env = "musl") { ["-musl", ""] } else { ["", "-musl"] };
    let package = format!("{PACKAGE}-{os}-{arch}");
    let file = format!("claude{}", consts::EXE_SUFFIX);
    libcs
        .iter()
        .map(|libc| prefix.join("node_modules").join(format!("{package}{libc}")).join(&file))
        .find(|path| path.is_file())
        .ok_or_else(|| {
            let message = format!("npm did not install {package} in {}", prefix.display());
            io::Error::new(ErrorKind::NotFound, message)
        })
}

fn target_dir() -> io::Result<PathBuf> {
    let is_cargos = |dir: &&Path| {
        fs::read_to_string(dir.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.contains("cargo"))
    };
    if let Some(dir) = env::current_exe()?.ancestors().find(is_cargos) {
        return Ok(dir.to_owned());
    }
    // Doctests run from a temporary directory, and cargo tags only directories that it made.
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Value = serde_json::from_slice(&run(&mut cargo, "find the target directory")?)?;
    let dir = metadata["target_directory"].as_str();
    dir.map(PathBuf::from).ok_or_else(|| io::Error::other("cargo named no target directory"))
}

/// The standard output of a command that succeeded.
fn run(command: &mut Command, purpose: &str) -> io::Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        let message =
            format!("cannot {purpose}: `{program}` is needed, and did not start: {error}");
        io::Error::new(error.kind(), message)
    })?;
    if !output.status.success() {
        let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
        let message = format!("cannot {purpose}: `{program}` failed ({status}): {}", stderr.trim());
        return Err(io::Error::other(message));
    }
    Ok(output.stdout)
}
