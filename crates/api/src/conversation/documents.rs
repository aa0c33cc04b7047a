//! Takes out a PDF that would make every later request fail. Unlike an image, one that is damaged,
//! encrypted or too long is only known by the API's refusal.

use serde_json::{Value, json};

use super::log::{Log, Speaker};

/// `log` with a note in place of its last PDF, if it has one.
pub(super) fn without_last_pdf(log: &Log, reason: &str) -> Option<Log> {
    let mut messages: Vec<Value> = serde_json::from_slice(&log.to_json()).ok()?;
    *messages.iter_mut().rev().find_map(last_pdf)? =
        json!({ "type": "text", "text": format!("[PDF left out: {reason}]") });

    let mut rebuilt = Log::default();
    for message in &messages {
        let speaker = if message["role"] == "user" { Speaker::User } else { Speaker::Assistant };
        for block in message["content"].as_array()? {
            rebuilt.append(speaker, &serde_json::to_vec(block).ok()?);
        }
    }
    Some(rebuilt)
}

/// Looks in a message, or in a block that holds others.
fn last_pdf(part: &mut Value) -> Option<&mut Value> {
    if part["type"] == "document" && part["source"]["type"] != "text" {
        return Some(part);
    }
    part.get_mut("content")?.as_array_mut()?.iter_mut().rev().find_map(last_pdf)
}
