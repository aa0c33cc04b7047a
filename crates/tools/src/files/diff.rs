//! Line diffs, whose cost follows the size of the change rather than that of the file.

use std::time::Instant;

use longrein_protocol::tool::Hunk;
use memchr::{memchr_iter, memrchr_iter};
use similar::{Algorithm, DiffOp, DiffTag};

use super::lines;
use crate::limits;
use crate::outcome::record;

/// Unchanged lines on each side of a hunk.
const CONTEXT: usize = 3;
/// Bytes compared at once.
const BLOCK: usize = 64;

pub(super) fn steps(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    let deadline = Instant::now() + limits::DIFF_TIME;
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

/// The hunks from `old` to `new`, or none if they would span too much.
pub(super) fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let (skipped, old, new) = changed_stretch(old, new);
    if old.len().max(new.len()) > limits::REPORTED_TEXT {
        return Vec::new();
    }
    let first_line = memchr_iter(b'\n', skipped).count() + 1;
    let (old, new) = (lines(old), lines(new));
    let hunk = |group: Vec<DiffOp>| {
        let mut hunk = record!(Hunk {
            old_start: (first_line + group.first()?.old_range().start) as u64,
            new_start: (first_line + group.first()?.new_range().start) as u64,
        });
        for (tag, removed, added) in group.iter().map(DiffOp::as_tag_tuple) {
            hunk.old_lines += removed.len() as u64;
            hunk.new_lines += added.len() as u64;
            if tag == DiffTag::Equal {
                push_lines(&mut hunk, ' ', &old[removed]);
            } else {
                push_lines(&mut hunk, '-', &old[removed]);
                push_lines(&mut hunk, '+', &new[added]);
            }
        }
        Some(hunk)
    };
    similar::group_diff_ops(steps(&old, &new), CONTEXT).into_iter().filter_map(hunk).collect()
}

/// How many lines are added, and how many removed, from `old` to `new`.
pub(crate) fn changed_lines(old: &[u8], new: &[u8]) -> (u64, u64) {
    let (_, old, new) = changed_stretch(old, new);
    let changes = steps(&lines(old), &lines(new)).into_iter();
    changes.filter(|step| step.tag() != DiffTag::Equal).fold((0, 0), |(added, removed), step| {
        (added + step.new_range().len() as u64, removed + step.old_range().len() as u64)
    })
}

fn push_lines(hunk: &mut Hunk, sign: char, lines: &[&[u8]]) {
    for line in lines {
        let text = String::from_utf8_lossy(line);
        hunk.lines.push(format!("{sign}{}", text.trim_end_matches(['\r', '\n'])));
        if !text.ends_with('\n') {
            hunk.lines.push("\\ No newline at end of file".into());
        }
    }
}

/// The equal lines at the start, and of each text the lines that differ, with their context.
fn changed_stretch<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8], &'a [u8]) {
    let head = equal_length(old.chunks(BLOCK), new.chunks(BLOCK));
    let tail = equal_length(old[head..].rchunks(BLOCK), new[head..].rchunks(BLOCK));
    let start = memrchr_iter(b'\n', &old[..head]).nth(CONTEXT).map_or(0, |at| at + 1);
    let context_end = memchr_iter(b'\n', &old[old.len() - tail..]).nth(CONTEXT);
    let tail = context_end.map_or(0, |at| tail - at - 1);
    (&old[..start], &old[start..old.len() - tail], &new[start..new.len() - tail])
}

fn equal_length<'a, I: Iterator<Item = &'a [u8]>>(old: I, new: I) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(block, _)| block.len()).sum()
}
