//! The bubblewrap sandbox of commands.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use longrein_protocol::tool::BashInput;
use longrein_protocol::{Extra, SandboxNetwork, SandboxSettings};
use tokio::process::Command;

use super::mounts::{FileRules, Mount};
use super::placeholder::Placeholders;
use super::seccomp;
use crate::{Environment, Guard, fs, limits};

/// The one key in `extra` that is honoured.
const BWRAP_PATH: &str = "bwrapPath";

/// Why there is no sandbox.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SandboxError {
    /// The named setting cannot be enforced.
    #[error("the embedded engine cannot enforce {0}")]
    Unsupported(String),
    /// Bubblewrap is missing, or cannot run here.
    #[error("the sandbox cannot start: {0}")]
    Unavailable(String),
}

use SandboxError::{Unavailable, Unsupported};

/// A sandbox that has been seen to work. Clones share it.
///
/// Commands can read everything and write only to the working directories and a `/tmp` of their
/// own, as adjusted by the file rules. They have no network unless `allowed_domains` is `["*"]`.
#[derive(Debug, Clone)]
pub struct Sandbox(Arc<Policy>);

#[derive(Debug)]
struct Policy {
    bwrap: PathBuf,
    files: FileRules,
    has_network: bool,
    filter: Option<Vec<u8>>,
    shares_proc: bool,
    excluded: Vec<String>,
    may_leave: bool,
}

impl Sandbox {
    /// Builds the sandbox of a session in `cwd`, and proves it by running a command in it.
    ///
    /// It is `None` if the settings leave it off, or if it is unavailable and they say to go on
    /// without it. Relative paths in them start from `cwd`.
    pub async fn start(
        settings: &SandboxSettings,
        cwd: &Path,
        additional_directories: &[PathBuf],
        env: &Environment,
    ) -> Result<Option<Self>, SandboxError> {
        if settings.enabled != Some(true) {
            return Ok(None);
        }
        if !cfg!(target_os = "linux") {
            return Err(Unsupported("`sandbox` on a system other than Linux".into()));
        }
        refuse_unknown("sandbox", &settings.extra)?;
        let network = settings.network.clone().unwrap_or_default();
        let files = settings.filesystem.clone().unwrap_or_default();
        refuse_unknown("sandbox.filesystem", &files.extra)?;
        let bwrap = settings.extra.get(BWRAP_PATH).and_then(|path| path.as_str());
        let bwrap = bwrap.map(PathBuf::from).or_else(|| env.find("bwrap"));
        let (root, others, variables) =
            (cwd.to_owned(), additional_directories.to_vec(), env.clone());
        let survey = move || FileRules::new(files, &root, &others, &variables);
        let files = tokio::task::spawn_blocking(survey).await;
        let sandbox = Self(Arc::new(Policy {
            bwrap: bwrap.unwrap_or_else(|| "/usr/bin/bwrap".into()),
            files: files.map_err(|error| Unavailable(error.to_string()))??,
            has_network: has_network(&network)?,
            filter: socket_filter(&network)?,
            shares_proc: settings.enable_weaker_nested_sandbox == Some(true),
            excluded: settings.excluded_commands.clone().unwrap_or_default(),
            may_leave: settings.allow_unsandboxed_commands != Some(false),
        }));
        match sandbox.check(cwd, env).await {
            Ok(()) => Ok(Some(sandbox)),
            Err(_) if settings.fail_if_unavailable == Some(false) => Ok(None),
            Err(error) => Err(Unavailable(format!(
                "{}: {error}. It needs bubblewrap, and a kernel that lets it make namespaces",
                sandbox.0.bwrap.display()
            ))),
        }
    }

    async fn check(&self, cwd: &Path, env: &Environment) -> io::Result<()> {
        let (mut command, mut held) = self.command(env, cwd, Path::new("/bin/sh"), None)?;
        let output = command.args(["-c", ":"]).current_dir(cwd).kill_on_drop(true).output();
        let output = tokio::time::timeout(limits::SANDBOX_CHECK_TIME, output).await??;
        held.release();
        let complaint = || io::Error::other(String::from_utf8_lossy(output.stderr.trim_ascii()));
        output.status.success().then_some(()).ok_or_else(complaint)
    }

    /// Whether this call runs inside.
    pub(super) fn covers(&self, input: &BashInput) -> bool {
        let leaves = self.0.may_leave && input.dangerously_disable_sandbox == Some(true);
        !leaves && !self.0.excluded.iter().any(|pattern| excludes(pattern, input.command.trim()))
    }

