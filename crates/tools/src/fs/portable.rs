//! Without directory descriptors, a path can only be resolved again just before it is used.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{link_appeared, resolve, temporary_name};

fn unmoved(path: &Path) -> io::Result<&Path> {
    if resolve(path)? == path { Ok(path) } else { Err(link_appeared()) }
}

pub(crate) fn open_unchecked(path: &Path) -> io::Result<File> {
    File::open(unmoved(path)?)
}

pub(crate) fn replace(
    path: &Path,
    bytes: &[u8],
    former: Option<&Metadata>,
) -> io::Result<Metadata> {
    if former.is_some_and(|former| former.permissions().readonly()) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let directory = unmoved(path)?.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(directory)?;
    let temporary = directory.join(temporary_name());
    let moved = fs::write(&temporary, bytes).and_then(|()| fs::rename(&temporary, path));
    moved.inspect_err(|_| _ = fs::remove_file(&temporary))?;
    path.metadata()
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(unmoved(path)?)
}

pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
