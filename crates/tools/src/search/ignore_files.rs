//! The walk reads each ignore file to its end, so one that has no end must be found first. A cloned
//! repository can hold a link to a device.

use std::path::Path;

use crate::fs::{self, Snapshot};
use crate::limits;
use crate::outcome::{Failure, Result};

/// The one that the walk reads only when it is told to.
pub(super) const RIPGREPS: &str = ".rgignore";
const ALL: [&str; 4] = [".gitignore", ".ignore", RIPGREPS, ".git/info/exclude"];

/// Fails if an ignore file of `directory` is not a regular file, or is over the limit.
pub(super) fn check(directory: &Path) -> Result<()> {
    for path in ALL.map(|name| directory.join(name)) {
        if !path.metadata().is_ok_and(|found| !found.is_dir()) {
            continue;
        }
        // The size that a file of `/proc` states says nothing.
        match fs::resolve(&path).and_then(|real| Snapshot::take(&real, limits::IGNORE_FILE)) {
            Err(error) if error.kind() != std::io::ErrorKind::PermissionDenied => {
                return Err(Failure::io("use the ignore file", &path)(error));
            }
            _ => {}
        }
    }
    Ok(())
}
