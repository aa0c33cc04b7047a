//! Read, Write, Edit and NotebookEdit.

mod change;
mod diff;
mod media;
mod notebook;
mod notebook_edit;
mod read;
mod replace;

pub(crate) use change::{Change, FileChange};
pub(crate) use diff::changed_lines;
pub(crate) use read::Read;

use std::path::Path;

use crate::limits;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The byte order mark, if any, and the rest.
fn split_bom(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 })
}

/// A file's text as the model sees it, with no byte order mark and no CRLF.
fn as_shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(split_bom(bytes).1).replace("\r\n", "\n")
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(limits::BINARY_PROBE)].contains(&0)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

fn is_notebook(path: &Path) -> bool {
    has_extension(path, &["ipynb"])
}
