//! One line of a transcript.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use longrein_protocol::{JsonObject, parse_json, repair_surrogates};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::error::{Error, Result};
use crate::row::Row;

/// One entry of a transcript: a JSON object on one line, kept as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Entry(Arc<str>);

impl Entry {
    /// Fails unless `object` serialises as a JSON object.
    pub fn new(object: &(impl Serialize + ?Sized)) -> Result<Self> {
        Self::from_json(&to_raw_value(object).map_err(|error| Error::invalid("entry", error))?)
    }

    /// The entry's JSON. It holds no line break and no NUL byte.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The entry's fields. Half of a surrogate pair becomes U+FFFD.
    pub fn to_object(&self) -> Result<JsonObject> {
        parse_json(&self.0).map_err(|error| Error::invalid("entry", error))
    }

    /// A copy that has the fields in `set`, and the new value that `change` gives for any other,
    /// from its name and JSON. The rest are copied unparsed, and all keep their order.
    pub(crate) fn edit(
        &self,
        mut set: JsonObject,
        change: impl Fn(&str, &str) -> serde_json::Result<Option<Value>>,
    ) -> serde_json::Result<Self> {
        let json = repair_surrogates(&self.0);
        let mut fields =
            Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(&json)?);
        fields.sort_by_key(|(_, value)| value.get().as_ptr());

        let mut writer = serde_json::Serializer::new(Vec::with_capacity(json.len()));
        let mut copy = writer.serialize_map(None)?;
        for (name, old) in fields {
            let new = match set.shift_remove(&name) {
                None => change(&name, old.get())?,
                new => new,
            };
            match new {
                Some(new) => copy.serialize_entry(&name, &new)?,
                None => copy.serialize_entry(&name, old)?,
            }
        }
        set.iter().try_for_each(|(name, new)| copy.serialize_entry(name, new))?;
        copy.end()?;
        let json = writer.into_inner();
        Ok(Self(str::from_utf8(&json).map_err(serde::ser::Error::custom)?.into()))
    }

    pub(crate) fn row(&self) -> Row<'_> {
        Row::parse_text(&self.0).unwrap_or_default()
    }

    fn from_json(json: &RawValue) -> Result<Self> {
        let json = json.get();
        if !json.starts_with('{') {
            return Err(Error::invalid("entry", "it is not a JSON object"));
        }
        Ok(Self::already_parsed(json))
    }

    /// `json` is known to be an object.
    pub(crate) fn already_parsed(json: &str) -> Self {
        // In valid JSON a line break can only be white space.
        Self(match memchr::memchr2(b'\n', b'\r', json.as_bytes()) {
            Some(_) => json.replace(['\n', '\r'], " ").into(),
            None => json.into(),
        })
    }

    /// `object` is a `json!({ .. })`.
    pub(crate) fn literal(object: Value) -> Self {
        Self(object.to_string().into())
    }
}

impl From<JsonObject> for Entry {
    fn from(object: JsonObject) -> Self {
        Self::literal(object.into())
    }
}

impl FromStr for Entry {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        let json: &RawValue =
            serde_json::from_str(json).map_err(|error| Error::invalid("entry", error))?;
        Self::from_json(json)
    }
}

/// The entries as JSON Lines.
pub(crate) fn to_lines<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<u8> {
    let pieces: Vec<_> = entries.into_iter().flat_map(|entry| [entry.as_str(), "\n"]).collect();
    pieces.concat().into_bytes()
}

/// Each line of `text`, blank ones too, without a byte order mark or white space around it.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let unterminated = text.last().is_some_and(|&last| last != b'\n').then_some(text.len());
    memchr::memchr_iter(b'\n', text)
        .chain(unterminated)
        .scan(0, |start, end| Some(trim_line(&text[std::mem::replace(start, end + 1)..end])))
}

pub(crate) fn trim_line(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii()
}
