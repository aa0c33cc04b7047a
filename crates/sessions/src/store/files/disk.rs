//! Reads and writes files of lines, which only their owner may open.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::store::{CHUNK_BYTES, Chunk};

/// The longest line that is read: the largest message that a host takes by default.
pub(super) const MAX_LINE_BYTES: u64 = 256 << 20;

pub(super) fn create_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Opens a file for reading and appending. It and its folder are created if need be.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match (options.read(true).append(true).create(true).open(path), path.parent()) {
        (Err(error), Some(dir)) if error.kind() == io::ErrorKind::NotFound => {
            create_dir(dir)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Adds `lines`, starting on a fresh line, and returns the length that the file had.
pub(super) fn append(path: &Path, lines: &[u8], fsync: bool) -> io::Result<u64> {
    let mut file = open(path)?;
    let length = file.metadata()?.len();
    let mut last = [b'\n'];
    if length > 0 {
        file.seek(SeekFrom::Start(length - 1))?;
        file.read_exact(&mut last)?;
    }
    // One write, so that a line from Claude Code cannot land in the middle.
    let written = match last {
        [b'\n'] => file.write_all(lines),
        _ => file.write_all(&[b"\n", lines].concat()),
    };
    let written = written.and_then(|()| if fsync { file.sync_data() } else { Ok(()) });
    if written.is_err() {
        // A full disk takes part of the lines, which a retry would then repeat.
        OpenOptions::new().write(true).open(path)?.set_len(length)?;
    }
    written.map(|()| length)
}

/// Gives a file new contents in one step.
pub(super) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let draft = path.with_file_name(format!("{}.tmp", uuid::Uuid::new_v4()));
    let replaced = open(&draft)?.write_all(contents).and_then(|()| fs::rename(&draft, path));
    replaced.or_else(|error| fs::remove_file(&draft).and(Err(error)))
}

/// The cursor is an offset in bytes.
pub(super) fn read_chunk(path: &Path, cursor: u64) -> Result<Chunk> {
    /// Room for the rest of the line in which a chunk would end.
    const SLACK: usize = 32 << 10;
    let read = || {
        let mut file = File::open(path)?;
        let left = file.metadata()?.len().saturating_sub(cursor);
        let wanted = left.min(CHUNK_BYTES as u64);
        let mut lines = Vec::with_capacity(wanted as usize + SLACK);
        file.seek(SeekFrom::Start(cursor))?;
        (&file).take(wanted).read_to_end(&mut lines)?;
        if lines.last().is_some_and(|&last| last != b'\n') {
            let mut rest = BufReader::new(file.take(MAX_LINE_BYTES));
            if rest.read_until(b'\n', &mut lines)? as u64 == MAX_LINE_BYTES {
                let mib = MAX_LINE_BYTES >> 20;
                return Err(io::Error::other(format!("it has a line of over {mib} MiB")));
            }
        }
        let length = lines.len() as u64;
        io::Result::Ok(Chunk { lines, next: (length < left).then_some(cursor + length) })
    };
    Ok(read().if_present(path)?.unwrap_or_default())
}
