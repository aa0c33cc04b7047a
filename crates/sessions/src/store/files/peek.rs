//! Summarises a transcript from its two ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

use super::disk::MAX_LINE_BYTES;
use crate::entry::trim_line;
use crate::row::{DEFERRAL, Row, kind};
use crate::summary::Summary;

/// How far from either end a listing looks. Claude Code keeps labels this near the end.
const REACH: u64 = 64 << 10;

/// `buffer` is scratch space, to be reused from file to file.
pub(super) fn summary(path: &Path, buffer: &mut Vec<u8>) -> io::Result<Summary> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut summary = Summary::default();

    let mut head = BufReader::with_capacity(4 << 10, (&file).take(MAX_LINE_BYTES));
    let mut head_end = 0;
    let mut line = Vec::new();
    while head_end < REACH.min(length) && !summary.has_first_prompt() {
        line.clear();
        match head.read_until(b'\n', &mut line)? {
            0 => break,
            read => head_end += read as u64,
        }
        Row::parse(trim_line(&line)).iter().for_each(|row| summary.add_row(row));
    }

    drop(line);
    let mut reach = REACH;
    loop {
        let start = length.saturating_sub(reach).max(head_end);
        let size = usize::try_from(length.saturating_sub(start)).map_err(io::Error::other)?;
        buffer.resize(buffer.len().max(size), 0);
        (&file).seek(SeekFrom::Start(start))?;
        (&file).read_exact(&mut buffer[..size])?;
        let (rows, reached_last_reply) = telling_rows(&buffer[..size], start == head_end);
        if reached_last_reply || start == head_end || reach >= MAX_LINE_BYTES {
            rows.iter().rev().for_each(|row| summary.add_row(row));
            return Ok(summary);
        }
        reach *= 4;
    }
}

/// The rows of `tail` that bear on a summary, last first: labels, and the conversation from the
/// model's last reply on, where any deferred call is. Also says whether that reply was all there.
fn telling_rows(tail: &[u8], starts_a_line: bool) -> (Vec<Row<'_>>, bool) {
    let mut rows = Vec::new();
    let mut last_reply = None;
    let mut reached = false;
    let mut end = tail.len();
    let starts = memchr::memrchr_iter(b'\n', tail).map(|newline| newline + 1);
    for start in starts.chain(starts_a_line.then_some(0)) {
        let line = trim_line(&tail[start..end]);
        end = start;
        if !is_worth_parsing(line, !reached) {
            continue;
        }
        let Ok(row) = Row::parse(line) else { continue };
        if let Some(reply) = row.reply_id().filter(|_| !reached) {
            reached = match &last_reply {
                None => !row.message.mentions("\"tool_use\""),
                Some(last) => *last != reply,
            };
            last_reply.get_or_insert(reply);
        }
        rows.push(row);
    }
    (rows, reached)
}

/// Judges a line by how Claude Code starts it. A line that starts otherwise has to be parsed.
fn is_worth_parsing(line: &[u8], conversation: bool) -> bool {
    const ATTACHMENT: &[u8] = br#""attachment":{"type":""#;
    let names = |rest: &[u8], kinds: &[&str]| kinds.iter().any(|k| rest.starts_with(k.as_bytes()));
    if let Some(rest) = line.strip_prefix(br#"{"type":""#) {
        names(rest, &kind::SUMMARISED) || (conversation && names(rest, &kind::CONVERSATION))
    } else if line.starts_with(br#"{"parentUuid":"#) {
        conversation
            && memmem::find(&line[..line.len().min(128)], ATTACHMENT)
                .is_none_or(|at| names(&line[at + ATTACHMENT.len()..], &[DEFERRAL]))
    } else {
        !line.is_empty()
    }
}

/// The last line of each kind that a listing could see when the file ended at `old_length`, or
/// that came later, if a listing cannot see it now.
pub(super) fn out_of_reach<const N: usize>(
    path: &Path,
    old_length: u64,
    kinds: [&str; N],
) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    let mut offset = file.seek(SeekFrom::Start(old_length.saturating_sub(REACH)))?;
    let mut last = [const { None }; N];
    for line in file.split(b'\n') {
        let line = line?;
        let start = offset;
        offset += line.len() as u64 + 1;
        let row = is_worth_parsing(&line, false).then(|| Row::parse(trim_line(&line)).ok());
        let slot = row.flatten().and_then(|row| kinds.iter().position(|kind| *kind == row.kind()));
        if let Some(slot) = slot {
            last[slot] = Some((start, line));
        }
    }
    // Half the reach leaves room for the lines that are restated, and for later labels.
    let distant = last.into_iter().flatten().filter(|(start, _)| offset - start > REACH / 2);
    Ok(distant.flat_map(|(_, line)| line.into_iter().chain([b'\n'])).collect())
}
