//! A session's transcript, in Claude Code's format.

mod folder;
mod log;
mod open;
mod stored;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use longrein_protocol::{EngineFrame, SessionId, ToolUseId, TranscriptMirror};
use longrein_sessions::{Entry, Part, Writer};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use self::folder::Folder;
pub(crate) use self::log::{AssistantRow, AttachmentRow, Log, UserRow};
pub(crate) use self::open::{Origin, Past, Store};
pub(crate) use self::stored::{Stored, StoredAttachment};
use crate::host::Host;
use crate::wire::record;

/// How long a store that has just let a turn down gets to take the end of a transcript.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// The `type` of the entry that holds a system prompt. Claude Code skips it.
const SYSTEM_PROMPT: &str = "longrein-system-prompt";

/// One session id, and where its entries go.
pub(crate) struct Transcript {
    id: SessionId,
    cwd: PathBuf,
    /// The git branch that the run began on.
    branch: Option<String>,
    /// Where Claude Code would keep it.
    path: PathBuf,
    /// `None` if the session is not persisted.
    writer: Option<Writer>,
    mirror: Option<Arc<Host>>,
    store_timeout: Duration,
    /// Whether the last wait for the store failed.
    store_is_down: AtomicBool,
    has_system_prompt: AtomicBool,
    title: Mutex<Option<String>>,
    /// The deferred calls that an earlier run started.
    released: Vec<ToolUseId>,
}

impl Transcript {
    pub(crate) fn id(&self) -> &SessionId {
        &self.id
    }

    /// The file of a part, if the store is Claude Code's folder.
    pub(crate) fn path(&self, part: &Part) -> PathBuf {
        match part.is_main() {
            true => self.path.clone(),
            false => self.path.with_extension("").join(part.as_str()),
        }
    }

    /// Queues an entry. [`flush`](Self::flush) tells whether it was stored.
    pub(crate) fn append(&self, part: &Part, entry: &impl Serialize) {
        self.store(part, entry);
        self.mirror(part, entry);
    }

    /// Queues the metadata of the subagent that writes `rows`. A mirror gets it as one of those.
    pub(crate) fn describe_subagent(&self, part: &Part, rows: &Part, mut metadata: Value) {
        self.store(part, &metadata);
        metadata["type"] = "agent_metadata".into();
        self.mirror(rows, &metadata);
    }

    fn store(&self, part: &Part, entry: &impl Serialize) {
        let Some(writer) = &self.writer else { return };
        match Entry::new(entry) {
            Ok(entry) => writer.append(part, [entry]),
            Err(error) => tracing::error!(%error, "cannot write a transcript entry"),
        }
    }

    fn mirror(&self, part: &Part, entry: &impl Serialize) {
        if let Some(host) = &self.mirror {
            let (file_path, entries) = (self.path(part), vec![json!(entry)]);
            host.send(EngineFrame::TranscriptMirror(record!(TranscriptMirror {
                file_path,
                entries
            })));
        }
    }

    /// Queues an entry that is about the session, and no part of its conversation.
    pub(crate) fn label(&self, kind: &str, fields: impl Serialize) {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Label<'a, F> {
            r#type: &'a str,
            #[serde(flatten)]
            fields: F,
            session_id: &'a SessionId,
        }
        self.append(&Part::MAIN, &Label { r#type: kind, fields, session_id: &self.id });
    }

    pub(crate) fn title(&self) -> Option<String> {
        self.title.lock().clone()
    }

    pub(crate) fn set_title(&self, title: &str) {
        *self.title.lock() = Some(title.to_owned());
        self.label("custom-title", json!({ "customTitle": title }));
    }

    /// Records the conversation's system prompt, unless it has one.
    pub(crate) fn keep_system_prompt(&self, blocks: &[String]) {
        if !self.has_system_prompt.swap(true, Relaxed) {
            self.label(SYSTEM_PROMPT, json!({ "blocks": blocks }));
        }
    }

    /// Waits until the store has all that was queued. The error is a sentence for the host.
    pub(crate) async fn flush(&self) -> Result<(), String> {
        let Some(writer) = &self.writer else { return Ok(()) };
        self.stored(self.store_timeout, writer.flush()).await
    }

    pub(crate) fn was_released(&self, call: &ToolUseId) -> bool {
        self.released.contains(call)
    }

    /// Stores the fact that a deferred call is about to run, so that nobody runs it again.
    pub(crate) async fn release_call(&self, call: &ToolUseId) -> Result<(), String> {
        let Some(writer) = &self.writer else { return Ok(()) };
        self.stored(self.store_timeout, writer.release_call(call)).await
    }

    /// Stores what is queued, and releases the lease.
    pub(crate) async fn close(&self) {
        let limit = if self.store_is_down.load(Relaxed) { LAST_CHANCE } else { self.store_timeout };
        if let Some(writer) = &self.writer
            && let Err(error) = self.stored(limit, writer.close()).await
        {
            tracing::error!(error, session = %self.id, "the end of a transcript is lost");
        }
    }

    async fn stored(
        &self,
        limit: Duration,
        writing: impl Future<Output = longrein_sessions::Result<()>>,
    ) -> Result<(), String> {
        let stored = tokio::time::timeout(limit, writing).await.unwrap_or_else(|_| {
            let cause = self.writer.as_ref().and_then(Writer::last_error);
            Err(cause.unwrap_or(longrein_sessions::Error::Timeout(limit)))
        });
        self.store_is_down.store(stored.is_err(), Relaxed);
        stored.map_err(|error| format!("The transcript could not be stored: {error}"))
    }
}
