//! Copies a conversation into a new session.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use longrein_protocol::{JsonObject, MessageId, SessionId, setters};
use serde_json::{Value, json};

use crate::blocking::unblock;
use crate::entry::{self, Entry};
use crate::error::{Error, Result};
use crate::key::{Part, SessionKey};
use crate::row::{Row, kind};
use crate::sessions::{Sessions, filled};
use crate::store::{self, CHUNKS_IN_FLIGHT};
use crate::time;
use crate::writer::Writer;

/// Bookkeeping that governs how a conversation is sent to the model, and so goes with it.
const INHERITED: [&str; 4] =
    ["api-request-route", "atis-latch", "content-replacement", "tools-used"];

/// The fields that hold the ids of other entries, at any depth.
const REFERENCES: [&str; 4] =
    ["parentUuid", "logicalParentUuid", "sourceToolAssistantUUID", "compactMetadata"];

/// Enough work to be worth handing to another thread.
const ENTRIES_IN_A_BATCH: usize = 256;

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
        let read = |_, text: &[u8]| Vec::from_iter(entry::lines(text).filter_map(Original::parse));
        let originals =
            store::parse_chunks(&*self.store, &source.key, &Part::MAIN, read).try_concat().await?;
        let fork = Fork { from: source.key.id().clone(), to: id.clone(), ..Fork::default() };
        let mut entries = fork.copy(originals, options.up_to_message_id).await?;
        entries.push(Entry::literal(json!({
            "type": kind::TITLE, "customTitle": title, "sessionId": id, "timestamp": time::now(),
        })));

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

/// An entry that a fork may take, and its place in the conversation.
struct Original {
    entry: Entry,
    link: Option<String>,
    parent: Option<String>,
    /// A prompt that joined a running turn is known by the id that its sender gave it.
    sent_as: Option<String>,
    is_deferral: bool,
    is_compact_summary: bool,
    awaits_summary: bool,
    /// Whether this is a boundary that is to forget what its compaction kept.
    is_bare: bool,
}

impl Original {
    fn parse(line: &[u8]) -> Option<Self> {
        let line = str::from_utf8(line).ok()?;
        let row = Row::parse_text(line).ok()?;
        if row.is_sidechain.is_true() || !(row.link().is_some() || INHERITED.contains(&row.kind()))
        {
            return None;
        }
        Some(Self {
            entry: Entry::already_parsed(line),
            link: row.link().map(Into::into),
            parent: row.parent_uuid.name().map(Into::into),
            sent_as: row.queued_prompt().and_then(|it| it.source_uuid.name()).map(Into::into),
            is_deferral: row.is_deferral(),
            is_compact_summary: row.is_compact_summary.is_true(),
            awaits_summary: awaits_summary(&row),
            is_bare: false,
        })
    }

    fn answers_to(&self, id: &MessageId) -> bool {
        [self.link.as_deref(), self.sent_as.as_deref()].contains(&Some(id.as_str()))
    }
}

/// Drops what follows the message `last`.
fn end_at(originals: &mut Vec<Original>, last: MessageId) -> Result<()> {
    let end = originals.iter().position(|original| original.answers_to(&last));
    let end = end.ok_or(Error::MessageNotFound(last))?;
    originals.truncate(end + 1);
    // What a compaction kept is older in the file, but is read after the summary.
    if originals[end].is_compact_summary {
        let boundary = originals[end].parent.clone();
        originals.iter_mut().for_each(|original| original.is_bare = original.link == boundary);
    }
    // Without its summary, a boundary would hide the whole conversation.
    originals.pop_if(|original| original.awaits_summary);
    Ok(())
}

#[derive(Default)]
struct Fork {
    from: SessionId,
    to: SessionId,
    /// What each old id becomes. That of an entry which is dropped becomes its parent's new id.
    ids: HashMap<String, Value>,
    /// A parent that was on a damaged line would end the chain. The link before stands in.
    stand_ins: HashMap<String, Value>,
}

impl Fork {
    async fn copy(
        mut self,
        mut originals: Vec<Original>,
        last: Option<MessageId>,
    ) -> Result<Vec<Entry>> {
        let (fork, originals) = unblock(move || {
            last.map_or(Ok(()), |last| end_at(&mut originals, last))?;
            self.make_ids(&originals);
            Ok((Arc::new(self), originals))
        })
        .await?;
        let rewrite = move |batch: Vec<Original>| {
            let fork = Arc::clone(&fork);
            let copied = batch.into_iter().filter(|original| !original.is_deferral);
            unblock(move || copied.map(|original| fork.rewrite(&original)).collect())
        };
        let batches = stream::iter(originals).chunks(ENTRIES_IN_A_BATCH);
        batches.map(rewrite).buffered(CHUNKS_IN_FLIGHT).try_concat().await
    }

    fn make_ids(&mut self, originals: &[Original]) {
        // A compaction boundary names its summary, which comes later, so all ids are made first.
        for Original { link, parent, is_deferral, .. } in originals {
            let Some(old) = link else { continue };
            let new = match is_deferral {
                true => parent.as_ref().and_then(|id| self.ids.get(id)).cloned().into(),
                false => MessageId::random().as_str().into(),
            };
            self.ids.entry(old.clone()).or_insert(new);
        }
        let mut previous = None;
        for Original { link, parent, .. } in originals.iter().filter(|it| !it.is_deferral) {
            if let Some(lost) = parent.as_ref().filter(|id| !self.ids.contains_key(*id)) {
                let stand_in = previous.and_then(|id| self.ids.get(id)).cloned();
                self.stand_ins.entry(lost.clone()).or_insert(stand_in.into());
            }
            previous = link.as_ref().or(previous);
        }
    }

    fn rewrite(&self, Original { entry, link, parent, is_bare, .. }: &Original) -> Result<Entry> {
        let mut changes = JsonObject::new();
        changes.insert("sessionId".into(), self.to.as_str().into());
        if let Some(link) = link {
            let origin = json!({ "sessionId": self.from, "messageUuid": link });
            changes.insert("forkedFrom".into(), origin);
        }
        if let Some(stand_in) = parent.as_ref().and_then(|id| self.stand_ins.get(id)) {
            changes.insert("parentUuid".into(), stand_in.clone());
        }
        let rewritten = entry.edit(changes, |name, json| {
            if link.is_none() || !(name == "uuid" || REFERENCES.contains(&name)) {
                return Ok(None);
            }
            let mut value = serde_json::from_str(json)?;
            self.rename(&mut value);
            if let Some(compaction) = value.as_object_mut().filter(|_| *is_bare) {
                compaction.retain(|name, _| !name.starts_with("preserved"));
            }
            Ok(Some(value))
        });
        rewritten.map_err(|error| Error::invalid("entry", error))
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

/// A boundary that a rewind wrote has no summary, and names itself as what the kept messages follow.
fn awaits_summary(row: &Row) -> bool {
    let compaction = row.compact_metadata;
    compaction.json().is_some() && row.uuid.json().is_some_and(|id| !compaction.mentions(id))
}
