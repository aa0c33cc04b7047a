//! The one API over every store.

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use longrein_protocol::SessionId;
use serde_json::{Value, json};

use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::info::SessionInfo;
use crate::key::{self, Part, ProjectKey, SessionKey};
use crate::row::kind;
use crate::store::{self, FileStore, Listing, SessionStore};
use crate::writer::Writer;

/// The sessions of one store. Clones are cheap, and share it.
///
/// A method that takes an id fails with [`Error::NotFound`] if there is no such session.
#[derive(Clone)]
pub struct Sessions {
    pub(crate) store: Arc<dyn SessionStore>,
    pub(crate) project: Option<ProjectKey>,
    pub(crate) lease_duration: Duration,
}

impl Sessions {
    /// The sessions in `store`.
    pub fn new(store: impl SessionStore) -> Self {
        Self::shared(Arc::new(store))
    }

    /// The sessions in a store that is chosen at run time, or used elsewhere too.
    pub fn shared(store: Arc<dyn SessionStore>) -> Self {
        Self { store, project: None, lease_duration: Duration::from_secs(30) }
    }

    /// Claude Code's own sessions: those under `CLAUDE_CONFIG_DIR`, or else `~/.claude`.
    pub fn local() -> Result<Self> {
        let dir = longrein_settings::config_dir(|name| std::env::var_os(name));
        let reason = "there is no home directory; set CLAUDE_CONFIG_DIR";
        dir.map(Self::in_config_dir).ok_or_else(|| Error::invalid("environment", reason))
    }

    /// The sessions under a given Claude Code configuration directory.
    pub fn in_config_dir(dir: impl Into<PathBuf>) -> Self {
        Self::new(FileStore::new(dir))
    }

    /// Keeps new sessions under `key` whatever their directory, and sees no other project's.
    #[must_use]
    pub fn project_key(mut self, key: ProjectKey) -> Self {
        self.project = Some(key);
        self
    }

    /// How long a session stays busy after its writer dies. The default is 30 seconds, and the
    /// least is 100 milliseconds. A call to the store that takes as long is tried again.
    #[must_use]
    pub fn lease_duration(mut self, duration: Duration) -> Self {
        self.lease_duration = duration.max(Duration::from_millis(100));
        self
    }

    /// Facts about one session.
    #[doc(alias = "get_session_info")]
    pub async fn info(&self, id: impl Into<SessionId>) -> Result<SessionInfo> {
        self.describe(&self.locate(id).await?).await
    }

    /// Whether a run, in any process, holds the session's lease. Asking does not disturb one that
    /// is starting. After a run dies, a timed lease lasts for up to its
    /// [`lease_duration`](Self::lease_duration).
    pub async fn is_running(&self, id: impl Into<SessionId>) -> Result<bool> {
        self.store.is_leased(&self.locate(id).await?.key).await
    }

    /// Every intact entry of the main transcript, abandoned branches and bookkeeping included.
    pub async fn entries(&self, id: impl Into<SessionId>) -> Result<Vec<Entry>> {
        store::load(&*self.store, &self.locate(id).await?.key, &Part::MAIN).await
    }

    /// Sets the title. Like the other labels, it can be set while the session runs.
    #[doc(alias = "rename_session")]
    pub async fn rename(&self, id: impl Into<SessionId>, title: &str) -> Result<()> {
        self.label(id.into(), kind::TITLE, "customTitle", filled("title", title)?.into()).await
    }

    /// Sets the tag, or with `None` removes it.
    #[doc(alias = "tag_session")]
    pub async fn tag(&self, id: impl Into<SessionId>, tag: Option<&str>) -> Result<()> {
        let tag = tag.map_or(Ok(""), |tag| filled("tag", tag))?;
        self.label(id.into(), kind::TAG, "tag", tag.into()).await
    }

    /// Marks the session as archived until its next prompt. It is still listed.
    #[doc(alias = "archive_session")]
    pub async fn archive(&self, id: impl Into<SessionId>) -> Result<()> {
        self.label(id.into(), kind::ARCHIVED, "archived", true.into()).await
    }

