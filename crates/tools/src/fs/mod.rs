//! Files, opened by resolved path, so that the file opened is the file that was judged.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod platform;

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use platform::{create_private_dir, open_unchecked, remove, replace};

use crate::limits;
use crate::outcome::{Failure, Result};

/// Follows the symbolic links in an absolute path whose end need not exist.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut head = path.to_owned();
    let mut missing = Vec::new();
    let mut hops = 0;
    loop {
        let error = match dunce::canonicalize(&head) {
            Ok(mut real) => {
                real.extend(missing.iter().rev());
                return Ok(real);
            }
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            Err(error) => return Err(error),
        };
        let link = std::fs::read_link(&head);
        let Some(name) = head.file_name().map(ToOwned::to_owned) else { return Err(error) };
        head.pop();
        match link {
            Ok(_) if hops == limits::SYMLINK_HOPS => return Err(error),
            Ok(target) => {
                hops += 1;
                head.push(target);
            }
            Err(_) => missing.push(name),
        }
    }
}

fn link_appeared() -> io::Error {
    io::Error::other("its path changed after it was checked, and now holds a symbolic link")
}

fn temporary_name() -> String {
    format!(".{}.tmp", uuid::Uuid::new_v4().simple())
}

/// Opens a regular file. Anything else is refused unopened, since opening a device can act on it.
pub(crate) fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let regular = |metadata: Metadata| match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata),
        kind if kind.is_symlink() => Err(link_appeared()),
        kind if kind.is_dir() => Err(io::Error::other("it is a directory")),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a regular file")),
    };
    regular(path.symlink_metadata()?)?;
    let file = open_unchecked(path)?;
    let metadata = regular(file.metadata()?)?;
    Ok((file, metadata))
}

/// All of a file, as it was at one moment.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub(crate) bytes: Vec<u8>,
    pub(crate) metadata: Metadata,
}

impl Snapshot {
    pub(crate) fn take(path: &Path, limit: usize) -> io::Result<Self> {
        let (file, metadata) = open(path)?;
        let too_large = || io::Error::other(format!("it is over the limit of {limit} bytes"));
        if metadata.len() > limit as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limit { Err(too_large()) } else { Ok(Self { bytes, metadata }) }
    }

    /// The file that a change would replace, if there is one.
    pub(crate) fn take_if_exists(path: &Path) -> io::Result<Option<Self>> {
        match Self::take(path, limits::CHANGED_FILE) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            taken => taken.map(Some),
        }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        if self.bytes.len() > limits::READ_WHOLE_FILE {
            return Fingerprint::stamp(&self.metadata);
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.bytes);
        Fingerprint::Hash(hasher.finish())
    }
}

/// Enough of a file to tell later whether it has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fingerprint {
    Hash(u64),
    Stamp { size: u64, modified: Option<SystemTime> },
    NotAfter(SystemTime),
}

impl Fingerprint {
    pub(crate) fn stamp(metadata: &Metadata) -> Self {
        Self::Stamp { size: metadata.len(), modified: metadata.modified().ok() }
    }

    pub(crate) fn matches(self, file: &Snapshot) -> bool {
        match self {
            Self::Hash(_) => self == file.fingerprint(),
            Self::Stamp { .. } => self == Self::stamp(&file.metadata),
            // Hosts and transcripts give whole milliseconds.
            Self::NotAfter(time) => file.metadata.modified().is_ok_and(|modified| {
                modified.duration_since(time).unwrap_or_default() < Duration::from_millis(1)
            }),
        }
    }
}

/// Runs `work` off the runtime's own threads.
pub(crate) async fn offload<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let joined = tokio::task::spawn_blocking(work).await;
    joined.map_err(|error| Failure(format!("The tool failed: {error}")))?
}

/// Runs `work` in place if it handles only a small `size`, and otherwise [`offload`]s it.
pub(crate) async fn by_size<T: Send + 'static>(
    size: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if size <= limits::INLINE_WORK { work() } else { offload(work).await }
}

/// The size of a file, or zero if it has none to tell.
pub(crate) fn size(path: &Path) -> usize {
    path.symlink_metadata().map_or(0, |file| file.len().try_into().unwrap_or(usize::MAX))
}