    /// A command that runs `program` inside, and what must be held while it does. Blocks on the
    /// file system.
    pub(super) fn command(
        &self,
        env: &Environment,
        cwd: &Path,
        program: &Path,
        guard: Option<&dyn Guard>,
    ) -> io::Result<(Command, Placeholders)> {
        let policy = &*self.0;
        let (mut files, mut held) = (policy.files.clone(), Placeholders::default());
        guard.into_iter().for_each(|guard| files.add_denials(guard));
        let mounts = files.mounts(&mut held)?;
        let mut command = env.command(&policy.bwrap);
        command.args(["--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        command.args(["--unshare-pid", "--unshare-ipc", "--ro-bind", "/", "/"]);
        command.args(["--tmpfs", "/tmp", "--setenv", "TMPDIR", "/tmp"]);
        if !policy.has_network {
            command.arg("--unshare-net");
        }
        for (path, mount) in &mounts {
            // Bubblewrap follows links, and an earlier command could have planted one.
            if fs::resolve(path)? != *path {
                let path = path.display();
                return Err(io::Error::other(format!("{path} is a link, which cannot be locked")));
            }
            match mount {
                _ if !path.exists() => continue,
                Mount::Writable => command.arg("--bind").arg(path),
                Mount::ReadOnly => command.arg("--ro-bind").arg(path),
                Mount::Hidden if path.is_dir() => command.arg("--tmpfs"),
                Mount::Hidden => command.args(["--ro-bind", "/dev/null"]),
            }
            .arg(path);
        }
        // Last, so that paths could be mounted inside. A write there would otherwise seem to work.
        for (path, _) in mounts.iter().filter(|(_, mount)| *mount == Mount::Hidden) {
            if path.is_dir() {
                command.arg("--remount-ro").arg(path);
            }
        }
        if !policy.shares_proc {
            command.args(["--proc", "/proc"]);
        }
        // Without `--chdir`, a directory that is not visible inside is silently swapped for another.
        command.args(["--dev", "/dev", "--chdir"]).arg(cwd).stdin(Stdio::null());
        if let Some(filter) = &policy.filter {
            let (reader, mut writer) = io::pipe()?;
            writer.write_all(filter)?;
            command.args(["--seccomp", "0"]).stdin(reader);
        }
        // With a shell as the first process, bubblewrap exits only once every other has ended.
        command.args(["--as-pid-1", "--", "/bin/sh", "-c", r#""$@"; exit"#, "sh"]).arg(program);
        Ok((command, held))
    }
}

/// Whether `pattern`, such as `docker`, `docker *` or `docker:*`, names the command. Only a lone
/// plain command can be excluded, so that nothing rides out of the sandbox behind it.
fn excludes(pattern: &str, command: &str) -> bool {
    let prefix = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")).unwrap_or(pattern);
    !command.contains([';', '&', '|', '<', '>', '(', ')', '$', '`', '\n'])
        && command.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

fn refuse_unknown(level: &str, extra: &Extra) -> Result<(), SandboxError> {
    let unknown = extra.iter().find(|(key, _)| *key != BWRAP_PATH);
    unknown.map_or(Ok(()), |(key, _)| Err(Unsupported(format!("`{level}.{key}`"))))
}

fn has_network(network: &SandboxNetwork) -> Result<bool, SandboxError> {
    refuse_unknown("sandbox.network", &network.extra)?;
    let allowed = network.allowed_domains.as_deref().unwrap_or_default();
    let is_open = allowed.iter().any(|domain| domain == "*");
    let denies = network.denied_domains.as_ref().is_some_and(|denied| !denied.is_empty());
    let needs_proxy = [
        ("allowedDomains", !is_open && !allowed.is_empty()),
        ("deniedDomains", is_open && denies),
        ("httpProxyPort", network.http_proxy_port.is_some()),
        ("socksProxyPort", network.socks_proxy_port.is_some()),
    ];
    match needs_proxy.into_iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => Err(Unsupported(format!(
            "`sandbox.network.{key}`: the network is off, or on with `allowedDomains: [\"*\"]`"
        ))),
        None => Ok(is_open),
    }
}

fn socket_filter(network: &SandboxNetwork) -> Result<Option<Vec<u8>>, SandboxError> {
    if network.allow_all_unix_sockets == Some(true) {
        return Ok(None);
    }
    if network.allow_unix_sockets.as_ref().is_some_and(|sockets| !sockets.is_empty()) {
        return Err(Unsupported("`sandbox.network.allowUnixSockets`, only all or none".into()));
    }
    let unknown = || Unsupported("a ban on Unix sockets on this processor".into());
    seccomp::no_unix_sockets().map(Some).ok_or_else(unknown)
}
