//! A request's messages as the API reads them.

use std::fmt;

use serde_json::Value;

/// Consecutive messages of one role, which the API takes as one.
pub(crate) struct Turn<'a> {
    pub(crate) is_assistant: bool,
    pub(crate) blocks: Vec<Block<'a>>,
}

impl<'a> Turn<'a> {
    pub(crate) fn blocks_of(&self, kind: &str) -> impl DoubleEndedIterator<Item = Block<'a>> {
        self.blocks.iter().copied().filter(move |block| block.kind() == kind)
    }
}

/// A content block, or a bare string, which stands for a text block. It displays as its place.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub(crate) value: &'a Value,
    pub(crate) message: usize,
    index: usize,
}

impl<'a> Block<'a> {
    pub(crate) fn kind(self) -> &'a str {
        if self.value.is_string() { "text" } else { self.field("type") }
    }

    pub(crate) fn field(self, name: &str) -> &'a str {
        self.value[name].as_str().unwrap_or_default()
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "messages.{}.content.{}", self.message, self.index)
    }
}

/// The turns of the user and the assistant. Messages with the `system` role belong to neither.
pub(crate) fn turns(body: &Value) -> Vec<Turn<'_>> {
    let mut turns = Vec::<Turn>::new();
    for (message, entry) in items(&body["messages"]).iter().enumerate() {
        if entry["role"] == "system" {
            continue;
        }
        let is_assistant = entry["role"] == "assistant";
        let values = items(&entry["content"]).iter().enumerate();
        let blocks = values.map(|(index, value)| Block { value, message, index });
        match turns.last_mut() {
            Some(turn) if turn.is_assistant == is_assistant => turn.blocks.extend(blocks),
            _ => turns.push(Turn { is_assistant, blocks: blocks.collect() }),
        }
    }
    turns
}

/// The elements of a list, for which the API also takes a lone string.
pub(crate) fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        Value::String(_) => std::slice::from_ref(list),
        _ => &[],
    }
}

/// The text of a text block or a bare string.
pub(crate) fn text(block: &Value) -> Option<&str> {
    if block["type"] == "text" { block["text"].as_str() } else { block.as_str() }
}

/// The text blocks of `content`, joined by newlines.
pub(crate) fn joined_text(content: &Value) -> String {
    items(content).iter().filter_map(text).collect::<Vec<_>>().join("\n")
}
