//! One shell word, and what bash would make of it.

use std::str::Chars;

#[derive(Debug, Clone)]
pub(super) struct Word {
    /// As written.
    pub(super) raw: String,
    /// Without its quotes. That of a dynamic word is only a hint.
    pub(super) text: String,
    pub(super) kind: Kind,
}

/// From the most certain to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Literal,
    /// Literal but for `$?`, which is a number.
    Status,
    Glob,
    /// Not known until the command runs.
    Dynamic,
}

impl Word {
    /// `None` if bash would not read `raw` as one word.
    pub(super) fn read(raw: &str) -> Option<Self> {
        let mut word = Self { raw: raw.to_owned(), text: String::new(), kind: Kind::Literal };
        word.unquote(&mut raw.chars())?;
        if word.kind == Kind::Dynamic {
            word.text = raw.replace(['"', '\''], "");
        }
        Some(word)
    }

    /// Stands for arguments that come from elsewhere, as those of `xargs` do.
    pub(super) fn unknown() -> Self {
        Self { raw: String::new(), text: String::new(), kind: Kind::Dynamic }
    }

    pub(super) fn literal(&self) -> Option<&str> {
        (self.kind == Kind::Literal).then_some(&self.text)
    }

    /// The variable that this word sets, if it stands before a command.
    pub(super) fn assigns(&self) -> Option<&str> {
        let name = self.raw.split_once('=')?.0;
        let letters = name.strip_suffix('+').unwrap_or(name);
        let is_name = letters.starts_with(|c: char| !c.is_ascii_digit())
            && letters.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some(name)
    }

    /// What follows a leading `~` that stands for the home directory.
    pub(super) fn after_tilde(&self) -> Option<&str> {
        self.text.strip_prefix('~').filter(|_| self.raw.starts_with('~'))
    }

    fn unquote(&mut self, chars: &mut Chars<'_>) -> Option<()> {
        let mut in_braces = false;
        while self.kind != Kind::Dynamic {
            let at_start = chars.as_str().len() == self.raw.len();
            let Some(c) = chars.next() else { break };
            let rest = chars.as_str();
            match c {
                '\'' => {
                    let (quoted, rest) = rest.split_once('\'')?;
                    self.text.push_str(quoted);
                    *chars = rest.chars();
                }
                '"' => self.double_quoted(chars)?,
                '\\' => self.text.extend(Some(chars.next()?).filter(|c| *c != '\n')),
                '$' if !rest.is_empty() => self.dollar(chars),
                '`' => self.kind = Kind::Dynamic,
                '<' | '>' if rest.starts_with('(') => self.kind = Kind::Dynamic,
                '(' if self.text.ends_with('=') => self.kind = Kind::Dynamic,
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' => return None,
                '#' if at_start => return None,
                _ => {
                    in_braces |= c == '{';
                    let expands = match c {
                        ',' => in_braces,
                        '.' => in_braces && rest.starts_with('.'),
                        '~' if at_start => !rest.is_empty() && !rest.starts_with('/'),
                        '~' => self.text.ends_with(['=', ':']),
                        _ => false,
                    };
                    if expands {
                        self.kind = Kind::Dynamic;
                    } else if matches!(c, '*' | '?' | '[') {
                        // A number in a glob could select any file.
                        let has_status = self.kind == Kind::Status;
                        self.kind = if has_status { Kind::Dynamic } else { Kind::Glob };
                    }
                    self.text.push(c);
                }
            }
        }
        Some(())
    }

    fn double_quoted(&mut self, chars: &mut Chars<'_>) -> Option<()> {
        while self.kind != Kind::Dynamic {
            let c = chars.next()?;
            let rest = chars.as_str();
            match c {
                '"' => break,
                '`' => self.kind = Kind::Dynamic,
                '$' if !rest.starts_with(['"', ' ', '|', ')', '/']) => self.dollar(chars),
                '\\' if rest.starts_with(['$', '`', '"', '\\', '\n']) => {
                    self.text.extend(chars.next().filter(|c| *c != '\n'));
                }
                _ => self.text.push(c),
            }
        }
        Some(())
    }

    fn dollar(&mut self, chars: &mut Chars<'_>) {
        let is_status = chars.next() == Some('?') && self.kind <= Kind::Status;
        self.kind = if is_status { Kind::Status } else { Kind::Dynamic };
        self.text.push_str("$?");
    }
}

/// The words as written, with one blank between them.
pub(super) fn spell(words: &[Word]) -> String {
    Vec::from_iter(words.iter().map(|word| &*word.raw)).join(" ")
}
