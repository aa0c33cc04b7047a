//! A command's output: its start in memory, and all of it in a file once that is needed.

use std::io;
use std::path::{Path, PathBuf};

use longrein_protocol::TaskId;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;

use crate::{fs, limits};

#[derive(Debug)]
pub(super) struct Capture {
    pub(super) id: TaskId,
    pub(super) path: PathBuf,
    head: Vec<u8>,
    file: Option<File>,
    size: watch::Sender<u64>,
}

impl Capture {
    pub(super) fn new(directory: &Path, id: TaskId) -> Self {
        let path = directory.join(format!("{id}.txt"));
        Self { id, path, head: Vec::new(), file: None, size: watch::Sender::new(0) }
    }

    pub(super) async fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        let size = self.size() + bytes.len() as u64;
        if size > limits::COMMAND_OUTPUT_FILE as u64 {
            let limit = limits::COMMAND_OUTPUT_FILE;
            return Err(io::Error::other(format!("it printed more than {limit} bytes")));
        }
        if size > limits::COMMAND_OUTPUT as u64 {
            self.spill().await?;
        }
        if let Some(file) = &mut self.file {
            file.write_all(bytes).await?;
            file.flush().await?;
        }
        let room = limits::COMMAND_OUTPUT - self.head.len();
        self.head.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.size.send_replace(size);
        Ok(())
    }

    /// From now on, keeps everything in the file.
    pub(super) async fn spill(&mut self) -> io::Result<()> {
        if self.file.is_none() {
            self.path.parent().map(fs::create_private_dir).transpose()?;
            let mut options = File::options();
            #[cfg(unix)]
            options.mode(0o600);
            let mut file = options.write(true).create_new(true).open(&self.path).await?;
            file.write_all(&self.head).await?;
            file.flush().await?;
            self.file = Some(file);
        }
        Ok(())
    }

    pub(super) fn file(&self) -> Option<&Path> {
        self.file.as_ref().map(|_| self.path.as_path())
    }

    pub(super) fn size(&self) -> u64 {
        *self.size.borrow()
    }

    /// Tells of each growth, and closes when the command has ended.
    pub(super) fn watch(&self) -> watch::Receiver<u64> {
        self.size.subscribe()
    }

    /// The start of the output, without blank lines around it.
    pub(super) fn head(&self) -> String {
        String::from_utf8_lossy(&self.head).trim_start_matches(['\r', '\n']).trim_end().to_owned()
    }

    /// The start of the output, and where the rest is.
    pub(super) fn shown(&self) -> String {
        let (head, size) = (self.head(), self.size());
        let Some(file) = self.file().map(Path::display) else { return head };
        format!("{head}\n\n[That is only the start. Read or Grep all {size} bytes in {file}]")
    }
}
