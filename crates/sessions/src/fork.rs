//! Copies a conversation into a new session.

use std::collections::HashMap;

use longrein_protocol::{JsonObject, MessageId, SessionId, setters};
use serde_json::{Value, json};

use crate::blocking::unblock;
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::key::{Part, SessionKey};
use crate::row::{Row, kind};
use crate::sessions::{Sessions, filled};
use crate::writer::Writer;
use crate::{store, time};

/// Bookkeeping that governs how a conversation is sent to the model, and so goes with it.
const INHERITED: [&str; 4] =
    ["api-request-route", "atis-latch", "content-replacement", "tools-used"];

/// The fields that hold the ids of other entries, at any depth.
const REFERENCES: [&str; 4] =
    ["parentUuid", "logicalParentUuid", "sourceToolAssistantUUID", "compactMetadata"];

/// How to fork. By default the whole session is copied, and " (fork)" is added to its title.
#[derive(Debug, Clone, Default)]
pub struct ForkOptions {
    up_to_message_id: Option<MessageId>,
    title: Option<String>,
    session_id: Option<SessionId>,
}

impl ForkOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Makes this message the last.
        up_to_message_id(into MessageId);
        /// The title of the fork.
        title(into String);
        /// The id of the fork, in place of a random one.
        session_id(into SessionId);
    }
}

impl Sessions {
    /// Copies the conversation into a new session of the same project, and returns its id.
    ///
    /// The messages get new ids. Subagent transcripts, the tag and the cost so far are not copied.
    /// A deferred call stays pending in the original alone, so that it cannot run twice.
    #[doc(alias = "fork_session")]
    pub async fn fork(&self, id: impl Into<SessionId>, options: ForkOptions) -> Result<SessionId> {
        let source = self.locate(id).await?;
        let title = match &options.title {
            Some(title) => filled("title", title)?.to_owned(),
            None => {
                let info = self.describe(&source).await?;
                format!(
                    "{} (fork)",
                    info.custom_title.or(info.first_prompt).unwrap_or(info.summary)
                )
            }
        };
        let id = options.session_id.unwrap_or_else(SessionId::random);
        let key = SessionKey::new(source.key.project().clone(), &id)?;
        let entries = store::load(&*self.store, &source.key, &Part::MAIN).await?;
        let fork = Fork { from: source.key.id().clone(), to: id.clone(), ids: HashMap::new() };
        let entries =
            unblock(move || fork.copy(&entries, options.up_to_message_id, &title)).await?;

        let (writer, lease) = Writer::acquire_new(self, key).await?;
        writer.append(&Part::MAIN, entries);
        if let Err(error) = writer.finish().await {
            // Half a fork would pass for a whole one.
            if let Err(error) = self.store.delete(&lease).await {
                tracing::warn!(%error, session = %id, "could not remove an incomplete fork");
            }
            return Err(error);
        }
        Ok(id)
    }
}

struct Fork {
    from: SessionId,
    to: SessionId,
    /// What each old id becomes. That of an entry which is dropped becomes its parent's new id.
    ids: HashMap<String, Value>,
}

impl Fork {
    fn copy(mut self, all: &[Entry], last: Option<MessageId>, title: &str) -> Result<Vec<Entry>> {
        let mut rows: Vec<_> = all.iter().map(|entry| (entry, entry.row())).collect();
        rows.retain(|(_, row)| !row.is_sidechain.is_true());
        let mut bare_boundary = None;
        if let Some(last) = last {
            let end = rows.iter().position(|(_, row)| answers_to(row, &last));
            let end = end.ok_or(Error::MessageNotFound(last))?;
            // What a compaction kept is older in the file, but is read after the summary.
            let ends_at_summary = rows[end].1.is_compact_summary.is_true();
            bare_boundary = rows[end].1.parent_uuid.name().filter(|_| ends_at_summary);
            rows.truncate(end + 1);
            // Without its summary, a boundary would hide the whole conversation.
            rows.pop_if(|(_, row)| awaits_summary(row));
        }
        // A compaction boundary names its summary, which comes later, so all ids are made first.
        for (_, row) in &rows {
            let Some(old) = row.link() else { continue };
            let new = match row.is_deferral() {
                true => row.parent_uuid.name().and_then(|id| self.ids.get(id)).cloned().into(),
                false => MessageId::random().as_str().into(),
            };
            self.ids.entry(old.into()).or_insert(new);
        }

        let mut entries = Vec::new();
        let mut previous = Value::Null;
        for (entry, row) in rows.iter().filter(|(_, row)| !row.is_deferral()) {
            // A parent that was on a damaged line would end the chain. The link before stands in.
            if let Some(parent) = row.parent_uuid.name() {
                self.ids.entry(parent.into()).or_insert_with(|| previous.clone());
            }
            if row.link().is_some() || INHERITED.contains(&row.kind()) {
                let rewritten = self.rewrite(entry, row.link(), row.link() == bare_boundary);
                entries.push(rewritten.map_err(|error| Error::invalid("entry", error))?);
            }
            previous = row.link().and_then(|id| self.ids.get(id)).cloned().unwrap_or(previous);
        }
        entries.push(Entry::literal(json!({
            "type": kind::TITLE, "customTitle": title, "sessionId": self.to, "timestamp": time::now(),
        })));
        Ok(entries)
    }

    /// A `bare` boundary forgets what its compaction kept.
    fn rewrite(
        &self,
        entry: &Entry,
        old_id: Option<&str>,
        bare: bool,
    ) -> serde_json::Result<Entry> {
        let mut changes = JsonObject::new();
        changes.insert("sessionId".into(), self.to.as_str().into());
        if let Some(old_id) = old_id {
            let origin = json!({ "sessionId": self.from, "messageUuid": old_id });
            changes.insert("forkedFrom".into(), origin);
        }
        entry.edit(changes, |name, json| {
            if old_id.is_none() || !(name == "uuid" || REFERENCES.contains(&name)) {
                return Ok(None);
            }
            let mut value = serde_json::from_str(json)?;
            self.rename(&mut value);
            if let Some(compaction) = value.as_object_mut().filter(|_| bare) {
                compaction.retain(|name, _| !name.starts_with("preserved"));
            }
            Ok(Some(value))
        })
    }

    fn rename(&self, value: &mut Value) {
        match value {
            Value::String(id) => {
                if let Some(new) = self.ids.get(id) {
                    *value = new.clone();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.rename(field)),
            _ => {}
        }
    }
}

/// A prompt that joined a running turn is known by the id that its sender gave it.
fn answers_to(row: &Row, id: &MessageId) -> bool {
    let sent_as = row.queued_prompt().and_then(|queued| queued.source_uuid.name());
    [row.link(), sent_as].contains(&Some(id.as_str()))
}

/// A boundary that a rewind wrote has no summary, and names itself as what the kept messages follow.
fn awaits_summary(row: &Row) -> bool {
    let compaction = row.compact_metadata;
    compaction.json().is_some() && row.uuid.json().is_some_and(|id| !compaction.mentions(id))
}
