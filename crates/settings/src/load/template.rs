//! The body of a skill: its inline shell commands, and the places for its arguments.

use std::collections::HashMap;

/// The most that arguments may add to a skill's prompt, in all their places together.
pub const MAX_ARGUMENTS_MIB: usize = 4;

/// A stretch of a skill's prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    /// Text for the model.
    Text(String),
    /// A command whose output takes its place.
    Shell(String),
}

impl Piece {
    pub(super) fn map(self, change: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Text(text) => Self::Text(change(text)),
            Self::Shell(command) => Self::Shell(change(command)),
        }
    }
}

/// Finds each `` !`command` `` that begins a word, and each block that is fenced by ```` ```! ````.
pub(super) fn split(body: &str) -> Vec<Piece> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, _) in body.match_indices('!') {
        if at < done {
            continue;
        }
        let (before, after) = (&body[done..at], &body[at + 1..]);
        let found = match before.strip_suffix("```") {
            Some(text) => after.split_once("```").map(|parts| (text, parts)),
            None if at == 0 || before.ends_with(char::is_whitespace) => {
                after.strip_prefix('`').and_then(|rest| Some((before, rest.split_once('`')?)))
            }
            None => None,
        };
        if let Some((text, (command, rest))) =
            found.filter(|(_, (line, _))| !line.trim().is_empty())
        {
            pieces.extend([Piece::Text(text.to_owned()), Piece::Shell(command.trim().to_owned())]);
            done = body.len() - rest.len();
        }
    }
    pieces.push(Piece::Text(body[done..].to_owned()));
    pieces
}

/// Fills in `$ARGUMENTS`, `$ARGUMENTS[0]`, `$0` and `$name`. With no such place, the arguments are
/// added at the end.
pub(super) fn fill(
    pieces: impl Iterator<Item = Piece>,
    all: &str,
    names: &[String],
) -> Option<Vec<Piece>> {
    let names = names.iter().map(String::as_str).enumerate().rev().map(|(at, name)| (name, at));
    let (words, names) = (words(all), names.collect());
    let mut arguments = Arguments { all, words, names, were_used: false, added: 0 };
    let mut pieces: Vec<_> = pieces.map(|piece| piece.map(|text| arguments.fill(&text))).collect();
    if !arguments.were_used && !all.is_empty() {
        pieces.push(Piece::Text(format!("\n\nARGUMENTS: {all}")));
    }
    arguments.fit().then_some(pieces)
}

struct Arguments<'a> {
    all: &'a str,
    words: Vec<&'a str>,
    /// The word that each name stands for.
    names: HashMap<&'a str, usize>,
    were_used: bool,
    added: usize,
}

impl<'a> Arguments<'a> {
    fn fit(&self) -> bool {
        self.added <= MAX_ARGUMENTS_MIB << 20
    }

    fn fill(&mut self, text: &str) -> String {
        let mut parts = text.split('$');
        let mut previous = parts.next().unwrap_or_default();
        let mut filled = previous.to_owned();
        for part in parts {
            match self.place(part) {
                Some(_) if previous.ends_with('\\') => {
                    filled.pop();
                    filled.extend(["$", part]);
                }
                Some((Some(value), rest)) if self.fit() => {
                    filled.extend([value, rest]);
                    self.were_used = true;
                    self.added += value.len();
                }
                _ => filled.extend(["$", part]),
            }
            previous = part;
        }
        filled
    }

    /// If `text`, which follows a `$`, starts with a place: its value, and what is after it.
    fn place<'t>(&self, text: &'t str) -> Option<(Option<&'a str>, &'t str)> {
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let (name, rest) = text.split_at(end);
        let word = |index: usize| self.words.get(index).copied();
        if name == "ARGUMENTS" {
            let indexed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let indexed = indexed.and_then(|(index, rest)| Some((word(index.parse().ok()?), rest)));
            return indexed.or(Some((Some(self.all), rest)));
        }
        match self.names.get(name) {
            Some(&index) => Some((word(index).or(Some("")), rest)),
            None => Some((word(name.parse().ok()?), rest)),
        }
    }
}

/// Splits at white space, but not inside a word's quotes. An apostrophe is just a letter.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim();
    while !rest.is_empty() {
        let quoted = |quote| rest.strip_prefix(quote)?.split_once(quote);
        let plain = || rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (word, after) = quoted('"').or_else(|| quoted('\'')).unwrap_or_else(plain);
        words.push(word);
        rest = after.trim_start();
    }
    words
}
