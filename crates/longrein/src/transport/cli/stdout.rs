//! From Claude Code's standard output to frames.
//!
//! A thread does this, not a task. Claude Code writes each stream event by itself, and a pipe that
//! the runtime watches wakes it for every write, which costs many times more than the decoding. A
//! thread can look away for a moment instead, and a huge message does not hold up a runtime.

use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use longrein_protocol::{EngineFrame, GarbledLine, Message};
use tokio::sync::mpsc;

use super::pattern::Pattern;
use crate::{Error, Result};

const DEFAULT_LIMIT: usize = 256 << 20;
/// The size of a pipe, so that one read empties it.
const CHUNK: usize = 64 << 10;
/// While events come faster than this, they are left to gather for this long.
const GATHER: Duration = Duration::from_millis(4);
const EXCERPT_CHARS: usize = 500;

pub(super) type Output = Result<Vec<EngineFrame>>;

pub(super) fn read(
    pipe: impl Read + Send + 'static,
    limit: Option<usize>,
) -> io::Result<mpsc::Receiver<Output>> {
    let (sender, receiver) = mpsc::channel(2);
    std::thread::Builder::new().name("longrein-stdout".to_owned()).spawn(move || {
        let mut pipe = BufReader::with_capacity(CHUNK, pipe);
        if let Err(error) = forward(&mut pipe, Lines::new(limit.unwrap_or(DEFAULT_LIMIT)), &sender)
        {
            _ = sender.blocking_send(Err(error));
            // Claude Code cannot end its tools and exit while it is blocked on this pipe.
            _ = io::copy(&mut pipe, &mut io::sink());
        }
    })?;
    Ok(receiver)
}

fn forward(pipe: &mut impl BufRead, mut lines: Lines, sender: &mpsc::Sender<Output>) -> Result<()> {
    loop {
        let began = Instant::now();
        let chunk = match pipe.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            chunk => chunk.map_err(Error::connection)?,
        };
        let (waited, length) = (began.elapsed(), chunk.len());
        let mut frames = Vec::new();
        let fed = lines.feed(if length == 0 { b"\n" } else { chunk }, &mut frames);
        pipe.consume(length);
        let streaming =
            matches!(frames.last(), Some(EngineFrame::Message(Message::StreamEvent(_))));
        if !frames.is_empty() {
            sender.blocking_send(Ok(frames)).map_err(|_| Error::Closed)?;
        }
        if length == 0 || fed.is_err() {
            return fed;
        }
        if streaming && waited < GATHER && length < CHUNK * 7 / 8 {
            std::thread::sleep(GATHER);
        }
    }
}

/// Decodes lines, wherever the reads cut them.
struct Lines {
    unfinished: Vec<u8>,
    limit: usize,
    last_delta: Option<Pattern>,
}

impl Lines {
    fn new(limit: usize) -> Self {
        Self { unfinished: Vec::new(), limit, last_delta: None }
    }

    fn feed(&mut self, chunk: &[u8], frames: &mut Vec<EngineFrame>) -> Result<()> {
        frames.reserve(memchr::memchr_iter(b'\n', chunk).count());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let line = self.admit(&chunk[start..end])?;
            if self.unfinished.is_empty() {
                self.decode(line, frames);
            } else {
                self.unfinished.extend_from_slice(line);
                let line = std::mem::take(&mut self.unfinished);
                self.decode(&line, frames);
            }
            start = end + 1;
        }
        let rest = self.admit(&chunk[start..])?;
        self.unfinished.extend_from_slice(rest);
        Ok(())
    }

    fn admit<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        if self.unfinished.len() + bytes.len() > self.limit {
            return Err(Error::TooLarge {
                what: "a message",
                limit: self.limit as u64,
                option: "max_buffer_size",
            });
        }
        Ok(bytes)
    }

    fn decode(&mut self, line: &[u8], frames: &mut Vec<EngineFrame>) {
        if let Some(delta) = self.last_delta.as_ref().and_then(|pattern| pattern.decode(line)) {
            return frames.push(EngineFrame::Message(Message::StreamEvent(delta)));
        }
        match str::from_utf8(line) {
            Ok(text) if text.trim().is_empty() => {}
            Ok(text) => frames.push(self.parse(text)),
            Err(error) => {
                let text = String::from_utf8_lossy(line);
                frames.push(garbled(&text, &error));
                // The damage is most likely inside a string, and the rest of the frame is needed. A
                // request is not saved, since the host would approve something else than will run.
                frames.extend(
                    EngineFrame::decode(&text)
                        .ok()
                        .filter(|frame| !matches!(frame, EngineFrame::ControlRequest(_))),
                );
            }
        }
    }

    fn parse(&mut self, line: &str) -> EngineFrame {
        let frame = EngineFrame::decode(line).unwrap_or_else(|error| garbled(line, &error));
        if let EngineFrame::Message(Message::StreamEvent(event)) = &frame {
            self.last_delta = Pattern::of(line, event);
        }
        frame
    }
}

fn garbled(text: &str, reason: &dyn std::error::Error) -> EngineFrame {
    let mut line = GarbledLine::default();
    line.excerpt = text.chars().take(EXCERPT_CHARS).collect();
    line.reason = reason.to_string();
    EngineFrame::Message(Message::Garbled(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = concat!(
        r#"{"type":"prompt_suggestion","suggestion":"é😀"#,
        "\u{2028}",
        r#"\ud83d","uuid":"u","session_id":"s"}"#,
        "\r\n\nnull\na log line\n",
        r#"{"type":"keep_alive"}"#,
        "\n",
    );

    fn frames(chunks: &[&[u8]]) -> Vec<EngineFrame> {
        let (mut lines, mut frames) = (Lines::new(1000), Vec::new());
        chunks.iter().for_each(|chunk| lines.feed(chunk, &mut frames).unwrap());
        frames
    }

    #[test]
    fn frames_are_delivered_and_other_lines_reported() {
        use EngineFrame::{KeepAlive, Message as Said};

        let frames = frames(&[OUTPUT.as_bytes()]);
        let [
            Said(Message::PromptSuggestion(first)),
            Said(Message::Garbled(null)),
            Said(Message::Garbled(log)),
            KeepAlive(_),
        ] = &frames[..]
        else {
            panic!("{frames:?}");
        };
        assert_eq!(first.suggestion, "é😀\u{2028}\u{FFFD}");
        assert_eq!((&*null.excerpt, &*log.excerpt), ("null", "a log line"));
    }

    #[test]
    fn where_reads_cut_makes_no_difference() {
        for size in 1..OUTPUT.len() {
            let chunks: Vec<_> = OUTPUT.as_bytes().chunks(size).collect();
            assert_eq!(frames(&chunks), frames(&[OUTPUT.as_bytes()]), "{size}");
        }
    }
}
