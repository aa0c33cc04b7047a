//! The types of settings' values.

use serde_json::Value;

pub(crate) enum Shape {
    Any,
    Bool,
    Text,
    /// Anything, turned into text as JavaScript would.
    Stringified,
    Number,
    /// From 0 to 1.
    Fraction,
    /// With its minimum.
    Integer(i64),
    OneOf(&'static [&'static str]),
    Either(&'static [Shape]),
    List(&'static Shape),
    /// A list whose invalid items are dropped.
    ValidItems(&'static Shape),
    Map(&'static Shape),
    /// An object whose other fields are dropped.
    Record {
        required: &'static [(&'static str, Shape)],
        optional: &'static [(&'static str, Shape)],
    },
}

pub(super) const OBJECT: Shape = Shape::Map(&Shape::Any);
pub(super) const TEXTS: Shape = Shape::List(&Shape::Text);

impl Shape {
    /// Whether `value` has this shape. If so, it is left as Claude Code would hold it.
    pub(super) fn admit(&self, value: &mut Value) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::Number, Value::Number(_))
            | (Self::Text | Self::Stringified, Value::String(_)) => true,
            (Self::Stringified, value) => {
                *value = stringify(value).into();
                true
            }
            (Self::Fraction, value) => value.as_f64().is_some_and(|n| (0.0..=1.0).contains(&n)),
            (Self::Integer(min), value) => {
                value.as_f64().is_some_and(|n| n.fract() == 0.0 && n >= *min as f64)
            }
            (Self::OneOf(words), Value::String(word)) => words.contains(&word.as_str()),
            (Self::Either(shapes), value) => shapes.iter().any(|shape| shape.admit(value)),
            (Self::List(shape), Value::Array(items)) => {
                items.iter_mut().all(|item| shape.admit(item))
            }
            (Self::ValidItems(shape), Value::Array(items)) => {
                items.retain_mut(|item| shape.admit(item));
                true
            }
            (Self::Map(shape), Value::Object(fields)) => {
                fields.values_mut().all(|field| shape.admit(field))
            }
            (Self::Record { required, optional }, Value::Object(fields)) => {
                let known = || required.iter().chain(*optional);
                let fits = required.iter().all(|(name, _)| fields.contains_key(*name))
                    && known().all(|(name, shape)| {
                        fields.get_mut(*name).is_none_or(|field| shape.admit(field))
                    });
                if fits {
                    fields.retain(|field, _| known().any(|(name, _)| name == field));
                }
                fits
            }
            _ => false,
        }
    }
}

fn stringify(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(stringify)).join(","),
        Value::Object(_) => "[object Object]".into(),
        Value::Null | Value::Bool(_) => value.to_string(),
    }
}
