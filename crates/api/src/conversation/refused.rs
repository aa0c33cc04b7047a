//! Takes out what would make every later request fail, and is only known by the API's refusal.

use serde_json::{Value, json};

/// The part of a conversation that a refusal blames.
#[derive(Debug, Clone)]
pub(crate) enum Culprit {
    /// Thinking is bound to the tools, the system prompt and the messages that came before it.
    Thinking,
    /// Images and documents, by paths such as `messages.0.content.1`.
    Media(Vec<String>),
    /// A block of this type. Earlier ones have been taken, so the newest is the first suspect.
    Newest(&'static str),
}

impl Culprit {
    /// Reads the `message` and `details` of an error with the status 400.
    pub(crate) fn named_by(message: &str, details: &Value) -> Option<Self> {
        let is_about_an_image = message.contains("Could not process image")
            || message.starts_with("messages.") && message.contains(".image.");
        if let Ok(paths) = serde_json::from_value(details["paths"].clone()) {
            Some(Self::Media(paths))
        } else if message.contains("thinking` block") {
            Some(Self::Thinking)
        } else if message.contains("PDF") {
            Some(Self::Newest("document"))
        } else {
            is_about_an_image.then_some(Self::Newest("image"))
        }
    }

    /// Returns whether it was among the `messages`.
    pub(super) fn remove(&self, messages: &mut Value, reason: &str) -> bool {
        let leave_out = |block: &mut Value| {
            let what = if block["type"] == "image" { "Image" } else { "PDF" };
            *block = note(&format!("[{what} left out: {reason}]"));
        };
        match self {
            Self::Thinking => remove_thinking(messages),
            Self::Newest(kind) => newest(messages, kind).map(leave_out).is_some(),
            Self::Media(paths) => {
                let mut is_found = false;
                for path in paths.iter().filter_map(|path| path.strip_prefix("messages")) {
                    let block = messages.pointer_mut(&path.replace('.', "/"));
                    is_found |= block.filter(|block| is_media(block)).map(leave_out).is_some();
                }
                is_found
            }
        }
    }
}

pub(super) fn note(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// The blocks of each message.
pub(super) fn contents(messages: &mut Value) -> impl DoubleEndedIterator<Item = &mut Vec<Value>> {
    messages.as_array_mut().into_iter().flatten().filter_map(|one| one["content"].as_array_mut())
}

/// All of it goes, since leaving out one block unbinds those after it.
fn remove_thinking(messages: &mut Value) -> bool {
    let is_thinking =
        |block: &mut Value| block["type"] == "thinking" || block["type"] == "redacted_thinking";
    contents(messages).map(|blocks| blocks.extract_if(.., is_thinking).count()).sum::<usize>() > 0
}

fn is_media(block: &Value) -> bool {
    block["type"] == "image" || block["type"] == "document" && block["source"]["type"] != "text"
}

/// Looks in a list of messages or blocks, and in the blocks that they hold.
fn newest<'a>(list: &'a mut Value, kind: &str) -> Option<&'a mut Value> {
    list.as_array_mut()?.iter_mut().rev().find_map(|part| {
        if part["type"] == kind && is_media(part) {
            return Some(part);
        }
        newest(part.get_mut("content")?, kind)
    })
}
