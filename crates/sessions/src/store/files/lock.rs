//! The file lock that stands for a lease.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::disk;
use crate::error::{IoContext, Result};

/// How long a taker waits for those who only look, in case one has frozen while looking.
const PATIENCE: Duration = Duration::from_secs(5);

/// Held until it is dropped or the process ends.
#[derive(Debug)]
pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// `None` if someone else holds it.
    pub(super) fn take(path: PathBuf) -> Result<Option<Self>> {
        let began = Instant::now();
        loop {
            let file = disk::open(&path).at(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    if Self::is_held(&path)? || began.elapsed() > PATIENCE {
                        return Ok(None);
                    }
                    thread::sleep(Duration::from_millis(1));
                }
                Err(TryLockError::Error(error)) => return Err(error).at(&path),
                // The last holder may have removed the file since we opened it.
                Ok(()) if is_at(&file, &path).if_present(&path)? == Some(true) => {
                    return Ok(Some(Self { file, path }));
                }
                Ok(()) => {}
            }
        }
    }

    /// Looks by taking a shared lock for a moment, which [`take`](Self::take) waits out.
    pub(super) fn is_held(path: &Path) -> Result<bool> {
        let Some(file) = File::open(path).if_present(path)? else { return Ok(false) };
        match file.try_lock_shared() {
            Ok(()) => file.unlock().at(path).map(|()| false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Elsewhere the file stays, as there is no stable way to tell it from its successor.
        let removed = if cfg!(unix) { std::fs::remove_file(&self.path) } else { Ok(()) };
        // Closing is not enough while a child that is being spawned shares the descriptor.
        if let Err(error) = self.file.unlock().and(removed) {
            tracing::debug!(%error, path = %self.path.display(), "could not tidy a session lock");
        }
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    Ok(file.metadata()?.ino() == path.metadata()?.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> io::Result<bool> {
    path.try_exists()
}
