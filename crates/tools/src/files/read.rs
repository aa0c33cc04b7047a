//! The Read tool.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read as _};

use longrein_protocol::tool::{ReadInput, ReadOutput, TextFile, TextRead};

use super::media::{self, Pages};
use super::{as_shown, has_extension, is_binary, is_notebook, notebook};
use crate::fs::{self, Fingerprint, Snapshot};
use crate::outcome::{Failure, Result, fail, record};
use crate::{Outcome, Target, Workspace, limits};

#[derive(Debug)]
pub(crate) struct Read {
    pub(crate) target: Target,
    window: Window,
    pages: Option<Pages>,
}

/// The lines or cells that are asked for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    /// Counted from 1.
    pub(super) first: u64,
    pub(super) count: u64,
    /// The most text to return.
    pub(super) budget: usize,
}

impl Window {
    const WHOLE: Self = Self { first: 1, count: u64::MAX, budget: limits::READ_TEXT };

    fn is_whole(self) -> bool {
        self.first == Self::WHOLE.first && self.count == Self::WHOLE.count
    }
}

impl Read {
    pub(crate) fn new(workspace: &Workspace, input: ReadInput) -> Result<Self> {
        let large = input.allow_large == Some(true);
        let window = Window {
            first: input.offset.unwrap_or_default().max(1),
            count: input.limit.filter(|&limit| limit > 0).unwrap_or(Window::WHOLE.count),
            budget: if large { limits::READ_LARGE_TEXT } else { limits::READ_TEXT },
        };
        let pages = input.pages.filter(|pages| !pages.is_empty());
        let pages = pages.as_deref().map(Pages::parse).transpose()?;
        Ok(Self { target: workspace.target(&input.file_path)?, window, pages })
    }

    pub(crate) async fn run(self, workspace: &Workspace) -> Result<Outcome> {
        let (path, workspace) = (&self.target.written, workspace.clone());
        if has_extension(path, &["png", "jpg", "jpeg", "gif", "webp"]) {
            fs::offload(move || media::image(&self.whole(&workspace, limits::IMAGE_FILE)?)).await
        } else if has_extension(path, &["pdf"]) {
            let (path, pages, reader) = (path.clone(), self.pages, workspace.clone());
            let bytes = fs::offload(move || self.whole(&reader, limits::PDF_FILE)).await?;
            media::pdf(&workspace, path, bytes, pages).await
        } else if is_notebook(path) {
            fs::offload(move || {
                let bytes = self.whole(&workspace, limits::NOTEBOOK_FILE)?;
                notebook::read(&self.target.written, &bytes, self.window)
            })
            .await
        } else {
            let size = fs::size(&self.target.resolved);
            fs::by_size(size, move || self.text(&workspace, size)).await
        }
    }

    fn whole(&self, workspace: &Workspace, limit: usize) -> Result<Vec<u8>> {
        let file = Snapshot::take(&self.target.resolved, limit);
        let file = file.map_err(Failure::io("read", &self.target.written))?;
        workspace.saw(&self.target, file.fingerprint());
        Ok(file.bytes)
    }

    fn text(&self, workspace: &Workspace, size: usize) -> Result<Outcome> {
        let Target { written, resolved } = &self.target;
        let is_small = size <= limits::READ_WHOLE_FILE;
        if !is_small && self.window.is_whole() && self.window.budget == Window::WHOLE.budget {
            fail!(
                "{} has {size} bytes, too many to read whole. Give offset and limit, or use Grep.",
                written.display()
            );
        }
        let scan = || -> io::Result<_> {
            if is_small {
                // Files under /proc say that they are empty, and can be larger than any small file.
                let file = Snapshot::take(resolved, limits::READ_LARGE_TEXT)?;
                return Ok((Excerpt::scan(&file.bytes[..], self.window)?, file.fingerprint()));
            }
            let (file, metadata) = fs::open(resolved)?;
            let reader = BufReader::with_capacity(limits::INLINE_WORK, file);
            let excerpt = Excerpt::scan(reader.take(limits::READ_SCAN as u64), self.window)?;
            Ok((excerpt, Fingerprint::stamp(&metadata)))
        };
        let (excerpt, fingerprint) = scan().map_err(Failure::io("read", written))?;
        workspace.saw(&self.target, fingerprint);
        Ok(self.report(&excerpt, size > limits::READ_SCAN))
    }

