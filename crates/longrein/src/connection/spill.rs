//! Unread messages on disk, in a file that has no name and that only its owner can read.
//!
//! The calls block, but each moves about a megabyte to or from the page cache.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use longrein_protocol::{EngineFrame, Message};

#[derive(Default)]
pub(super) struct Spill {
    file: Option<File>,
    length: u64,
    unread: u64,
}

/// Where some messages are in the file.
pub(super) struct Extent {
    offset: u64,
    length: u64,
}

impl Spill {
    pub(super) fn unread(&self) -> u64 {
        self.unread
    }

    pub(super) fn write(&mut self, messages: &[Message]) -> io::Result<Extent> {
        let mut lines = Vec::new();
        for message in messages {
            serde_json::to_writer(&mut lines, message)?;
            lines.push(b'\n');
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let extent = Extent { offset: self.length, length: lines.len() as u64 };
        file.seek(SeekFrom::Start(extent.offset))?;
        file.write_all(&lines)?;
        self.length += extent.length;
        self.unread += extent.length;
        Ok(extent)
    }

    pub(super) fn read(&mut self, extent: Extent) -> io::Result<Vec<Message>> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        let mut lines = String::new();
        file.seek(SeekFrom::Start(extent.offset))?;
        file.take(extent.length).read_to_string(&mut lines)?;
        self.unread -= extent.length;
        if self.unread == 0 {
            *self = Self::default();
        }
        let decode = |line| match EngineFrame::decode(line)? {
            EngineFrame::Message(message) => Ok(message),
            _ => Err(io::ErrorKind::InvalidData.into()),
        };
        lines.lines().map(decode).collect()
    }
}
