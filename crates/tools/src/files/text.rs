//! A file's bytes as text.

use crate::limits;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The byte order mark, if any, and the rest.
pub(super) fn split_bom(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 })
}

/// A file's text as the model sees it, with no byte order mark and no CRLF.
pub(super) fn as_shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(split_bom(bytes).1).replace("\r\n", "\n")
}

pub(super) fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(limits::BINARY_PROBE)].contains(&0)
}
