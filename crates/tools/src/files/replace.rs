//! Finds and replaces an Edit's text in a file's bytes.
//!
//! The model sees no CRLF and tends to type straight quotes, so the search runs on a folded copy
//! of the file. The replacement goes into the real bytes, in the file's own style.

use std::borrow::Cow;
use std::ops::Range;

use longrein_protocol::tool::EditInput;
use memchr::{memchr, memchr2_iter, memmem, memrchr};
use similar::{DiffOp, DiffTag};

use super::{diff, lines, split_bom};
use crate::limits;
use crate::outcome::{Result, fail};

const CRLF: (&str, u8) = ("\r\n", b'\n');
const CRLF_AND_QUOTES: &[(&str, u8)] =
    &[CRLF, ("“", b'"'), ("”", b'"'), ("‘", b'\''), ("’", b'\'')];

/// Double and single quotes: straight, opening and closing.
const QUOTES: [[char; 3]; 2] = [['"', '“', '”'], ['\'', '‘', '’']];

/// Sequences that each count as one byte.
type Folds = &'static [(&'static str, u8)];

pub(super) fn apply(edit: &EditInput, file: &[u8]) -> Result<Vec<u8>> {
    let (bom, body) = split_bom(file);
    let (old, new) = (edit.old_string.as_bytes(), edit.new_string.as_bytes());
    if old.is_empty() {
        if !body.trim_ascii().is_empty() {
            fail!("An empty old_string creates a file, but this one already has text.");
        }
        return Ok([bom, new].concat());
    }
    // An edit that spells out a carriage return means the line endings that it gives.
    let attempts: [Folds; 3] = [&[], &[CRLF], CRLF_AND_QUOTES];
    let mut attempts = attempts.into_iter().skip(usize::from(!old.contains(&b'\r')));
    let found = attempts.find_map(|folds| Some((folds, find(body, old, folds)?)));
    let Some((folds, matches)) = found else {
        fail!(
            "old_string is not in the file. Read it, and copy the text exactly, with its \
             whitespace.{}",
            if edit.old_string.contains('\u{fffd}') {
                " The character \u{fffd} stands for bytes that are not UTF-8: edit around it."
            } else if !old.is_ascii() && String::from_utf8_lossy(body).contains(is_accent) {
                " The file writes accents as characters of their own, after their letters."
            } else {
                ""
            }
        );
    };
    if matches.len() > limits::EDIT_MATCHES {
        fail!("old_string occurs more than {} times.", limits::EDIT_MATCHES);
    }
    if matches.len() > 1 && edit.replace_all != Some(true) {
        fail!(
            "old_string occurs {} times. Add neighbouring lines to pick one, or set replace_all.",
            matches.len()
        );
    }
    let replacement = Replacement::new(old, new, folds);
    let mut edited = Vec::with_capacity(file.len() + new.len());
    edited.extend_from_slice(bom);
    let mut copied = 0;
    let mut endings = Endings { body, until: None, ending: b"\n" };
    for found in matches {
        edited.extend_from_slice(&body[copied.min(found.start)..found.start]);
        replacement.write(&body[found.clone()], endings.at(found.end), &mut edited);
        copied = found.end + if new.is_empty() { emptied_line_ending(body, &found) } else { 0 };
        if edited.len() > limits::CHANGED_FILE {
            break; // The caller refuses it.
        }
    }
    edited.extend_from_slice(&body[copied..]);
    Ok(edited)
}

fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

/// Where `needle` is in `body`, if anywhere.
fn find(body: &[u8], needle: &[u8], folds: Folds) -> Option<Vec<Range<usize>>> {
    let (haystack, needle) = (Folded::new(body, folds), Folded::new(needle, folds).bytes);
    let starts = memmem::find_iter(&haystack.bytes, &needle).take(limits::EDIT_MATCHES + 1);
    let unfold = |start| haystack.unfold(start)..haystack.unfold(start + needle.len());
    Some(starts.map(unfold).collect::<Vec<_>>()).filter(|matches| !matches.is_empty())
}

/// The length of the line ending that goes with a match which is all the text of its lines.
fn emptied_line_ending(body: &[u8], found: &Range<usize>) -> usize {
    let starts_line = |at: usize| body[..at].last().is_none_or(|&byte| byte == b'\n');
    match body[found.end..] {
        _ if !starts_line(found.start) || starts_line(found.end) => 0,
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] => 2,
        _ => 0,
    }
}

struct Folded<'a> {
    bytes: Cow<'a, [u8]>,
    /// The position after each fold, here and in the original.
    marks: Vec<(usize, usize)>,
}

