//! Which occurrences of an event a hook is for.

use regress::Regex;

/// Compiling a much longer regular expression overflows the stack.
const MAX_REGEX_BYTES: usize = 4096;

/// A hook's `matcher`, read as Claude Code reads it.
#[derive(Debug, Clone)]
pub struct HookPattern(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Any,
    Names(Vec<String>),
    Regex(Regex),
}

impl HookPattern {
    /// Reads `*` or nothing, exact names joined by `|` or `,`, or a JavaScript regular expression,
    /// which may match anywhere. The error says why it is none of these.
    pub fn new(pattern: Option<&str>) -> Result<Self, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-|, ".contains(c);
        Ok(Self(match pattern.unwrap_or_default() {
            "" | "*" => Kind::Any,
            list if list.chars().all(is_plain) => {
                Kind::Names(list.split(['|', ',']).map(|name| name.trim().into()).collect())
            }
            long if long.len() > MAX_REGEX_BYTES => {
                return Err(format!("the pattern of a hook is over {MAX_REGEX_BYTES} bytes"));
            }
            pattern => Regex::new(pattern)
                .map(Kind::Regex)
                .map_err(|error| format!("{pattern:?} is not a regular expression: {error}"))?,
        }))
    }

    /// Whether it fits `subject`, such as a tool's name.
    pub fn matches(&self, subject: &str) -> bool {
        match &self.0 {
            Kind::Any => true,
            Kind::Names(names) => names.iter().any(|name| name == subject),
            Kind::Regex(regex) => regex.find(subject).is_some(),
        }
    }

    /// The names, if it is only a list of them.
    pub fn names(&self) -> Option<&[String]> {
        match &self.0 {
            Kind::Names(names) => Some(names),
            _ => None,
        }
    }
}
