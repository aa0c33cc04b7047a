//! The facts about files that a decision rests on.

use std::ffi::OsString;
use std::fmt::Debug;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// All that a policy knows of the file system.
pub trait Disk: Debug + Send + Sync {
    /// Where an absolute path leads, though it may not exist yet; `None` if that cannot be told.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    /// Whether `path` leads to a directory.
    fn is_dir(&self, path: &Path) -> bool;

    /// The names in a directory, so that a shell glob is judged by the files that it stands for.
    fn list(&self, dir: &Path) -> Vec<OsString>;
}

/// This machine's file system.
#[derive(Debug, Clone, Copy, Default)]
pub struct RealDisk;

impl Disk for RealDisk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut links_left = MAX_LINKS;
        follow(PathBuf::new(), path, &mut links_left)
    }

    fn is_dir(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn list(&self, dir: &Path) -> Vec<OsString> {
        fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }
}

/// Unlike `canonicalize`, this follows a link to a missing file, which a write would create.
fn follow(mut at: PathBuf, path: &Path, links_left: &mut usize) -> Option<PathBuf> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = at.pop(),
            _ => at.push(part),
        }
        if !matches!(part, Component::Normal(_)) {
            continue;
        }
        match fs::symlink_metadata(&at) {
            // `/proc/self/cwd` leads elsewhere in the process that runs the command.
            Ok(found) if found.is_symlink() && at.starts_with("/proc") => return None,
            Ok(found) if found.is_symlink() => {
                *links_left = links_left.checked_sub(1)?;
                let target = fs::read_link(&at).ok()?;
                at.pop();
                at = follow(at, &target, links_left)?;
            }
            Ok(_) => {}
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => {}
                _ => return None,
            },
        }
    }
    Some(at)
}
