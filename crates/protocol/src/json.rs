//! JSON as JavaScript writes it.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A JSON object whose shape is up to its author, such as a tool's input or a JSON Schema.
pub type JsonObject = Map<String, Value>;

/// The fields of a wire object that this release does not know. They are written back unchanged.
// Nearly always empty, so it costs one word rather than a whole map.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Extra(Option<Box<JsonObject>>);

impl Extra {
    /// The field called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.as_ref()?.get(name)
    }

    /// Adds or replaces a field.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<Value>) {
        self.0.get_or_insert_default().insert(name.into(), value.into());
    }

    /// Every field, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flat_map(|fields| fields.iter())
    }
}

impl Serialize for Extra {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Extra {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = JsonObject::deserialize(deserializer)?;
        Ok(Self((!fields.is_empty()).then(|| Box::new(fields))))
    }
}

/// Writes a whole `f64` as `1`, not `1.0`, so that a frame encodes to the value that it came from.
pub(crate) fn number<N, S>(number: &N, serializer: S) -> Result<S::Ok, S::Error>
where
    N: Copy + Into<Option<f64>>,
    S: serde::Serializer,
{
    match (*number).into() {
        Some(number) if number as i64 as f64 == number => serializer.serialize_i64(number as i64),
        number => number.serialize(serializer),
    }
}

/// Parses JSON that may hold half of a surrogate pair, which becomes U+FFFD.
///
/// JavaScript writes such halves when it cuts a string inside a character, and `serde_json` alone
/// refuses them.
#[doc(hidden)] // Not API: it serves longrein's own crates.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|error| match repair_surrogates(json) {
        Cow::Owned(repaired) => serde_json::from_str(&repaired),
        Cow::Borrowed(_) => Err(error),
    })
}

/// Replaces each `\uD800`-`\uDFFF` escape that has no partner with `\uFFFD`.
#[doc(hidden)] // Not API: it serves longrein's own crates.
pub fn repair_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut repaired = Cow::Borrowed(json);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = match (unit_at(at), unit_at(at + ESCAPE)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE,
            (Some(0xD800..=0xDFFF), _) => {
                repaired.to_mut().replace_range(at..at + ESCAPE, r"\uFFFD");
                at + ESCAPE
            }
            _ => at + 2,
        };
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        for (json, text) in [
            (r#""a\ud83d""#, "a\u{FFFD}"),
            (r#""\ude00b""#, "\u{FFFD}b"),
            (r#""\ud83d\ud83d\ude00""#, "\u{FFFD}😀"),
            (r#""\\ud83d \udc00""#, "\\ud83d \u{FFFD}"),
            (r#""é\ud83dé\n""#, "é\u{FFFD}é\n"),
        ] {
            assert_eq!(parse_json::<String>(json).unwrap(), text, "{json}");
        }
    }
}