impl<'a> Folded<'a> {
    fn new(original: &'a [u8], folds: Folds) -> Self {
        let (mut bytes, mut marks, mut copied) = (Vec::new(), Vec::new(), 0);
        // Every fold starts with one of these.
        for at in memchr2_iter(b'\r', "“".as_bytes()[0], original) {
            let fold = folds.iter().find(|(from, _)| original[at..].starts_with(from.as_bytes()));
            if let Some((from, to)) = fold {
                bytes.extend_from_slice(&original[copied..at]);
                bytes.push(*to);
                copied = at + from.len();
                marks.push((bytes.len(), copied));
            }
        }
        if marks.is_empty() {
            return Self { bytes: original.into(), marks };
        }
        bytes.extend_from_slice(&original[copied..]);
        Self { bytes: bytes.into(), marks }
    }

    fn unfold(&self, position: usize) -> usize {
        let before = &self.marks[..self.marks.partition_point(|mark| mark.0 <= position)];
        before.last().map_or(position, |(folded, original)| original + position - folded)
    }
}

/// Tells the ending of the line at each of a rising series of positions, in one pass.
struct Endings<'a> {
    body: &'a [u8],
    /// The last position that `ending` holds for.
    until: Option<usize>,
    ending: &'static [u8],
}

impl Endings<'_> {
    fn at(&mut self, position: usize) -> &'static [u8] {
        if self.until.is_none_or(|until| position > until) {
            let next = memchr(b'\n', &self.body[position..]).map(|at| position + at);
            self.until = Some(next.unwrap_or(self.body.len()));
            let newline = next.or_else(|| memrchr(b'\n', self.body));
            self.ending = newline.and_then(|at| ending(&self.body[..=at])).unwrap_or(b"\n");
        }
        self.ending
    }
}

fn ending(line: &[u8]) -> Option<&'static [u8]> {
    [&b"\r\n"[..], b"\n"].into_iter().find(|ending| line.ends_with(ending))
}

/// The new text, line by line against the old, so that unchanged lines keep their bytes.
struct Replacement<'a> {
    lines: Vec<&'a [u8]>,
    steps: Vec<DiffOp>,
    folds: Folds,
}

impl<'a> Replacement<'a> {
    fn new(old: &[u8], new: &'a [u8], folds: Folds) -> Self {
        let new = lines(new);
        Self { steps: diff::steps(&lines(old), &new), lines: new, folds }
    }

    fn write(&self, found: &[u8], ending_here: &[u8], out: &mut Vec<u8>) {
        let originals = lines(found);
        let curly = (self.folds == CRLF_AND_QUOTES).then(|| only_curly(found));
        for (tag, old, new) in self.steps.iter().map(DiffOp::as_tag_tuple) {
            for (offset, &line) in self.lines[new].iter().enumerate() {
                let original = originals[(old.start + offset).min(originals.len() - 1)];
                if tag == DiffTag::Equal {
                    out.extend_from_slice(original);
                    continue;
                }
                let has_bare_newline = !self.folds.is_empty() && ending(line) == Some(b"\n");
                let text = &line[..line.len() - usize::from(has_bare_newline)];
                if let Some(curly) = curly {
                    out.extend_from_slice(requote(text, original, curly).as_bytes());
                } else {
                    out.extend_from_slice(text);
                }
                if has_bare_newline {
                    out.extend_from_slice(ending(original).unwrap_or(ending_here));
                }
            }
        }
    }
}

/// For each family of [`QUOTES`], whether all that `found` has of it are curly.
fn only_curly(found: &[u8]) -> [bool; 2] {
    let found = String::from_utf8_lossy(found);
    QUOTES.map(|[straight, open, close]| found.contains([open, close]) && !found.contains(straight))
}

/// Gives a new line the quotes of the `original` that it replaces. If their numbers differ, its
/// quotes are curled in the families that are `curly`.
fn requote(line: &[u8], original: &[u8], curly: [bool; 2]) -> String {
    let [line, original] = [line, original].map(String::from_utf8_lossy);
    let mut line = line.into_owned();
    for (family @ [straight, open, close], curly) in QUOTES.into_iter().zip(curly) {
        let aligned = original.matches(family).count() == line.matches(straight).count();
        let mut former = original.chars().filter(|c| aligned && family.contains(c));
        let mut previous = ' ';
        let restyle = |c: char| {
            let opens = previous.is_whitespace() || "([{—–".contains(previous);
            previous = c;
            match (c == straight).then(|| former.next()) {
                Some(Some(quote)) => quote,
                Some(None) if curly && opens => open,
                Some(None) if curly => close,
                _ => c,
            }
        };
        line = line.chars().map(restyle).collect();
    }
    line
}
