//! Frames decode to their own types, and encode back to what came.

#![cfg(test)]

mod kinds;
#[cfg(unix)]
mod live;
#[cfg(unix)]
mod recorder;

use longrein_protocol::EngineFrame;
use serde_json::Value;

/// Decodes a line, which must encode back to the same value.
fn round_trip(line: &str) -> EngineFrame {
    let frame = EngineFrame::decode(line).unwrap();
    let [sent, encoded] = [serde_json::from_str(line), serde_json::to_value(&frame)];
    assert_eq!(without_nulls(encoded.unwrap()), without_nulls(sent.unwrap()));
    frame
}

/// Whether an `Unknown` variant is anywhere inside.
fn has_unknown(decoded: &impl std::fmt::Debug) -> bool {
    format!("{decoded:?}").contains("Unknown(")
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let present = fields.into_iter().filter(|(_, field)| !field.is_null());
            present.map(|(name, field)| (name, without_nulls(field))).collect()
        }
        other => other,
    }
}
