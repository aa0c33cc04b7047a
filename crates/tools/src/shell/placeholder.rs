//! Empty directories that stand where a command must not create anything.
//!
//! Only what exists can be mounted read-only. Removing a directory also removes its mount from
//! every sandbox, so each command holds a shared lock on it, and the last one removes it.

use std::fs::{DirBuilder, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The processes of a sandbox that was killed end a moment after it does.
const GRACE: Duration = Duration::from_secs(2);

/// The sticky bit marks a placeholder, even one that a crash left behind.
#[cfg(unix)]
const MARK: u32 = 0o1000;

/// Those that one command needs.
#[derive(Debug, Default)]
pub(super) struct Placeholders(Vec<(PathBuf, File)>);

impl Placeholders {
    /// Makes sure that something is at `path` until these are released.
    pub(super) fn hold(&mut self, path: &Path) -> io::Result<()> {
        loop {
            let mut builder = DirBuilder::new();
            builder.recursive(false);
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, MARK | 0o755);
            match builder.create(path) {
                // Then the command cannot create it either.
                Err(error) if error.kind() == ErrorKind::ReadOnlyFilesystem => return Ok(()),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    let message = format!("cannot protect {}: {error}", path.display());
                    return Err(io::Error::new(error.kind(), message));
                }
                _ if self.lock(path)? => return Ok(()),
                _ => {}
            }
        }
    }

    /// Removes those that no other command holds. No process of the sandbox may be left.
    pub(super) fn release(&mut self) {
        for (path, file) in self.0.drain(..) {
            if file.unlock().is_ok() && file.try_lock().is_ok() && is_linked(&file) {
                // It stays if something has since been put in it from outside.
                _ = std::fs::remove_dir(path);
            }
            // A child that is being spawned may hold a copy of the descriptor.
            _ = file.unlock();
        }
    }

    /// Returns `false` if another command has just removed it.
    fn lock(&mut self, path: &Path) -> io::Result<bool> {
        let opened = path
            .symlink_metadata()
            .and_then(|found| is_placeholder(&found).then(|| File::open(path)).transpose());
        match opened {
            Ok(None) => Ok(true),
            Ok(Some(file)) => {
                file.lock_shared()?;
                let is_held = is_linked(&file);
                self.0.extend(is_held.then(|| (path.to_owned(), file)));
                Ok(is_held)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            let held = std::mem::take(&mut self.0);
            // Without a thread they stay, until the next command removes them.
            _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(GRACE);
                Self(held).release();
            });
        }
    }
}

/// Whether something other than a placeholder is at `path`.
pub(super) fn is_real(path: &Path) -> bool {
    let is_empty = || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    path.symlink_metadata().is_ok_and(|found| !(is_placeholder(&found) && is_empty()))
}

#[cfg(unix)]
fn is_placeholder(found: &Metadata) -> bool {
    let mode = std::os::unix::fs::MetadataExt::mode(found);
    // Shared directories, such as `/tmp`, have the bit too.
    found.is_dir() && mode & (MARK | 0o022) == MARK
}

#[cfg(unix)]
fn is_linked(file: &File) -> bool {
    file.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) > 0)
}

#[cfg(not(unix))]
fn is_placeholder(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> bool {
    true
}
