//! Reaches files through directory descriptors, following no symbolic link on the way.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, Mode, OFlags};
use rustix::io::Errno;

use super::{link_appeared, temporary_name};

const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);
/// `NONBLOCK`, since opening a FIFO would otherwise wait for a writer.
const READ: OFlags = NO_LINK.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
/// `PATH` passes through a directory that may be entered but not listed.
#[cfg(target_os = "linux")]
const DIRECTORY: OFlags = NO_LINK.union(OFlags::DIRECTORY).union(OFlags::PATH);
#[cfg(not(target_os = "linux"))]
const DIRECTORY: OFlags = NO_LINK.union(OFlags::DIRECTORY);

/// Opens whatever is at `path` for reading.
pub(crate) fn open_unchecked(path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, ResolveFlags, openat2};
        match openat2(CWD, path, READ, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            // Kernels before 5.6 lack the call, and some containers forbid it.
            Err(Errno::NOSYS | Errno::PERM) => {}
            opened => return opened.map(File::from).map_err(explain),
        }
    }
    let (directory, name) = parent(path, false)?;
    rustix::fs::openat(directory, name, READ, Mode::empty()).map(File::from).map_err(explain)
}

/// Puts `bytes` at `path` in one step, with the owner and permissions of `former`.
pub(crate) fn replace(
    path: &Path,
    bytes: &[u8],
    former: Option<&Metadata>,
) -> io::Result<Metadata> {
    let (directory, name) = parent(path, true)?;
    // A rename would go through even if the file is read-only.
    match rustix::fs::accessat(&directory, name, Access::WRITE_OK, AtFlags::empty()) {
        Ok(()) | Err(Errno::NOENT) => {}
        Err(error) => return Err(error.into()),
    }
    let temporary = temporary_name();
    let flags = NO_LINK | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
    let mode = Mode::from_raw_mode(if former.is_some() { 0o600 } else { 0o666 });
    let mut file = File::from(rustix::fs::openat(&directory, &temporary, flags, mode)?);
    let mut finish = || {
        file.write_all(bytes)?;
        if let Some(former) = former {
            // Only root may give a file away; others can at most keep its group.
            _ = fchown(&file, Some(former.uid()), Some(former.gid()))
                .or_else(|_| fchown(&file, None, Some(former.gid())));
            file.set_permissions(former.permissions())?;
        }
        let metadata = file.metadata()?;
        rustix::fs::renameat(&directory, &temporary, &directory, name)?;
        Ok(metadata)
    };
    finish().inspect_err(|_| _ = rustix::fs::unlinkat(&directory, &temporary, AtFlags::empty()))
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let (directory, name) = parent(path, false)?;
    Ok(rustix::fs::unlinkat(directory, name, AtFlags::empty())?)
}

/// Makes a directory, and those above it, for its owner alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The directory that holds `path`, and the name in it.
fn parent(path: &Path, create: bool) -> io::Result<(OwnedFd, &OsStr)> {
    let (above, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
    let mut directory = rustix::fs::open("/", DIRECTORY, Mode::empty())?;
    for step in above.iter().skip(1) {
        let enter = || rustix::fs::openat(&directory, step, DIRECTORY, Mode::empty());
        let entered = match enter() {
            Err(Errno::NOENT) if create => {
                match rustix::fs::mkdirat(&directory, step, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => enter(),
                    Err(error) => Err(error),
                }
            }
            entered => entered,
        };
        directory = entered.map_err(explain)?;
    }
    Ok((directory, name))
}

fn explain(error: Errno) -> io::Error {
    if matches!(error, Errno::LOOP | Errno::NOTDIR) { link_appeared() } else { error.into() }
}
