//! Messages as one buffer of JSON that only grows.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

use crate::body::Body;

const MESSAGE_END: &str = "]}";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Speaker {
    User,
    Assistant,
}

#[derive(Clone, Default)]
pub(super) struct Log {
    /// The last message is left open, so that more blocks can join it.
    json: Arc<Vec<u8>>,
    speaker: Option<Speaker>,
    /// Where the last blocks of the last two user messages end.
    user_ends: [Option<usize>; 2],
}

impl Log {
    pub(super) fn speaker(&self) -> Option<Speaker> {
        self.speaker
    }

    /// Adds a block, which must be a JSON object with at least one field.
    pub(super) fn append(&mut self, speaker: Speaker, block: &[u8]) {
        let previous = self.speaker.replace(speaker);
        let continues = previous == Some(speaker);
        let lead = match (previous, speaker) {
            _ if continues => ",",
            (None, Speaker::User) => r#"{"role":"user","content":["#,
            (None, Speaker::Assistant) => r#"{"role":"assistant","content":["#,
            (Some(_), Speaker::User) => r#"]},{"role":"user","content":["#,
            (Some(_), Speaker::Assistant) => r#"]},{"role":"assistant","content":["#,
        };
        // This copies only while a request or a clone still holds the buffer.
        let json = Arc::make_mut(&mut self.json);
        let added = lead.len() + block.len();
        if json.capacity() - json.len() < added {
            // Doubling would leave thousands of waiting sessions up to half empty.
            json.reserve_exact(added + json.len() / 4);
        }
        json.extend_from_slice(lead.as_bytes());
        json.extend_from_slice(block);
        if speaker == Speaker::User {
            self.user_ends = [self.user_ends[usize::from(!continues)], Some(json.len())];
        }
    }

    pub(super) fn to_json(&self) -> Vec<u8> {
        let end = if self.speaker.is_some() { MESSAGE_END } else { "" };
        [b"[", self.as_ref(), end.as_bytes(), b"]"].concat()
    }

    /// Parses the messages, and writes them anew if `edit` says that it has changed them.
    pub(super) fn rewrite(&mut self, edit: impl FnOnce(&mut Value) -> bool) -> bool {
        let Ok(mut messages) = serde_json::from_slice::<Value>(&self.to_json()) else {
            return false;
        };
        if !edit(&mut messages) {
            return false;
        }
        *self = Self::default();
        for message in messages.as_array().into_iter().flatten() {
            let speaker =
                if message["role"] == "user" { Speaker::User } else { Speaker::Assistant };
            for block in message["content"].as_array().into_iter().flatten() {
                self.append(speaker, block.to_string().as_bytes());
            }
        }
        true
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot(self.clone())
    }
}

impl AsRef<[u8]> for Log {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").field("bytes", &self.json.len()).finish_non_exhaustive()
    }
}

/// The messages of one request.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot(Log);

impl Snapshot {
    /// Writes the messages, with commas between them.
    pub(crate) fn write(&self, body: &mut Body, cache: bool) {
        if self.0.speaker.is_some() {
            let marks = self.0.user_ends.into_iter().flatten().filter(|_| cache);
            body.push_marked(&Bytes::from_owner(self.0.clone()), marks);
            body.push(MESSAGE_END);
        }
    }
}
