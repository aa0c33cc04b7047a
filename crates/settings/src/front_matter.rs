//! Markdown with YAML front matter, the format of agents, skills and commands.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use longrein_protocol::JsonObject;
use serde_json::Value;

use crate::{Error, disk};

pub(crate) const FENCE: &str = "---";
const MAX_FIELDS: usize = 256;
const MAX_KIB: usize = 256;
/// How much the aliases in a value may repeat. A few lines of them can stand for gigabytes.
const MAX_REPEATED_EVENTS: usize = 256;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// An agent, skill or command: front matter between `---` lines, then a Markdown body.
///
/// Keys are found line by line, and a value is parsed only when it is asked for. So a value that is
/// not quite YAML, such as a description with an unquoted colon, can neither spoil nor hide another.
#[derive(Clone)]
pub struct Document {
    text: String,
    fields: Vec<Field>,
    body: usize,
}

/// Where a top-level key is in the text, and where its lines are.
#[derive(Clone)]
struct Field {
    key: Range<usize>,
    lines: Range<usize>,
}

impl Document {
    /// Reads a file of up to 2 MiB. It is `None` if the file does not exist.
    pub fn read(file: &Path) -> Result<Option<Self>, Error> {
        disk::read_text(file)?.map(|text| Self::parse(file, text)).transpose()
    }

    pub(crate) fn parse(file: &Path, text: String) -> Result<Self, Error> {
        let (front_matter, body) = split(&text).unwrap_or_default();
        if front_matter.len() > MAX_KIB << 10 {
            return Err(Error::refused(file, format!("its front matter is over {MAX_KIB} KiB")));
        }
        let fields = fields(&text, front_matter).map_err(|at| Error::Malformed {
            file: file.to_owned(),
            line: text[..at].matches('\n').count() + 1,
            reason: "expected `key: value` in the front matter".into(),
        })?;
        if fields.len() > MAX_FIELDS {
            return Err(Error::refused(
                file,
                format!("its front matter has over {MAX_FIELDS} keys"),
            ));
        }
        Ok(Self { text, fields, body })
    }

    /// The front matter's top-level keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| &self.text[field.key.clone()])
    }

    /// The last value given for `key`. One that is not valid YAML, or whose nesting or aliases are
    /// past their limits, is returned as the text it is.
    pub fn get(&self, key: &str) -> Option<Value> {
        let field = self.fields.iter().rfind(|field| &self.text[field.key.clone()] == key)?;
        let options = serde_saphyr::options! {
            strict_booleans: true,
            budget: serde_saphyr::budget! { max_total_scalar_bytes: MAX_KIB << 10 },
            alias_limits: serde_saphyr::alias_limits! {
                max_total_replayed_events: MAX_REPEATED_EVENTS
            },
        };
        let parsed = serde_saphyr::from_str_with_options::<JsonObject>(
            &self.text[field.lines.clone()],
            options,
        );
        parsed.ok().and_then(|mut object| object.remove(key)).or_else(|| {
            let (_, written) = self.text[field.key.end..field.lines.end].split_once(':')?;
            Some(written.trim().replace("\r\n", "\n").into())
        })
    }

    /// What follows the front matter.
    pub fn body(&self) -> &str {
        &self.text[self.body..]
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

// Values can hold an MCP server's credentials.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("keys", &Vec::from_iter(self.keys()))
            .finish_non_exhaustive()
    }
}

/// White space as Claude Code counts it, which includes U+FEFF.
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{FEFF}'
}

/// Where the front matter is, and where the body starts.
fn split(text: &str) -> Option<(Range<usize>, usize)> {
    let after_fence = text.strip_prefix(FENCE)?;
    let padding = after_fence.len() - after_fence.trim_start_matches(is_space).len();
    let start = FENCE.len() + after_fence[..padding].rfind(LINE_ENDS)? + 1;
    // Claude Code also takes a fence in the middle of a line.
    let fences = || text[start..].match_indices(FENCE).map(|(at, _)| start + at);
    let end = fences().find(|&at| text[..at].ends_with(LINE_ENDS)).or_else(|| fences().next())?;
    let body = text[end + FENCE.len()..].trim_start_matches(is_space);
    Some((start..end, text.len() - body.len()))
}

/// The top-level fields, or else the offset of a line that is not one.
fn fields(text: &str, front_matter: Range<usize>) -> Result<Vec<Field>, usize> {
    let mut fields: Vec<Field> = Vec::new();
    let mut top_level = None;
    let mut end = front_matter.start;
    for line in text[front_matter].split_inclusive(LINE_ENDS) {
        let start = end;
        end += line.len();
        let content = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - content.len();
        let is_blank = content.trim().is_empty() || content.starts_with('#');
        let is_top_level = !is_blank && indent <= *top_level.get_or_insert(indent);
        if is_top_level && top_level != Some(indent) {
            return Err(start);
        } else if is_top_level && let Some(key) = key(content) {
            let key = start + indent + key.start..start + indent + key.end;
            fields.push(Field { key, lines: start..end });
        } else if is_top_level && (fields.is_empty() || could_hide_a_key(content)) {
            return Err(start);
        } else if let Some(field) = fields.last_mut() {
            field.lines.end = end;
        }
    }
    Ok(fields)
}

/// Where the key is in a line of the form `key: value`. It may be quoted.
fn key(line: &str) -> Option<Range<usize>> {
    let written = line.split_once(':')?.0.trim_end();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let name = unquoted.unwrap_or(written);
    let start = usize::from(unquoted.is_some());
    let is_plain = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    is_plain.then_some(start..start + name.len())
}

/// People leave list items and the later lines of a description unindented. Those are harmless,
/// unlike YAML's other ways to write a key: explicit, merged, escaped, tagged or through an alias.
fn could_hide_a_key(line: &str) -> bool {
    let is_prose = line.starts_with(char::is_alphanumeric)
        || (line.starts_with('<') && !line.starts_with("<<"));
    let is_item = line.starts_with("- ");
    !is_prose
        && !is_item
        && (line.contains(':') || line.starts_with(['?', '{']) || line.contains('\\'))
}
