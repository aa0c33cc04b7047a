//! One message of a stored conversation.

use std::borrow::Cow;
use std::ops::Range;
use std::time::SystemTime;

use longrein_protocol::{
    ContentBlock, MessageId, SessionId, TaskId, ToolUseId, parse_json, repair_surrogates,
};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::index::{Fingerprint, Node, Role};
use crate::error::{Error, Result};
use crate::{row, time};

/// Who a message is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MessageKind {
    /// A prompt or a tool result.
    User,
    /// One content block of a model's reply.
    Assistant,
    /// A notice from the engine, or a compaction boundary.
    System,
}

/// A message of a stored conversation. Its body stays JSON text until it is asked for.
///
/// It serialises with the official SDK's field names.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SessionMessage {
    /// Who it is from.
    pub kind: MessageKind,
    /// Its id, at which a session can be forked.
    pub uuid: MessageId,
    /// The session that it belongs to.
    pub session_id: SessionId,
    /// For a subagent's message, the call that started the subagent.
    pub parent_tool_use_id: Option<ToolUseId>,
    /// For a subagent's message, the subagent that started this one.
    pub parent_agent_id: Option<TaskId>,
    /// When it was recorded.
    pub timestamp: Option<SystemTime>,
    /// Whether this is the summary that stands for the messages before a compaction.
    pub is_compact_summary: bool,
    /// Whether this is a prompt that joined a running turn.
    pub is_queued_command: bool,
    entry: Box<str>,
    body: Range<usize>,
}

/// What all messages of one transcript share. The rest of a subagent's metadata is ignored.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Source {
    #[serde(skip)]
    pub(super) session_id: SessionId,
    pub(super) tool_use_id: Option<ToolUseId>,
    pub(super) parent_agent_id: Option<TaskId>,
}

impl SessionMessage {
    /// `None` if `chunk` is no longer the one that was indexed.
    pub(super) fn extract(chunk: &[u8], node: &Node, source: &Source) -> Option<Self> {
        let entry = str::from_utf8(chunk.get(node.line.range())?).ok()?;
        let uuid = entry.get(node.uuid.range())?;
        let is_queued_command = node.role == Role::QueuedPrompt;
        (is_queued_command || Fingerprint::of(uuid) == node.id).then_some(())?;
        Some(Self {
            kind: node.shown?,
            uuid: uuid.into(),
            session_id: source.session_id.clone(),
            parent_tool_use_id: source.tool_use_id.clone(),
            parent_agent_id: source.parent_agent_id.clone(),
            timestamp: node.timestamp,
            is_compact_summary: node.is_compact_summary,
            is_queued_command,
            entry: entry.into(),
            body: node.body.range(),
        })
    }

    /// The whole transcript entry, as it is stored.
    pub fn entry_json(&self) -> &str {
        &self.entry
    }

    /// The message in the form of the Messages API, with `role` and `content`. A system message
    /// has none.
    pub fn message_json(&self) -> Option<Cow<'_, str>> {
        let body = self.entry.get(self.body.clone()).filter(|body| !body.is_empty())?;
        Some(match self.is_queued_command {
            true => format!(r#"{{"role":"user","content":{body}}}"#).into(),
            false => body.into(),
        })
    }

    /// The content. Plain text, such as that of a system message, is one text block.
    pub fn content(&self) -> Result<Vec<ContentBlock>> {
        #[derive(Deserialize)]
        struct Holder {
            #[serde(default)]
            content: Value,
        }
        let json = self.message_json().unwrap_or(Cow::Borrowed(&self.entry));
        let blocks = parse_json(&json).and_then(|Holder { content }| match content {
            Value::Null => Ok(Vec::new()),
            Value::String(text) => Ok(vec![ContentBlock::text(text)]),
            blocks => serde_json::from_value(blocks),
        });
        blocks.map_err(|error| Error::invalid("message content", error))
    }

    /// The text blocks of the content, one to a line.
    pub fn text(&self) -> String {
        let json = self.message_json().unwrap_or(Cow::Borrowed(&self.entry));
        let blocks = row::blocks(&json).into_iter().filter(|block| block.r#type == "text");
        blocks.map(|block| block.text).collect::<Vec<_>>().join("\n")
    }
}

impl Serialize for SessionMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", &self.kind)?;
        map.serialize_entry("uuid", &self.uuid)?;
        map.serialize_entry("session_id", &self.session_id)?;
        if let Some(json) = self.message_json() {
            let json = repair_surrogates(&json);
            let message: &RawValue = serde_json::from_str(&json).map_err(S::Error::custom)?;
            map.serialize_entry("message", message)?;
        }
        map.serialize_entry("parent_tool_use_id", &self.parent_tool_use_id)?;
        map.serialize_entry("parent_agent_id", &self.parent_agent_id)?;
        if self.is_compact_summary {
            map.serialize_entry("isCompactSummary", &true)?;
        }
        if self.is_queued_command {
            map.serialize_entry("isQueuedCommand", &true)?;
        }
        if let Some(timestamp) = self.timestamp {
            map.serialize_entry("timestamp", &time::format(timestamp))?;
        }
        map.end()
    }
}
