//! The command that starts Claude Code on this machine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use longrein_protocol::{Environment, SessionConfig};
use tempfile::TempPath;

use super::credentials::hide_from_commands;
use super::{CliOptions, Launch};
use crate::{Error, Result};

pub(super) struct Prepared {
    pub(super) command: Command,
    /// Must live as long as the process.
    pub(super) env_file: Option<TempPath>,
}

pub(super) fn prepare(config: &SessionConfig, options: &CliOptions) -> Result<Prepared> {
    let mut launch = Launch::new(config)?;
    let mut prepared = match &options.spawn {
        Some(spawn) => {
            launch.program = options.cli_path.clone().unwrap_or(launch.program);
            Prepared { command: spawn(&launch), env_file: None }
        }
        None => local(&launch, options.cli_path.as_deref(), config.expose_credentials_to_tools)?,
    };
    if let Some(name) = &options.user {
        run_as(name, &mut prepared)?;
    }
    Ok(prepared)
}

fn local(launch: &Launch, cli_path: Option<&Path>, expose_credentials: bool) -> Result<Prepared> {
    let mut command = Command::new(locate(cli_path, &launch.env)?);
    command.args(launch.args());
    if launch.env.cleared {
        command.env_clear();
    }
    for name in launch.env.changes.keys() {
        command.env_remove(name);
    }
    command.envs(launch.env());
    if let Some(cwd) = launch.cwd() {
        command.current_dir(cwd).env("PWD", cwd);
    }
    let env_file =
        (!expose_credentials).then(|| hide_from_commands(&launch.env, &mut command)).transpose();
    let env_file = env_file
        .map_err(|error| Error::connection(format!("cannot write a temporary file: {error}")))?;
    Ok(Prepared { command, env_file })
}

/// An absolute path, since the child resolves a relative one from its own working directory.
fn locate(cli_path: Option<&Path>, env: &Environment) -> Result<PathBuf> {
    let on_path = |name: &OsStr| {
        let directories = env.get("PATH").unwrap_or_default();
        // A relative entry would run a `claude` from whatever repository the host is in.
        let absolute =
            std::env::split_paths(&directories).filter(|directory| directory.is_absolute());
        which::which_in_global(name, std::env::join_paths(absolute).ok()).ok()?.next()
    };
    let (found, searched) = match cli_path {
        Some(name) if name.file_name() == Some(name.as_os_str()) => {
            (on_path(name.as_os_str()), format!("there is no {name:?} on the PATH"))
        }
        Some(path) => (
            std::path::absolute(path).ok().filter(|path| path.exists()),
            format!("{path:?} does not exist"),
        ),
        None => (
            on_path("claude".as_ref())
                .or_else(|| usual_places(env).find_map(|path| which::which(path).ok())),
            "it is not on the PATH, nor where its installers put it".to_owned(),
        ),
    };
    found.ok_or(Error::CliNotFound { searched })
}

fn usual_places(env: &Environment) -> impl Iterator<Item = PathBuf> {
    let home = env.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    let in_home = home.into_iter().flat_map(|home| {
        [".local/bin", ".claude/local", ".npm-global/bin"].map(|bin| home.join(bin))
    });
    let in_system = ["/usr/local/bin", "/opt/homebrew/bin"].map(PathBuf::from);
    in_home.chain(in_system).map(|bin| bin.join("claude")).filter(|path| path.is_absolute())
}

#[cfg(unix)]
fn run_as(name: &str, prepared: &mut Prepared) -> Result<()> {
    use std::os::unix::process::CommandExt;

    let cannot = |why: &dyn std::fmt::Display| {
        Error::invalid(format!("cannot run as `user` {name:?}: {why}"))
    };
    let user = nix::unistd::User::from_name(name).map_err(|error| cannot(&error))?;
    let user = user.ok_or_else(|| cannot(&"there is no such user"))?;
    if let Some(script) = &prepared.env_file {
        std::os::unix::fs::chown(script, Some(user.uid.as_raw()), None)
            .map_err(|error| cannot(&error))?;
    }
    prepared.command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    Ok(())
}

#[cfg(not(unix))]
fn run_as(_: &str, _: &mut Prepared) -> Result<()> {
    Err(Error::unsupported("user", "it needs Unix"))
}