    /// Removes the mark that [`archive`](Self::archive) sets.
    #[doc(alias = "unarchive_session")]
    pub async fn unarchive(&self, id: impl Into<SessionId>) -> Result<()> {
        self.label(id.into(), kind::ARCHIVED, "archived", false.into()).await
    }

    /// Adds a record of your own to the transcript, also while the session runs, for
    /// [`entries`](Self::entries) to return. Give it a `type` of your own, which engines then skip.
    pub async fn annotate(&self, id: impl Into<SessionId>, entry: &Entry) -> Result<()> {
        self.store.annotate(&self.locate(id).await?.key, entry).await
    }

    /// Removes the session and its subagents. Fails with [`Error::Busy`] while it runs.
    #[doc(alias = "delete_session")]
    pub async fn delete(&self, id: impl Into<SessionId>) -> Result<()> {
        let (writer, lease) = Writer::acquire(self, self.locate(id).await?.key).await?;
        let deleted = self.store.delete(&lease).await;
        deleted.and(writer.finish().await)
    }

    /// Becomes the writer of a new session that runs in `cwd`.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub async fn create(&self, id: impl Into<SessionId>, cwd: impl AsRef<Path>) -> Result<Writer> {
        let key = self.key_under(&ProjectKey::for_dir(cwd)?, &id.into())?;
        Ok(Writer::acquire_new(self, key).await?.0)
    }

    /// Like [`create`](Self::create) with a random id, for which no project need be searched.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub async fn create_unnamed(&self, cwd: impl AsRef<Path>) -> Result<Writer> {
        let key = self.key_under(&ProjectKey::for_dir(cwd)?, &SessionId::random())?;
        Ok(Writer::acquire(self, key).await?.0)
    }

    /// Becomes the writer of an existing session. Read it afterwards, when it can no longer change.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub async fn open(&self, id: impl Into<SessionId>) -> Result<Writer> {
        Ok(Writer::acquire(self, self.locate(id).await?.key).await?.0)
    }

    /// Where the session is. Should several projects have the id, the latest written wins.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub async fn locate(&self, id: impl Into<SessionId>) -> Result<Listing> {
        let id = id.into();
        self.find(&id).await?.ok_or(Error::NotFound(id))
    }

    pub(crate) async fn find(&self, id: &SessionId) -> Result<Option<Listing>> {
        key::check_id(id)?;
        let found = self.store.list(self.project.as_ref(), Some(id)).await?;
        Ok(found.into_iter().max_by_key(|listing| listing.modified))
    }

    pub(crate) async fn describe(&self, listing: &Listing) -> Result<SessionInfo> {
        let summary = self.store.summaries(std::slice::from_ref(&listing.key)).await?.pop();
        Ok(summary.unwrap_or_default().into_info(listing))
    }

    /// The key for a session that is new here, and would otherwise go under `project`.
    pub(crate) fn key_under(&self, project: &ProjectKey, id: &SessionId) -> Result<SessionKey> {
        SessionKey::new(self.project.as_ref().unwrap_or(project).clone(), id)
    }

    pub(crate) fn files(&self) -> Option<&FileStore> {
        (&*self.store as &dyn Any).downcast_ref()
    }

    async fn label(&self, id: SessionId, kind: &str, field: &str, value: Value) -> Result<()> {
        let entry = Entry::literal(json!({ "type": kind, field: value, "sessionId": id }));
        self.annotate(id, &entry).await
    }
}

impl fmt::Debug for Sessions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sessions").field("project", &self.project).finish_non_exhaustive()
    }
}

pub(crate) fn filled<'a>(what: &'static str, text: &'a str) -> Result<&'a str> {
    /// Far below what a listing reads of a file, so that a label is never out of its reach.
    const LONGEST: usize = 4096;
    match text.trim() {
        "" => Err(Error::invalid(what, "it is blank")),
        text if text.len() > LONGEST => {
            Err(Error::invalid(what, format!("it is over {LONGEST} bytes")))
        }
        text => Ok(text),
    }
}
