//! Where each link of a conversation lies and what it points to, without its text.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::NonZero;
use std::ops::Range;
use std::time::SystemTime;

use serde::Deserialize;

use super::{Damage, MessageKind};
use crate::row::Row;
use crate::{entry, time};

/// Stands for an id, in a fixed eight bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(NonZero<u64>);

impl Fingerprint {
    pub(super) fn of(id: &str) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(id);
        Self(NonZero::new(hash).unwrap_or(NonZero::<u64>::MIN))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// One block of the model's reply that has this id.
    Reply(Fingerprint),
    ToolResult,
    /// Any other user or assistant entry.
    Message,
    /// A prompt that joined a running turn.
    QueuedPrompt,
    /// A notice or an attachment.
    Aside,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) id: Fingerprint,
    pub(super) parent: Option<Fingerprint>,
    pub(super) role: Role,
    /// What a reader sees it as, if at all.
    pub(super) shown: Option<MessageKind>,
    pub(super) is_sidechain: bool,
    pub(super) is_compact_summary: bool,
    pub(super) timestamp: Option<SystemTime>,
    /// The chunk that holds it.
    pub(super) cursor: u64,
    /// In the chunk.
    pub(super) line: Span,
    /// In the line.
    pub(super) uuid: Span,
    /// In the line. Empty if there is no message.
    pub(super) body: Span,
}

/// The older messages that a compaction kept word for word.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Preserved {
    /// The entry that they follow from then on.
    pub(super) anchor_uuid: String,
    /// Either each of them is named, or the first and the last.
    #[serde(default)]
    pub(super) uuids: Vec<String>,
    pub(super) head_uuid: Option<String>,
    pub(super) tail_uuid: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    preserved_messages: Option<Preserved>,
    preserved_segment: Option<Preserved>,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub(super) nodes: Vec<Node>,
    pub(super) preserved: Vec<Preserved>,
    pub(super) damage: Vec<Damage>,
    lines: usize,
}

impl Index {
    pub(super) fn of_chunk(cursor: u64, text: &[u8]) -> Self {
        let mut index = Self::default();
        for line in entry::lines(text) {
            index.lines += 1;
            match Row::parse(line) {
                Ok(row) => {
                    index.nodes.extend(Node::new(&row, cursor, text, line));
                    let compaction: Option<Compaction> = row.compact_metadata.decode();
                    let kept =
                        compaction.and_then(|c| c.preserved_messages.or(c.preserved_segment));
                    index.preserved.extend(kept);
                }
                Err(_) if line.is_empty() => {}
                Err(reason) => index.damage.push(Damage { line: index.lines, reason }),
            }
        }
        index
    }

    /// Takes in the index of the next chunk.
    pub(super) fn followed_by(mut self, next: Self) -> Self {
        let renumber = |Damage { line, reason }| Damage { line: self.lines + line, reason };
        self.damage.extend(next.damage.into_iter().map(renumber));
        self.nodes.extend(next.nodes);
        self.preserved.extend(next.preserved);
        self.lines += next.lines;
        self
    }
}

impl Node {
    fn new(row: &Row, cursor: u64, chunk: &[u8], line: &[u8]) -> Option<Self> {
        let id = row.link()?;
        let queued = row.queued_prompt();
        let (role, kind) = match row.kind() {
            "assistant" => {
                let reply = row.reply_id().map(|id| Role::Reply(Fingerprint::of(&id)));
                (reply.unwrap_or(Role::Message), Some(MessageKind::Assistant))
            }
            "user" if row.is_tool_result() => (Role::ToolResult, Some(MessageKind::User)),
            "user" => (Role::Message, Some(MessageKind::User)),
            "system" => (Role::Aside, Some(MessageKind::System)),
            _ if queued.is_some() => (Role::QueuedPrompt, Some(MessageKind::User)),
            _ => (Role::Aside, None),
        };
        let (uuid, body) = match queued {
            Some(queued) => (queued.source_uuid.name().unwrap_or(id), queued.prompt),
            None => (id, row.message),
        };
        Some(Self {
            id: Fingerprint::of(id),
            parent: row.parent_uuid.name().map(Fingerprint::of),
            role,
            shown: kind.filter(|_| !row.is_meta.is_true()),
            is_sidechain: row.is_sidechain.is_true(),
            is_compact_summary: row.is_compact_summary.is_true(),
            timestamp: row.timestamp.name().and_then(time::parse),
            cursor,
            line: Span::of(chunk, line),
            uuid: Span::of(line, uuid.as_bytes()),
            body: body.json().map_or(Span::default(), |body| Span::of(line, body.as_bytes())),
        })
    }
}

/// A range of bytes, in half the room.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    length: u32,
}

impl Span {
    /// Where `part`, which is borrowed from `whole`, lies in it.
    fn of(whole: &[u8], part: &[u8]) -> Self {
        let narrow = |size| u32::try_from(size).unwrap_or_default();
        let start = part.as_ptr().addr() - whole.as_ptr().addr();
        Self { start: narrow(start), length: narrow(part.len()) }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}
