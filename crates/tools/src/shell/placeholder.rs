//! Empty directories, and inert files, that stand where a command must not create anything.
//!
//! Only what exists can be mounted read-only. Removing one also removes its mount from
//! every sandbox, so each command holds a shared lock on it, and the last one removes it.

use std::fs::{DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The processes of a sandbox that was killed end a moment after it does.
const GRACE: Duration = Duration::from_secs(2);

/// The sticky bit marks a placeholder, even one that a crash left behind.
#[cfg(unix)]
const MARK: u32 = 0o1000;

/// What a placeholder is.
#[derive(Debug, Clone, Copy)]
pub(super) enum Filler {
    Directory,
    /// A file with this text, where programs would fail on a directory.
    File(&'static str),
}

impl Filler {
    fn create(self, path: &Path) -> io::Result<()> {
        let (mut directory, mut file) = (DirBuilder::new(), File::options());
        directory.recursive(false);
        file.write(true).create_new(true);
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut directory, MARK | 0o755);
            std::os::unix::fs::OpenOptionsExt::mode(&mut file, MARK | 0o444);
        }
        match self {
            Self::Directory => directory.create(path),
            Self::File(text) => file.open(path)?.write_all(text.as_bytes()),
        }
    }

    /// It stays if something has since been put in it from outside.
    fn remove(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Directory => std::fs::remove_dir(path),
            Self::File(text) if std::fs::read(path)? == text.as_bytes() => {
                std::fs::remove_file(path)
            }
            Self::File(_) => Ok(()),
        }
    }
}

/// Those that one command needs.
#[derive(Debug, Default)]
pub(super) struct Placeholders(Vec<(PathBuf, Filler, File)>);

impl Placeholders {
    /// Makes sure that something is at `path` until these are released.
    pub(super) fn hold(&mut self, path: &Path, filler: Filler) -> io::Result<()> {
        loop {
            match filler.create(path) {
                // Then the command cannot create it either.
                Err(error) if error.kind() == ErrorKind::ReadOnlyFilesystem => return Ok(()),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    let message = format!("cannot protect {}: {error}", path.display());
                    return Err(io::Error::new(error.kind(), message));
                }
                _ if self.lock(path, filler)? => return Ok(()),
                _ => {}
            }
        }
    }

    /// Removes those that no other command holds. No process of the sandbox may be left.
    pub(super) fn release(&mut self) {
        for (path, filler, file) in self.0.drain(..) {
            if file.unlock().is_ok() && file.try_lock().is_ok() && is_linked(&file) {
                _ = filler.remove(&path);
            }
            // A child that is being spawned may hold a copy of the descriptor.
            _ = file.unlock();
        }
    }

    /// Returns `false` if another command has just removed it.
    fn lock(&mut self, path: &Path, filler: Filler) -> io::Result<bool> {
        let opened = path
            .symlink_metadata()
            .and_then(|found| is_placeholder(&found).then(|| File::open(path)).transpose());
        match opened {
            Ok(None) => Ok(true),
            Ok(Some(file)) => {
                file.lock_shared()?;
                let is_held = is_linked(&file);
                self.0.extend(is_held.then(|| (path.to_owned(), filler, file)));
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

/// Whether something other than an empty placeholder directory is at `path`.
pub(super) fn is_real(path: &Path) -> bool {
    let is_empty = || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    path.symlink_metadata().is_ok_and(|found| !(is_placeholder(&found) && is_empty()))
}

#[cfg(unix)]
fn is_placeholder(found: &Metadata) -> bool {
    let mode = std::os::unix::fs::MetadataExt::mode(found);
    // Shared directories, such as `/tmp`, have the bit too.
    (found.is_dir() || found.is_file()) && mode & (MARK | 0o022) == MARK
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
