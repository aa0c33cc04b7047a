//! From frames to standard output.
//!
//! A thread writes, so that a host which stops reading cannot hold up signals and controls. Frames
//! gather while it is busy, so a fast stream costs few writes.

use std::fmt::Display;
use std::io::{self, Write};

use longrein_protocol::EngineFrame;
use tokio::sync::{mpsc, oneshot};

/// The size of a pipe.
const BATCH: usize = 64 << 10;

pub(crate) struct Output {
    gathered: Vec<u8>,
    batches: mpsc::Sender<Vec<u8>>,
    written: oneshot::Receiver<io::Result<()>>,
}

impl Output {
    pub(crate) fn open() -> io::Result<Self> {
        let (batches, mut receiver) = mpsc::channel::<Vec<u8>>(1);
        let (report, written) = oneshot::channel();
        std::thread::Builder::new().name("stdout".to_owned()).spawn(move || {
            let mut stdout = io::stdout().lock();
            let mut batches = std::iter::from_fn(|| receiver.blocking_recv());
            // Each batch ends a line, so none of it stays in the buffer.
            _ = report.send(batches.try_for_each(|batch| stdout.write_all(&batch)));
        })?;
        Ok(Self { gathered: Vec::new(), batches, written })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.gathered.is_empty()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.gathered.len() < BATCH
    }

    pub(crate) fn push(&mut self, frame: &EngineFrame) -> io::Result<()> {
        serde_json::to_writer(&mut self.gathered, frame)?;
        self.gathered.write_all(b"\n")
    }

    /// Hands what has gathered to the thread. Dropping the future loses nothing.
    pub(crate) async fn flush(&mut self) -> io::Result<()> {
        let slot = self.batches.reserve().await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        slot.send(std::mem::take(&mut self.gathered));
        Ok(())
    }

    /// Waits until all is written.
    pub(crate) async fn finish(mut self) -> io::Result<()> {
        self.flush().await?;
        drop(self.batches);
        self.written.await.map_err(io::Error::other)?
    }
}

/// Waits until nobody can read standard output any more, which is how the host's death shows. The
/// end of input does not tell, since a host may end that and wait for the answer.
pub(crate) async fn abandoned() {
    // It fails for a file, which has no reader to lose.
    #[cfg(unix)]
    if hang_up().await.is_ok() {
        return;
    }
    std::future::pending().await
}

#[cfg(unix)]
async fn hang_up() -> io::Result<()> {
    use std::os::fd::AsFd;

    use tokio::io::Interest;
    use tokio::net::unix::pipe::Sender;

    // Nothing is written through this, so it may be a socket, and may block.
    let stdout = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !stdout.ready(Interest::WRITABLE).await?.is_write_closed() {
        // The next wait is then for a change.
        _ = stdout.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

/// Writes a line to standard error. Losing it is no reason to stop.
pub(crate) fn note(line: &impl Display) {
    _ = writeln!(io::stderr(), "longrein-engine: {line}");
}
