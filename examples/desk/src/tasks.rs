//! The tasks in the store. A task is a session, and its tag says how its last run ended.

use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use longrein::sessions::{
    Entry, Error, ListOptions, ProjectKey, Result, SessionInfo, SessionStore, Sessions,
};
use longrein::{BoxError, SessionId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::verdict::Record;

/// So many characters fit in a tag, however they are escaped.
const LONGEST_REASON: usize = 600;

#[derive(Debug, Clone)]
pub(crate) struct Tasks {
    pub(crate) dir: PathBuf,
    pub(crate) sessions: Sessions,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Task {
    pub(crate) info: SessionInfo,
    pub(crate) status: Status,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub(crate) enum Status {
    Working,
    /// A call waits for a person.
    Waiting,
    Done,
    Stopped,
    Failed(String),
    /// Its run has no ending, and no worker.
    Abandoned,
}

/// A task as the list shows it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Heading {
    id: SessionId,
    title: String,
    cost: Option<f64>,
    #[serde(flatten)]
    status: Status,
}

impl Tasks {
    pub(crate) fn new(dir: &Path, store: Arc<dyn SessionStore>) -> Result<Self, BoxError> {
        if !dir.is_dir() {
            return Err(format!("{} is not a directory", dir.display()).into());
        }
        // Engines report real paths. On Windows, `canonicalize` gives a form that they do not use.
        let dir = if cfg!(windows) { path::absolute(dir) } else { dir.canonicalize() }?;
        // With a key, another project's calls cannot be seen, and so cannot be run in this one.
        let sessions = Sessions::shared(store).project_key(ProjectKey::for_dir(&dir)?);
        Ok(Self { dir, sessions })
    }

    /// Every task, the latest first.
    pub(crate) async fn list(&self) -> Result<Vec<Heading>> {
        let mut headings = Vec::new();
        for info in self.sessions.list(ListOptions::new()).await? {
            // Most have ended, and need no further look at the store.
            let status = match at_rest(&info) {
                Status::Waiting | Status::Abandoned => self.status(&info).await?,
                ending => ending,
            };
            headings.push(Task { info, status }.heading());
        }
        Ok(headings)
    }

    pub(crate) async fn get(&self, id: &SessionId) -> Result<Option<Task>> {
        let Some(info) = self.find(id).await? else { return Ok(None) };
        Ok(Some(Task { status: self.status(&info).await?, info }))
    }

    pub(crate) async fn set_ending(&self, id: &SessionId, ending: &Status) -> Result<()> {
        self.sessions.tag(id, Some(&json!(ending).to_string())).await
    }

    pub(crate) async fn clear_ending(&self, id: &SessionId) -> Result<()> {
        match self.find(id).await?.and_then(|info| info.tag) {
            Some(_) => self.sessions.tag(id, None).await,
            None => Ok(()),
        }
    }

    /// Adds an entry of the desk's own to the transcript. Engines skip it.
    pub(crate) async fn record(&self, id: &SessionId, record: &Record) -> Result<()> {
        self.sessions.annotate(id, &Entry::new(record)?).await
    }

    /// A new task is not in the store until its prompt is.
    async fn find(&self, id: &SessionId) -> Result<Option<SessionInfo>> {
        match self.sessions.info(id).await {
            Err(Error::NotFound(_)) => Ok(None),
            info => info.map(Some),
        }
    }

    async fn status(&self, info: &SessionInfo) -> Result<Status> {
        let id = &info.session_id;
        // If a run has ended since `info` was read, `info` shows the middle of it.
        let is_moving =
            self.sessions.is_running(id).await? || self.sessions.info(id).await? != *info;
        Ok(if is_moving { Status::Working } else { at_rest(info) })
    }
}

/// The status of a task, if no worker is running it.
fn at_rest(info: &SessionInfo) -> Status {
    if !info.deferred.is_empty() {
        return Status::Waiting;
    }
    let ending = info.tag.as_deref().and_then(|tag| serde_json::from_str(tag).ok());
    ending.unwrap_or(Status::Abandoned)
}

impl Task {
    pub(crate) fn heading(&self) -> Heading {
        let Self { info, status } = self;
        Heading {
            id: info.session_id.clone(),
            title: info.first_prompt.as_ref().unwrap_or(&info.summary).clone(),
            cost: info.cost_usd,
            status: status.clone(),
        }
    }
}

impl Status {
    pub(crate) fn failed(reason: impl Display) -> Self {
        Self::Failed(reason.to_string().chars().take(LONGEST_REASON).collect())
    }
}
