//! The program of a stdio server.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use futures_util::StreamExt;
use longrein_process::ProcessGroup;
use longrein_protocol::StdioServer;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::sync::CancellationToken;

use crate::agent::Scope;

/// How much of the end of its standard error is kept.
const TAIL_BYTES: usize = 2048;
/// rmcp skips a line that is too long, but tells nobody until the line ends.
const ENDLESS_LINE: usize = 64 << 20;
/// How long a program has to exit once its input has closed, and its pipes to close once it has.
const GRACE: Duration = Duration::from_secs(1);

/// How a program ended.
pub(super) struct Exit(watch::Receiver<Option<String>>);

impl Exit {
    pub(super) fn now(&self) -> Option<String> {
        self.0.borrow().clone()
    }

    /// Waits a moment, since a program's pipes close before it is known to have ended.
    pub(super) async fn soon(&self) -> Option<String> {
        _ = timeout(GRACE * 2, self.0.clone().wait_for(Option::is_some)).await;
        self.now()
    }
}

/// Starts the program, which runs until `closed`.
pub(super) fn spawn(
    program: &StdioServer,
    main: &Scope,
    closed: CancellationToken,
) -> Result<((impl AsyncRead + Unpin + use<>, ChildStdin), Exit), String> {
    let (places, path) = (&main.session.places, Path::new(&program.command));
    // Systems differ on what a relative path is relative to.
    let path = if path.components().count() > 1 { &places.cwd.join(path) } else { path };
    let env = main.workspace.config().env.clone();
    let mut command = env.command(path);
    command
        .args(program.args.iter().flat_map(|args| &args.0))
        .env("CLAUDE_PROJECT_DIR", &places.project)
        .envs(program.env.iter().flat_map(|env| &env.0))
        .current_dir(&places.cwd)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut process = ProcessGroup::spawn(command)
        .map_err(|error| format!("cannot start {:?}: {error}", program.command))?;
    let (Some(stdin), Some(stdout), Some(stderr)) = process.take_pipes() else {
        return Err("its program has no pipes".to_owned());
    };
    let (report, exit) = watch::channel(None);
    let report = move |why| report.send_modify(|first| _ = first.get_or_insert(why));
    let closed = closed.child_token();
    let (give_up, report_line) = (closed.clone(), report.clone());
    let stdout = until_endless_line(stdout, move || {
        report_line(format!("its program wrote a line of over {ENDLESS_LINE} bytes"));
        give_up.cancel();
    });
    tokio::spawn(async move {
        report(supervise(process, stderr, closed).await);
        // Its last clone ends all that the session started, which must not cut the grace short.
        drop(env);
    });
    Ok(((stdout, stdin), Exit(exit)))
}

fn until_endless_line(stdout: ChildStdout, give_up: impl Fn()) -> impl AsyncRead + Unpin {
    let mut length = 0;
    StreamReader::new(ReaderStream::new(stdout).map(move |chunk| {
        let chunk = chunk?;
        length = memchr::memrchr(b'\n', &chunk).map_or(length + chunk.len(), |at| chunk.len() - at);
        if length > ENDLESS_LINE {
            give_up();
            return Err(io::Error::from(io::ErrorKind::FileTooLarge));
        }
        Ok(chunk)
    }))
}

async fn supervise(
    mut process: ProcessGroup,
    mut stderr: ChildStderr,
    closed: CancellationToken,
) -> String {
    let ended = async {
        let overdue = async {
            closed.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            status = process.wait() => status,
            () = overdue => process.terminate().await,
        }
    };
    tokio::pin!(ended);
    let mut tail = Vec::new();
    let status = tokio::select! {
        status = &mut ended => status,
        () = keep_tail(&mut stderr, &mut tail) => ended.await,
    };
    _ = timeout(GRACE, keep_tail(&mut stderr, &mut tail)).await;
    let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
    match String::from_utf8_lossy(&tail).trim() {
        "" => format!("its program ended ({status})"),
        tail => format!("its program ended ({status}): {tail}"),
    }
}

async fn keep_tail(stderr: &mut ChildStderr, tail: &mut Vec<u8>) {
    tail.reserve(4 * TAIL_BYTES);
    while let Ok(1..) = stderr.read_buf(tail).await {
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}
