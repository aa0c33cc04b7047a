//! Reads a tool's input as loosely as Claude Code does.
//!
//! Claude Code runs a call with `"true"` for a flag, or `"2"` or `2.5` for a count. If such a call
//! lost its type, it would slip past a gate that matches on [`ToolInput`](super::ToolInput).

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

use crate::JsonObject;

/// One tool's input, for an engine that knows its type and need not compile every tool's decoder.
#[doc(hidden)]
pub fn read_input<T: DeserializeOwned>(input: &JsonObject) -> Result<T, String> {
    T::deserialize(object(input))
        .map_err(|error| format!("The input does not fit the schema: {error}."))
}

pub(super) fn object(fields: &JsonObject) -> impl Deserializer<'_, Error = Error> {
    MapDeserializer::new(fields.iter().map(|(name, value)| (name.as_str(), Lenient(value))))
}

struct Lenient<'de>(&'de Value);

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Object(fields) => object(fields).deserialize_any(visitor),
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Lenient)).deserialize_any(visitor)
            }
            scalar => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_str().and_then(|text| text.parse().ok()) {
            Some(flag) => visitor.visit_bool(flag),
            None => self.0.deserialize_bool(visitor),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // The numbers come from JavaScript, so an `f64` holds them exactly.
        match self.0.as_f64().or_else(|| self.0.as_str()?.trim().parse().ok()) {
            Some(number) => visitor.visit_u64(number as u64),
            None => self.0.deserialize_u64(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Lenient<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
