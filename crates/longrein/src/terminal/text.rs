//! Text from the model, in a form that cannot act on a terminal or mislead its reader.

use std::borrow::Cow;

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use unicode_width::UnicodeWidthChar;

/// Marks each line of the model's text, so that none can pass for a line of the prompt.
const MARGIN: &str = "│ ";
/// Marks a row that only continues a line, since a line break changes what a command means.
const CONTINUED: &str = "↪ ";

/// `text` with control characters, bidirectional overrides and other invisible characters written as
/// escapes, so that it is safe to print.
///
/// Line feeds and tabs stay, as do the joiners that emoji and some scripts need.
///
/// ```
/// assert_eq!(longrein::terminal::harmless("ok\x1b[2K\r"), r"ok\u{1b}[2K\r");
/// ```
pub fn harmless(text: &str) -> Cow<'_, str> {
    let shapes_text = |c| matches!(c, '\u{200C}' | '\u{200D}' | '\u{FE0E}' | '\u{FE0F}');
    escape(text, |c| is_invisible(c) && !shapes_text(c))
}

/// `text` behind a margin, in rows of at most `width` columns. What merely looks like a space or like
/// nothing is escaped too, since a shell can tell the difference.
pub(super) fn quoted(text: &str, width: usize) -> Vec<String> {
    let exact = escape(text, |c| is_invisible(c) || (c.is_whitespace() && !c.is_ascii()));
    let room = width.saturating_sub(MARGIN.chars().count());
    let mut rows = Vec::new();
    for line in exact.replace('\t', "    ").split('\n') {
        let (mut row, mut used) = (MARGIN.to_owned(), 0);
        for c in line.chars() {
            if used > 0 && used + columns(c) > room {
                rows.push(std::mem::replace(&mut row, CONTINUED.to_owned()));
                used = 0;
            }
            row.push(c);
            used += columns(c);
        }
        rows.push(row);
    }
    rows
}

pub(super) fn columns(c: char) -> usize {
    c.width().unwrap_or_default()
}

fn is_invisible(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        '\u{2028}' | '\u{2029}' => true,
        _ if c.is_ascii() => c.is_control(),
        _ => c.is_control() || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c),
    }
}

fn escape(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_acts_on_a_terminal_or_reorders_text_is_escaped() {
        let hostile = "\x07\x08\x7f\u{9b}\u{202e}\u{2066}\u{61c}\u{200b}\u{2028}\u{e0041}";
        assert_eq!(harmless(hostile), hostile.escape_default().to_string());
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        let text = "naïve\t日本語\nשלום 👩\u{200d}💻 ⚠\u{fe0f} \\n";
        assert_eq!(harmless(text), text);
    }

    #[test]
    fn a_quotation_tells_line_breaks_from_wrapping_and_hides_nothing() {
        assert_eq!(quoted("abc日本\n\nd", 6), ["│ abc", "↪ 日本", "│ ", "│ d"]);
        assert_eq!(quoted("ls\u{a0}#\u{200d}", 80), [r"│ ls\u{a0}#\u{200d}"]);
    }
}
