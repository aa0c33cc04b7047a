//! The walk reads each ignore file to its end, so one that has no end must be found first. A cloned
//! repository can hold a link to a device.

use std::io::{BufRead, ErrorKind};
use std::path::{Path, PathBuf};

use crate::fs::{self, Snapshot};
use crate::limits;
use crate::outcome::{Failure, Result};

/// The one that the walk reads only when it is told to.
pub(super) const RIPGREPS: &str = ".rgignore";

/// Fails if an ignore file of `directory`, or a file that leads to one, is not a regular file or is
/// over the limit.
pub(super) fn check(directory: &Path) -> Result<()> {
    for name in [".gitignore", ".ignore", RIPGREPS] {
        read(&directory.join(name))?;
    }
    if let Some(repository) = repository(directory)? {
        read(&repository.join("info/exclude"))?;
    }
    Ok(())
}

/// Where the walk looks for `info/exclude`. In a linked worktree two files point the way, and this
/// follows them as the `ignore` crate does, which is not quite as git does.
fn repository(directory: &Path) -> Result<Option<PathBuf>> {
    let git = directory.join(".git");
    if !git.is_file() {
        return Ok(Some(git));
    }
    let pointer = first_line(&git)?.unwrap_or_default();
    let Some(own) = pointer.strip_prefix("gitdir: ").map(Path::new) else { return Ok(None) };
    let common = first_line(&own.join("commondir"))?;
    Ok(common.map(|common| if common.starts_with('.') { own.join(common) } else { common.into() }))
}

fn first_line(path: &Path) -> Result<Option<String>> {
    Ok(read(path)?.as_slice().lines().next().and_then(Result::ok))
}

/// What the walk would get from a file, which is nothing if it cannot open it.
fn read(path: &Path) -> Result<Vec<u8>> {
    if !path.metadata().is_ok_and(|found| !found.is_dir()) {
        return Ok(Vec::new());
    }
    // The size that a file of `/proc` states says nothing.
    match fs::resolve(path).and_then(|real| Snapshot::take(&real, limits::IGNORE_FILE)) {
        Ok(file) => Ok(file.bytes),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(Vec::new()),
        Err(error) => Err(Failure::io("take ignore rules from", path)(error)),
    }
}
