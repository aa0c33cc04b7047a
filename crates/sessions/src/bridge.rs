//! Mends a conversation that a damaged line has cut in two.
//!
//! Claude Code drops intact messages around a link that it cannot read. A link that says nothing,
//! appended under the lost one's id, joins the two sides and leaves the rest of the file as it is.

use std::collections::HashSet;

use longrein_protocol::SessionId;
use serde_json::json;

use crate::blocking::unblock;
use crate::entry::Entry;
use crate::error::Result;
use crate::history::MessageOptions;
use crate::key::{Part, SessionKey};
use crate::row::{Row, kind};
use crate::sessions::Sessions;
use crate::store;

impl Sessions {
    /// Logs a session's damage, and returns the entries that bridge it.
    pub(crate) async fn bridges(&self, key: &SessionKey) -> Result<Vec<Entry>> {
        let id = key.id().clone();
        let history = self.stream_messages(&id, MessageOptions::new()).await?;
        if history.damage().is_empty() {
            return Ok(Vec::new());
        }
        for damage in history.damage() {
            tracing::warn!(%damage, session = %id, "resuming a damaged transcript");
        }
        let entries = store::load(&*self.store, key, &Part::MAIN).await?;
        unblock(move || Ok(bridges(&entries, &id))).await
    }
}

fn bridges(entries: &[Entry], id: &SessionId) -> Vec<Entry> {
    let is_link = |row: &Row| row.link().is_some() && !row.is_sidechain.is_true();
    let links: Vec<_> = entries.iter().map(Entry::row).filter(is_link).collect();
    let mut known: HashSet<_> = links.iter().filter_map(Row::link).collect();
    let mut added = Vec::new();
    for (before, after) in links.iter().zip(links.iter().skip(1)) {
        if let Some(lost) = after.parent_uuid.name().filter(|parent| known.insert(parent)) {
            added.push(json!({
                "type": "attachment", "attachment": { "type": "longrein_gap" },
                "uuid": lost, "parentUuid": before.link(), "isSidechain": false,
                "timestamp": before.timestamp.name(), "sessionId": id,
            }));
        }
    }
    // Otherwise Claude Code takes the last bridge for the end of the conversation.
    if let Some(leaf) = links.last().filter(|_| !added.is_empty()) {
        added.push(json!({ "type": kind::LAST_PROMPT, "leafUuid": leaf.link(), "sessionId": id }));
    }
    added.into_iter().map(Entry::literal).collect()
}
