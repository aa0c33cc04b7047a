//! Claude Code as a child process.

mod command;
mod credentials;
mod launch;
mod pattern;
mod stderr;
mod stdout;
mod version;

use std::path::PathBuf;
use std::pin::Pin;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{io, vec};

use futures_util::{FutureExt, Stream};
pub use launch::Launch;
use longrein_process::{Lineage, ProcessGroup};
use longrein_protocol::{EngineFrame, EngineInfo, HostFrame, SessionConfig};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};
pub use version::MINIMUM_CLI_VERSION;

use self::command::Prepared;
use self::credentials::Inherited;
use self::stdout::Output;
use crate::opaque::Opaque;
use crate::{Error, Result, Transport};

/// How long Claude Code has to exit by itself once it is no longer wanted.
const EXIT_GRACE: Duration = Duration::from_secs(3);
/// How long its pipes may stay open after it has exited, as when a grandchild holds them.
const DRAIN_GRACE: Duration = Duration::from_secs(2);

type Spawn = Opaque<dyn Fn(&Launch) -> Command + Send + Sync>;
type OnLine = Opaque<dyn Fn(&str) + Send + Sync>;

#[derive(Debug, Clone, Default)]
pub(crate) struct CliOptions {
    pub(crate) cli_path: Option<PathBuf>,
    pub(crate) spawn: Option<Spawn>,
    pub(crate) user: Option<String>,
    pub(crate) stderr: Option<OnLine>,
    pub(crate) max_buffer_size: Option<usize>,
}

impl CliOptions {
    /// The name of one of these options that is set.
    pub(crate) fn first_set(&self) -> Option<&'static str> {
        let Self { cli_path, spawn, user, stderr, max_buffer_size } = self;
        let options = [
            ("cli_path", cli_path.is_some()),
            ("spawn", spawn.is_some()),
            ("user", user.is_some()),
            ("stderr", stderr.is_some()),
            ("max_buffer_size", max_buffer_size.is_some()),
        ];
        options.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }
}

pub(crate) struct CliTransport {
    input: Option<mpsc::UnboundedSender<HostFrame>>,
    /// Absent once it has ended.
    output: Option<mpsc::Receiver<Output>>,
    batch: vec::IntoIter<EngineFrame>,
    /// Asks for the process to end, also when the transport is dropped.
    wanted: Option<DropGuard>,
    /// Ends with the process, in the error that its exit is unless it was asked for.
    supervisor: Option<tokio::task::JoinHandle<Error>>,
    exit: Option<Error>,
    credentials: Inherited,
    drain: Option<Pin<Box<tokio::time::Sleep>>>,
}

impl CliTransport {
    pub(crate) fn spawn(config: &SessionConfig, options: &CliOptions) -> Result<Self> {
        let Prepared { mut command, env_file } = command::prepare(config, options)?;
        let lineage = Lineage::default();
        lineage.adopt(&mut command);
        let (stdout, child_stdout) = io::pipe().map_err(Error::connection)?;
        command.stdin(Stdio::piped()).stdout(child_stdout).stderr(Stdio::piped());
        let path = PathBuf::from(command.get_program());
        let mut process = ProcessGroup::spawn(command)
            .map_err(|source| Error::CliNotExecutable { path, source: Arc::new(source) })?;
        let (Some(stdin), _, Some(stderr)) = process.take_pipes() else {
            return Err(Error::connection("the process has no pipes"));
        };

        let (input, frames) = mpsc::unbounded_channel();
        tokio::spawn(write_lines(frames, stdin));
        let unwanted = CancellationToken::new();
        let wanted = Some(unwanted.clone().drop_guard());
        let output = stdout::read(stdout, options.max_buffer_size).map_err(Error::connection)?;
        let stderr = stderr::Tail::follow(stderr, options.stderr.clone());
        let extra_flags: Vec<_> = config.extra_args.iter().map(|(flag, _)| flag.clone()).collect();
        let supervisor = tokio::spawn(async move {
            let _env_file = env_file;
            let overdue = async {
                unwanted.cancelled().await;
                tokio::time::sleep(EXIT_GRACE).await;
            };
            let status = tokio::select! {
                status = process.wait() => status,
                () = overdue => process.terminate().await,
            };
            // Its commands lead groups of their own, and it cannot end them if it was killed.
            drop(lineage);
            let stderr = stderr.finish(DRAIN_GRACE).await;
            match status {
                Ok(_) if version::rejects_our_flags(&stderr, &extra_flags) => {
                    Error::CliTooOld { found: None }
                }
                Ok(status) => Error::ProcessExit { status, stderr },
                Err(error) => Error::connection(error),
            }
        });
        Ok(Self {
            input: Some(input),
            output: Some(output),
            batch: Vec::new().into_iter(),
            wanted,
            supervisor: Some(supervisor),
            exit: None,
            credentials: Inherited::of(config),
            drain: None,
        })
    }

    /// Notes the process's exit, and is ready once its output has had time to drain.
    fn poll_exit(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if let Some(supervisor) = &mut self.supervisor {
            self.exit = Some(ready!(supervisor.poll_unpin(cx)).unwrap_or_else(Error::connection));
            self.supervisor = None;
        }
        if self.output.is_some() {
            ready!(
                self.drain
                    .get_or_insert_with(|| Box::pin(tokio::time::sleep(DRAIN_GRACE)))
                    .poll_unpin(cx)
            );
        }
        Poll::Ready(())
    }
}

impl Stream for CliTransport {
    type Item = Result<EngineFrame>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(frame) = self.batch.next() {
                return Poll::Ready(Some(Ok(frame)));
            }
            match self.output.as_mut().map(|output| output.poll_recv(cx)) {
                Some(Poll::Ready(Some(Ok(batch)))) => {
                    (self.batch, self.drain) = (batch.into_iter(), None)
                }
                Some(Poll::Ready(Some(Err(error)))) => return Poll::Ready(Some(Err(error))),
                // A process that can no longer speak is of no use, even if it lives.
                Some(Poll::Ready(None)) => (self.output, self.wanted) = (None, None),
                Some(Poll::Pending) | None => {
                    ready!(self.poll_exit(cx));
                    self.output = None;
                    let was_closed = self.input.is_none();
                    return Poll::Ready(self.exit.take().filter(|_| !was_closed).map(Err));
                }
            }
        }
    }
}

impl Transport for CliTransport {
    fn send(&mut self, mut frame: HostFrame) {
        self.credentials.blank(&mut frame);
        if let Some(input) = &self.input {
            // The writer only stops when the process has, which the stream reports.
            _ = input.send(frame);
        }
    }

    fn close(&mut self) {
        (self.input, self.wanted) = (None, None);
    }

    fn accept(&self, engine: &EngineInfo) -> Result<()> {
        version::check(engine.claude_code_version.as_deref())
    }
}

/// A task of its own writes whole lines, since half of one would end Claude Code.
async fn write_lines(
    mut frames: mpsc::UnboundedReceiver<HostFrame>,
    mut stdin: ChildStdin,
) -> io::Result<()> {
    while let Some(frame) = frames.recv().await {
        match serde_json::to_vec(&frame) {
            Ok(mut line) => {
                line.push(b'\n');
                stdin.write_all(&line).await?;
            }
            Err(error) => tracing::error!(%error, "cannot encode a frame for the engine"),
        }
    }
    Ok(())
}