    fn report(&self, excerpt: &Excerpt, partly_scanned: bool) -> Outcome {
        let (first, total) = (self.window.first, excerpt.total_lines);
        let content = as_shown(&excerpt.bytes);
        let mut text = String::with_capacity(content.len() + content.len() / 4);
        let mut count = 0;
        if first > total {
            _ = write!(text, "[The file ends at line {total}, before the offset.]");
        } else if total == 1 && content.is_empty() {
            text.push_str("[The file is empty.]");
            count = 1;
        } else {
            for line in content.split('\n') {
                _ = writeln!(text, "{}\t{line}", first + count);
                count += 1;
            }
            text.pop();
        }
        if excerpt.is_cut {
            let next = first + count;
            _ = write!(text, "\n\n[Cut for size, of {total} lines. Go on with offset {next}.]");
        }
        // A cut can leave half a character at the end, which is no fault of the file.
        if str::from_utf8(&excerpt.bytes).is_err_and(|error| error.error_len().is_some()) {
            text.push_str("\n\n[Bytes that are not UTF-8 show as \u{fffd}. Edit keeps them.]");
        }
        if partly_scanned {
            let scanned = limits::READ_SCAN;
            _ = write!(text, "\n\n[Only the first {scanned} bytes were read. Use Bash for more.]");
        }
        let file = record!(TextFile {
            file_path: self.target.written.clone(),
            content: content,
            num_lines: count,
            start_line: first,
            total_lines: total,
            truncated_by_token_cap: (excerpt.is_cut && self.window.is_whole()).then_some(true),
        });
        Outcome::text(text, ReadOutput::Text(record!(TextRead { file: file })))
    }
}

/// Some lines of a file, without the last one's ending.
struct Excerpt {
    bytes: Vec<u8>,
    /// The empty line after a final newline counts.
    total_lines: u64,
    is_cut: bool,
}

impl Excerpt {
    fn scan(mut reader: impl BufRead, window: Window) -> io::Result<Self> {
        if is_binary(reader.fill_buf()?) {
            return Err(io::Error::other(
                "it is binary or UTF-16. Inspect or convert it with Bash",
            ));
        }
        let end = window.first.saturating_add(window.count);
        let mut excerpt = Self { bytes: Vec::new(), total_lines: 1, is_cut: false };
        loop {
            let chunk = reader.fill_buf()?;
            if chunk.is_empty() {
                break;
            }
            let mut length = chunk.len();
            if excerpt.total_lines >= end || excerpt.bytes.len() > window.budget {
                excerpt.total_lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
            } else {
                let newline = memchr::memchr(b'\n', chunk);
                length = newline.map_or(length, |at| at + 1);
                if excerpt.total_lines >= window.first {
                    excerpt.bytes.extend_from_slice(&chunk[..length]);
                }
                excerpt.total_lines += u64::from(newline.is_some());
            }
            reader.consume(length);
        }
        if excerpt.bytes.len() > window.budget {
            excerpt.is_cut = true;
            let whole_lines = memchr::memrchr(b'\n', &excerpt.bytes[..window.budget]);
            excerpt.bytes.truncate(whole_lines.map_or(window.budget, |at| at + 1));
        }
        if excerpt.is_cut || excerpt.total_lines >= end {
            excerpt.bytes.pop_if(|byte| *byte == b'\n');
            excerpt.bytes.pop_if(|byte| *byte == b'\r');
        }
        Ok(excerpt)
    }
}
