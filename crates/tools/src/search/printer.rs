//! Searches one file, and turns its matches into lines as ripgrep prints them.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};
use longrein_protocol::tool::GrepMode;

use super::tree::{Halt, Hit, Tree, Visitor};
use crate::{fs, limits};

#[derive(Clone)]
pub(super) struct Style {
    pub(super) mode: GrepMode,
    /// Whether each line starts with its file.
    pub(super) labels: bool,
    pub(super) only_matching: bool,
    /// Whether `--` comes before each group of lines.
    pub(super) separates: bool,
    /// The most entries of one file that can be needed.
    pub(super) keep: usize,
}

#[derive(Clone)]
pub(super) struct Printer {
    matcher: RegexMatcher,
    searcher: Searcher,
    style: Style,
}

impl Printer {
    pub(super) fn new(matcher: RegexMatcher, searcher: Searcher, style: Style) -> Self {
        Self { matcher, searcher, style }
    }
}

impl Visitor for Printer {
    const TAKES_LINKS: bool = false;

    fn visit(&mut self, tree: &Tree, path: &Path, halt: &Halt) -> io::Result<Option<Hit>> {
        let Self { matcher, searcher, style } = self;
        let mut sink = FileSink { matcher, style, tree, path, label: None, hit: Hit::default() };
        let file = Haltable { file: fs::open_unchecked(path)?, halt };
        searcher.search_reader(&*matcher, file, &mut sink)?;
        let matches = sink.hit.matches;
        Ok((matches > 0).then(|| match style.mode {
            GrepMode::Content => sink.hit,
            GrepMode::Count => Hit::one(format!("{}:{matches}", tree.label(path)), matches),
            _ => Hit::one(tree.label(path), matches),
        }))
    }
}

/// A file that ends early when the search is halted.
struct Haltable<'a> {
    file: File,
    halt: &'a Halt,
}

impl Read for Haltable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.halt.is_set() { Ok(0) } else { self.file.read(buffer) }
    }
}

struct FileSink<'a> {
    matcher: &'a RegexMatcher,
    style: &'a Style,
    tree: &'a Tree,
    path: &'a Path,
    /// Made at the first line, since most files have none.
    label: Option<String>,
    hit: Hit,
}

impl FileSink<'_> {
    /// Counts an entry, and tells whether it is wanted too.
    fn count(&mut self) -> bool {
        self.hit.total += 1;
        self.hit.total <= self.style.keep
    }

    fn separator(&mut self) {
        if self.count() {
            self.hit.entries.push("--".into());
        }
    }

    fn lines(&mut self, first: Option<u64>, mark: char, bytes: &[u8]) {
        if self.hit.total == 0 && self.style.separates {
            self.separator();
        }
        for (line, offset) in bytes.split_inclusive(|&byte| byte == b'\n').zip(0..) {
            if !self.count() {
                continue;
            }
            let mut entry = String::new();
            if self.style.labels {
                entry += self.label.get_or_insert_with(|| self.tree.label(self.path));
                entry.push(mark);
            }
            if let Some(first) = first {
                _ = write!(entry, "{}{mark}", first + offset);
            }
            let shown = String::from_utf8_lossy(&line[..line.len().min(limits::GREP_LINE)]);
            entry += shown.trim_end_matches(['\r', '\n']);
            if line.trim_ascii_end().len() > limits::GREP_LINE {
                entry += " [cut]";
            }
            self.hit.entries.push(entry);
        }
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.hit.matches += 1;
        let (bytes, mut line) = (found.bytes(), found.line_number());
        match self.style.mode {
            GrepMode::Content if self.style.only_matching => {
                let (matcher, mut counted) = (self.matcher, 0);
                let print = |part: grep_matcher::Match| {
                    let passed = memchr::memchr_iter(b'\n', &bytes[counted..part.start()]).count();
                    (line, counted) = (line.map(|line| line + passed as u64), part.start());
                    self.lines(line, ':', &bytes[part]);
                    true
                };
                matcher.find_iter(bytes, print).map_err(io::Error::other)?;
            }
            GrepMode::Content => self.lines(line, ':', bytes),
            GrepMode::Count => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.lines(context.line_number(), '-', context.bytes());
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.separator();
        Ok(true)
    }
}
