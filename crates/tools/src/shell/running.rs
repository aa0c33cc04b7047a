//! A shell, from its start to its end.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use longrein_process::ProcessGroup;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdout};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::Sandbox;
use super::capture::Capture;
use super::placeholder::Placeholders;
use crate::{Environment, Guard, limits};

/// Runs the command that its arguments spell, with both streams on stdout. That frees the stderr
/// pipe to report, behind a zero byte, the directory in which a successful command ended. It is one
/// line, so that bash's messages count the lines of the command.
const WRAPPER: &str = "exec 9>&2 2>&1 </dev/null; printf -v __command %s \"$@\"; set --; \
    [ ! -f \"${CLAUDE_ENV_FILE-}\" ] || . \"$CLAUDE_ENV_FILE\" 9>&-; \
    eval -- \"$__command\" 9>&-; \
    { __status=$?; set +x; } 2>/dev/null; \
    [ $__status != 0 ] || { builtin printf '\\0'; builtin pwd -P; } >&9 2>/dev/null; \
    exit $__status";

/// How a command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this code. Death by a signal is 128 plus its number, as in a shell.
    Exited(i32),
    /// It was stopped.
    Stopped,
    /// It had to be ended, for this reason, such as printing too much.
    Failed(String),
}

#[derive(Debug)]
pub(super) struct Running {
    pub(super) capture: Capture,
    group: ProcessGroup,
    output: ChildStdout,
    report: ChildStderr,
    directory: Option<PathBuf>,
    placeholders: Placeholders,
}

impl Running {
    pub(super) async fn start(
        script: &str,
        cwd: &Path,
        env: Environment,
        sandbox: Option<(Sandbox, Arc<dyn Guard>)>,
        capture: Capture,
    ) -> io::Result<Self> {
        let bash = env.find("bash").ok_or_else(|| io::Error::other("`bash` is not on PATH"))?;
        // Without it, each bash would look the user up, and its programs would still not be told.
        let shell = env.get("SHELL").map_or_else(|| bash.clone(), PathBuf::from);
        let (mut command, placeholders) = match sandbox {
            Some((sandbox, guard)) => {
                let cwd = cwd.to_owned();
                let build = move || sandbox.command(&env, &cwd, &bash, Some(&*guard));
                tokio::task::spawn_blocking(build).await??
            }
            None => {
                let mut command = env.command(&bash);
                command.stdin(Stdio::null());
                (command, Placeholders::default())
            }
        };
        command.args(["-c", WRAPPER, "bash"]).current_dir(cwd).env("PWD", cwd).env("SHELL", shell);
        let mut rest = script;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(limits::COMMAND_PIECE));
            command.arg(piece);
            rest = after;
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = ProcessGroup::spawn(command)?;
        let (_, Some(output), Some(report)) = group.take_pipes() else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok(Self { capture, group, output, report, directory: None, placeholders })
    }

    /// Captures output until the command has ended, or gives `None` if `pause` comes first.
    pub(super) async fn drive(
        &mut self,
        stop: &CancellationToken,
        pause: impl Future<Output = ()>,
    ) -> Option<Ending> {
        let ending = self.pump(stop, pause).await.transpose()?;
        if !matches!(ending, Ok(Ending::Exited(_))) {
            self.stop().await;
        }
        Some(ending.unwrap_or_else(|e| Ending::Failed(format!("The command was ended: {e}."))))
    }

    pub(super) async fn stop(&mut self) {
        // It fails only if the shell is already gone.
        _ = self.group.terminate().await;
    }

    pub(super) fn final_directory(&mut self) -> Option<PathBuf> {
        self.directory.take()
    }

    async fn pump(
        &mut self,
        stop: &CancellationToken,
        pause: impl Future<Output = ()>,
    ) -> io::Result<Option<Ending>> {
        let mut pause = pin!(pause);
        let mut buffer = Vec::with_capacity(limits::INLINE_WORK);
        let mut is_open = true;
        let status = loop {
            tokio::select! {
                biased;
                () = stop.cancelled() => return Ok(Some(Ending::Stopped)),
                status = self.group.wait() => break status?,
                () = &mut pause => return Ok(None),
                read = self.output.read_buf(&mut buffer), if is_open => {
                    is_open = read? > 0;
                    self.capture.push(&buffer).await?;
                    buffer.clear();
                }
            }
        };
        if status.code().is_some() {
            self.placeholders.release();
        }
        // A process that has left the group can hold the pipes open for ever.
        let deadline = Instant::now() + limits::COMMAND_DRAIN_TIME;
        while is_open
            && let Ok(read) = timeout_at(deadline, self.output.read_buf(&mut buffer)).await
        {
            is_open = read? > 0;
            self.capture.push(&buffer).await?;
            buffer.clear();
        }
        let mut report = (&mut self.report).take(limits::INLINE_WORK as u64);
        _ = timeout_at(deadline, report.read_to_end(&mut buffer)).await;
        let mut parts = buffer.splitn(2, |&byte| byte == 0);
        // What comes first is from before the wrapper ran, such as the sandbox's complaints.
        self.capture.push(parts.next().unwrap_or_default()).await?;
        let directory = parts.next().and_then(|line| str::from_utf8(line).ok()?.strip_suffix('\n'));
        self.directory = directory.and_then(|directory| dunce::canonicalize(directory).ok());
        Ok(Some(Ending::Exited(exit_code(status))))
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
