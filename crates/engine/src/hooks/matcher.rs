//! Which occurrences of an event a hook is for.

use regress::Regex;

/// Compiling a much longer regular expression overflows the stack.
const MAX_REGEX_BYTES: usize = 4096;

/// A hook's pattern, read as Claude Code reads it.
#[derive(Debug, Clone)]
pub(crate) enum Matcher {
    Any,
    /// Exact names, which were joined by `|` or `,`.
    Names(Vec<String>),
    /// A JavaScript regular expression, which may match anywhere.
    Pattern(Regex),
}

impl Matcher {
    pub(crate) fn new(pattern: Option<&str>) -> Result<Self, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-|, ".contains(c);
        match pattern.unwrap_or_default() {
            "" | "*" => Ok(Self::Any),
            list if list.chars().all(is_plain) => {
                Ok(Self::Names(list.split(['|', ',']).map(|name| name.trim().into()).collect()))
            }
            long if long.len() > MAX_REGEX_BYTES => {
                Err(format!("the pattern of a hook is over {MAX_REGEX_BYTES} bytes"))
            }
            pattern => Regex::new(pattern)
                .map(Self::Pattern)
                .map_err(|error| format!("the hook matcher {pattern:?} is invalid: {error}")),
        }
    }

    pub(super) fn matches(&self, subject: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Names(names) => names.iter().any(|name| name == subject),
            Self::Pattern(regex) => regex.find(subject).is_some(),
        }
    }
}
