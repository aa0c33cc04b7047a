//! Commands that go on after their call has returned.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::TaskId;
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::running::{Ending, Running};
use crate::limits;

/// A command in the background. Dropping the last clone ends it, with all that it started.
#[derive(Debug, Clone)]
pub struct BackgroundCommand(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    id: TaskId,
    output_file: PathBuf,
    size: watch::Receiver<u64>,
    ending: watch::Receiver<Option<Ending>>,
    stop: CancellationToken,
    _stop_on_drop: DropGuard,
}

impl BackgroundCommand {
    pub(super) async fn adopt(mut running: Running) -> io::Result<Self> {
        running.capture.spill().await?;
        let (ended, ending) = watch::channel(None);
        let stop = CancellationToken::new();
        let inner = Inner {
            id: running.capture.id.clone(),
            output_file: running.capture.path.clone(),
            size: running.capture.watch(),
            ending,
            stop: stop.clone(),
            _stop_on_drop: stop.clone().drop_guard(),
        };
        tokio::spawn(async move {
            let ending = running.drive(&stop, std::future::pending()).await;
            drop(running);
            ended.send_replace(ending);
        });
        Ok(Self(Arc::new(inner)))
    }

    /// The id that the model was given.
    pub(super) fn id(&self) -> &TaskId {
        &self.0.id
    }

    /// The file that holds all that it has printed.
    pub fn output_file(&self) -> &Path {
        &self.0.output_file
    }

    /// Follows its output from the start. A slow reader loses nothing and holds nothing up.
    pub async fn lines(&self) -> io::Result<Lines> {
        let file = BufReader::new(File::open(self.output_file()).await?);
        Ok(Lines { file, size: self.0.size.clone(), line: Vec::new(), has_ended: false })
    }

    /// Waits until it has ended. It is safe to cancel.
    pub async fn wait(&self) -> Ending {
        let mut ending = self.0.ending.clone();
        let ending = ending.wait_for(Option::is_some).await.ok().and_then(|ending| ending.clone());
        ending.unwrap_or(Ending::Stopped)
    }

    /// Ends it, with all that it started, and waits for that.
    pub async fn stop(&self) -> Ending {
        self.0.stop.cancel();
        self.wait().await
    }
}

/// The lines that a [`BackgroundCommand`] prints.
#[derive(Debug)]
pub struct Lines {
    file: BufReader<File>,
    size: watch::Receiver<u64>,
    line: Vec<u8>,
    has_ended: bool,
}

impl Lines {
    /// The next line, without its ending, or `None` after the last. It is safe to cancel.
    pub async fn next(&mut self) -> io::Result<Option<String>> {
        loop {
            let room = limits::BACKGROUND_LINE - self.line.len();
            (&mut self.file).take(room as u64).read_until(b'\n', &mut self.line).await?;
            let is_whole = self.line.ends_with(b"\n") || self.line.len() == limits::BACKGROUND_LINE;
            if is_whole || self.has_ended {
                let line = std::mem::take(&mut self.line);
                let text = String::from_utf8_lossy(&line);
                return Ok((!line.is_empty()).then(|| text.trim_end_matches(['\r', '\n']).into()));
            }
            self.has_ended = self.size.changed().await.is_err();
        }
    }
}
