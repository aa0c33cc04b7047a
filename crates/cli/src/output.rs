//! All that is printed passes through here, so that none of it can act on a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use longrein::protocol::ToolUseBlock;
use longrein::terminal::harmless;
use serde::Serialize;
use serde_json::Value;

/// The arguments that best say what a call does, best first.
const SUBJECTS: [&str; 7] =
    ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];
const LONGEST_EXCERPT: usize = 120;

/// Writes to standard output at once.
pub(crate) fn text(text: &str) -> io::Result<()> {
    write(&harmless(text))
}

pub(crate) fn line(line: &str) -> io::Result<()> {
    text(&format!("{line}\n"))
}

/// Writes one line of JSON, in which what is not harmless has JSON's own escapes.
pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    let plain = serde_json::to_string(value)? + "\n";
    if let Cow::Borrowed(plain) = harmless(&plain) {
        return write(plain);
    }
    let mut json = String::new();
    for c in plain.split_inclusive(|_| true) {
        if harmless(c) == c {
            json.push_str(c);
        } else {
            json.extend(c.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    write(&json)
}

fn write(harmless: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(harmless.as_bytes())?;
    stdout.flush()
}

/// Writes a line to standard error. Losing it is no reason to stop.
pub(crate) fn note(line: &str) {
    _ = writeln!(io::stderr(), "{}", harmless(line));
}

/// A tool call in one line.
pub(crate) fn call(call: &ToolUseBlock) -> String {
    let subject = match SUBJECTS.iter().find_map(|name| call.input.get(*name)?.as_str()) {
        Some(subject) => subject.to_owned(),
        None => Value::from(call.input.clone()).to_string(),
    };
    format!("● {}", excerpt(&format!("{} {subject}", call.name)))
}

/// The start of `text`, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    let mut rest = text.trim().chars().map(|c| if c == '\n' { '⏎' } else { c });
    let mut excerpt: String = rest.by_ref().take(LONGEST_EXCERPT).collect();
    excerpt.extend(rest.next().map(|_| '…'));
    excerpt
}
