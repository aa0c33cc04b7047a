//! Child processes that end, with all that they started, when their owner or their host does.
//!
//! On Unix each child leads a process group, and a watchdog ends the groups even when the host gets
//! SIGKILL. On Linux it also ends the groups of the child's descendants, and a [`Lineage`] finds a
//! daemon, which has left both its group and its parent. On other systems than Unix only the child
//! itself is ended, and only by a host that is still alive.

mod lineage;
#[cfg(unix)]
mod watchdog;

use std::io;
use std::process::ExitStatus;

pub use lineage::Lineage;
#[cfg(unix)]
use nix::sys::signal::{Signal, killpg};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// The variables that hold the model's credentials, which no tool's process may get.
pub const MODEL_CREDENTIALS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_AWS_API_KEY",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
];

/// How long a group has between SIGTERM and SIGKILL.
#[cfg(unix)]
const GRACE: std::time::Duration = std::time::Duration::from_secs(1);

/// A child process and its descendants. Dropping it ends them, without needing a runtime.
#[derive(Debug)]
pub struct ProcessGroup {
    child: Child,
    /// Absent once the group has ended, since its id may then be given to another.
    #[cfg(unix)]
    id: Option<nix::unistd::Pid>,
}

impl ProcessGroup {
    /// Starts `command` as the leader of a new group, out of reach of the terminal's Ctrl-C.
    pub fn spawn(command: impl Into<Command>) -> io::Result<Self> {
        let mut command = command.into();
        #[cfg(unix)]
        {
            let mut child = command.process_group(0).spawn()?;
            let id = child.id().map(|id| nix::unistd::Pid::from_raw(id.cast_signed()));
            if let Some(Err(error)) = id.map(watchdog::watch) {
                child.start_kill()?;
                return Err(io::Error::other(format!("cannot start the `sh` watchdog: {error}")));
            }
            Ok(Self { child, id })
        }
        #[cfg(not(unix))]
        Ok(Self { child: command.kill_on_drop(true).spawn()? })
    }

    /// Takes the leader's pipes.
    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.child.stdin.take(), self.child.stdout.take(), self.child.stderr.take())
    }

    /// Waits for the leader to exit, then ends what it left running. It is safe to cancel.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await?;
        #[cfg(unix)]
        if let Some(id) = self.id.take() {
            match killpg(id, None) {
                Ok(()) => watchdog::end(id),
                Err(_) => watchdog::forget(id),
            }
        }
        Ok(status)
    }

    /// Sends the group SIGTERM, and a second later SIGKILL, and waits for the leader.
    pub async fn terminate(&mut self) -> io::Result<ExitStatus> {
        #[cfg(unix)]
        if let Some(id) = self.id {
            watchdog::end(id);
            if let Ok(status) = tokio::time::timeout(GRACE, self.wait()).await {
                return status;
            }
            // It fails only when the group is already gone.
            _ = killpg(id, Signal::SIGKILL);
        }
        #[cfg(not(unix))]
        self.child.start_kill()?;
        self.wait().await
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            watchdog::end(id);
        }
    }
}
