//! Starting, resuming and forking transcripts.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use longrein_api::env;
use longrein_protocol::{JsonObject, MessageId, SessionConfig, SessionId, parse_json};
use longrein_sessions::{
    DeferredCall, Entry, FileStore, ListOptions, MessageKind, MessageOptions, Part, ProjectKey,
    SessionMessage, Sessions, Writer,
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Folder, SYSTEM_PROMPT, Stored, Transcript};
use crate::Resources;
use crate::blocking::unblock;
use crate::checklist::Change;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::session::CostState;
use crate::setup::Places;

/// Where a session's transcripts are kept.
pub(crate) struct Store {
    pub(crate) folder: Folder,
    sessions: Option<Sessions>,
    timeout: Duration,
    persists: bool,
    cwd: PathBuf,
    branch: Option<String>,
    projects: PathBuf,
    project: ProjectKey,
    mirror: Option<Arc<Host>>,
}

/// How a conversation came to be, as SessionStart hooks are told.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    #[default]
    Startup,
    Resume,
    Fork,
}

/// What a session takes over from earlier runs.
#[derive(Default)]
pub(crate) struct Past {
    pub(crate) origin: Origin,
    pub(crate) messages: Vec<Stored>,
    pub(crate) deferred: Vec<DeferredCall>,
    pub(crate) cost: Option<CostState>,
    pub(crate) system: Option<Vec<String>>,
    pub(crate) checklist: Vec<Change>,
    title: Option<String>,
}

impl Store {
    pub(crate) fn new(
        config: &SessionConfig,
        places: &Places,
        branch: Option<String>,
        resources: &Resources,
        host: &Arc<Host>,
    ) -> Result<Self> {
        let name = env::text(&config.env, "CLAUDE_CODE_PROJECT_DIR_NAME");
        let named = name.map(|name| ProjectKey::new(&name)).transpose()?;
        let local = || {
            let files = FileStore::new(places.config_dir.as_ref()?);
            let sessions = Sessions::new(files.locked_by_host(resources.locked_by_host));
            Some(named.clone().into_iter().fold(sessions, Sessions::project_key))
        };
        let persists = config.persist_session != Some(false);
        if config.mirror_transcript && !persists {
            return Err(Error::invalid("a session that is not persisted has nothing to mirror"));
        }
        Ok(Self {
            folder: Folder::new(config, places, persists && resources.sessions.is_none()),
            sessions: resources.sessions.clone().or_else(local),
            timeout: resources.store_timeout,
            persists,
            cwd: places.cwd.clone(),
            branch,
            projects: places.config_dir.clone().unwrap_or_default().join("projects"),
            project: named.map_or_else(|| ProjectKey::for_dir(&places.cwd), Ok)?,
            mirror: config.mirror_transcript.then(|| Arc::clone(host)),
        })
    }

    /// The transcript that `config` asks for, and what it already holds.
    pub(crate) async fn open(&self, config: &SessionConfig) -> Result<(Transcript, Past)> {
        self.in_time(self.open_as_asked(config)).await
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| Err(longrein_sessions::Error::Timeout(self.timeout).into());
        tokio::time::timeout(self.timeout, work).await.unwrap_or_else(late)
    }

    async fn open_as_asked(&self, config: &SessionConfig) -> Result<(Transcript, Past)> {
        let (transcript, past) = match self.source(config).await? {
            None => (self.create(config.session_id.as_ref()).await?, Past::default()),
            Some(source) if config.fork_session => {
                let (past, messages) = self.read(&source, config).await?;
                let transcript = self.create(config.session_id.as_ref()).await?;
                let past = copy(messages, past, &transcript);
                (transcript, past)
            }
            Some(source) => return self.resume(source, config).await,
        };
        config.title.iter().for_each(|title| transcript.set_title(title));
        Ok((transcript, past))
    }

    /// The transcript of a new session. Without an id, it gets a random one.
    pub(crate) async fn create(&self, id: Option<&SessionId>) -> Result<Transcript> {
        let create = || async {
            Ok(match id {
                Some(id) => self.sessions()?.create(id, &self.cwd).await?,
                None => self.sessions()?.create_unnamed(&self.cwd).await?,
            })
        };
        let writer = match self.persists {
            true => Some(self.in_time(create()).await?),
            false => None,
        };
        let id = writer.as_ref().map(Writer::session_id).or(id).cloned();
        Ok(self.transcript(id.unwrap_or_else(SessionId::random), &self.project, writer))
    }

    async fn source(&self, config: &SessionConfig) -> Result<Option<SessionId>> {
        let resumes = config.resume.is_some() || config.continue_conversation;
        if resumes && config.session_id.is_some() && !config.fork_session {
            return Err(Error::invalid("a resumed session takes a `session_id` only if it forks"));
        }
        if config.resume_session_at.is_some() && !resumes {
            return Err(Error::invalid("`resume_session_at` needs a session to resume"));
        }
        if config.resume_drops_turn.is_some() && config.resume_session_at.is_none() {
            return Err(Error::invalid("`resume_drops_turn` needs `resume_session_at`"));
        }
        if config.resume.is_some() || !resumes {
            return Ok(config.resume.clone());
        }
        let latest = ListOptions::new().dir(&self.cwd).include_worktrees(false).limit(1);
        Ok(self.sessions()?.list(latest).await?.pop().map(|info| info.session_id))
    }

    async fn resume(&self, id: SessionId, config: &SessionConfig) -> Result<(Transcript, Past)> {
        let sessions = self.sessions()?;
        let key = sessions.locate(&id).await?.key;
        // The lease comes first, so that what is read can no longer change.
        let writer = if self.persists { Some(sessions.open(&id).await?) } else { None };
        let transcript = self.transcript(id, key.project(), writer);
        match self.read(transcript.id(), config).await {
            Ok((past, _)) => {
                let has_system_prompt = past.system.is_some().into();
                let released = past.deferred.iter().filter(|deferred| deferred.released);
                let released = released.map(|deferred| deferred.call.id.clone()).collect();
                let title = Mutex::new(past.title.clone());
                Ok((Transcript { has_system_prompt, title, released, ..transcript }, past))
            }
            Err(error) => {
                transcript.close().await;
                Err(error)
            }
        }
    }

    async fn read(
        &self,
        id: &SessionId,
        config: &SessionConfig,
    ) -> Result<(Past, Vec<SessionMessage>)> {
        #[derive(Deserialize)]
        struct SystemPrompt {
            blocks: Vec<String>,
        }
        let sessions = self.sessions()?;
        let everything = MessageOptions::new().include_system_messages(true).include_hidden(true);
        let (history, info, entries) = tokio::try_join!(
            sessions.messages(id, everything),
            sessions.info(id),
            sessions.entries(id)
        )?;
        for damage in &history.damage {
            tracing::warn!(%damage, session = %id, "resuming a damaged transcript");
        }
        let mut messages = history.messages;
        if let Some(last) = &config.resume_session_at {
            cut(&mut messages, last, config.resume_drops_turn.as_ref())?;
        }
        unblock(move || {
            let past = Past {
                origin: Origin::Resume,
                messages: messages.iter().map(Stored::parse).collect::<Result<_, _>>()?,
                deferred: info.deferred,
                title: info.custom_title,
                checklist: of_kind(&entries, Change::KIND).flat_map(parse_json).collect(),
                cost: latest(&entries, CostState::KIND),
                system: latest(&entries, SYSTEM_PROMPT).map(|kept: SystemPrompt| kept.blocks),
            };
            Ok((past, messages))
        })
        .await
    }

    fn sessions(&self) -> Result<&Sessions> {
        let reason = "there is no home directory for transcripts; set HOME or CLAUDE_CONFIG_DIR";
        self.sessions.as_ref().ok_or_else(|| Error::invalid(reason))
    }

    fn transcript(
        &self,
        id: SessionId,
        project: &ProjectKey,
        writer: Option<Writer>,
    ) -> Transcript {
        let path = self.projects.join(project.as_str()).join(format!("{id}.jsonl"));
        Transcript {
            id,
            cwd: self.cwd.clone(),
            branch: self.branch.clone(),
            path,
            writer,
            mirror: self.mirror.clone(),
            store_timeout: self.timeout,
            store_is_down: false.into(),
            has_system_prompt: false.into(),
            released: Vec::new(),
            title: Mutex::default(),
        }
    }
}

/// Drops what follows `last`. With `only_turn`, that may hold no other prompt.
fn cut(
    messages: &mut Vec<SessionMessage>,
    last: &MessageId,
    only_turn: Option<&MessageId>,
) -> Result<()> {
    let end = messages.iter().position(|message| message.uuid == *last);
    let end = end.ok_or_else(|| longrein_sessions::Error::MessageNotFound(last.clone()))?;
    let dropped = messages.split_off(end + 1);
    let is_prompt = |message: &&SessionMessage| {
        let text = message.text();
        message.kind == MessageKind::User
            && !text.is_empty()
            && !text.starts_with(crate::agent::INTERRUPTED)
    };
    let Some(only_turn) = only_turn else { return Ok(()) };
    match dropped.iter().filter(is_prompt).find(|prompt| prompt.uuid != *only_turn) {
        Some(other) => Err(Error::invalid(format!(
            "`resume_drops_turn` allows dropping {only_turn}, but {} would be dropped too",
            other.uuid
        ))),
        None => Ok(()),
    }
}

/// Writes a conversation to its fork. As with Claude Code, the messages keep their ids.
///
/// A deferred call stays pending in the original alone, so that it cannot run twice.
fn copy(messages: Vec<SessionMessage>, past: Past, fork: &Transcript) -> Past {
    let rows = messages.into_iter().zip(past.messages).filter(|(_, stored)| !stored.is_deferral());
    let (messages, kept): (Vec<_>, Vec<_>) = rows.unzip();
    let mut parent = None;
    for (message, stored) in messages.iter().zip(&kept) {
        let Ok(mut row) = parse_json::<JsonObject>(message.entry_json()) else { continue };
        row.insert("parentUuid".into(), json!(parent.replace(&stored.uuid)));
        row.insert("sessionId".into(), json!(fork.id()));
        fork.append(&Part::MAIN, &row);
    }
    past.checklist.iter().for_each(|change| fork.label(Change::KIND, change));
    Past { origin: Origin::Fork, messages: kept, deferred: Vec::new(), ..past }
}

fn latest<T: DeserializeOwned>(entries: &[Entry], kind: &str) -> Option<T> {
    parse_json(of_kind(entries, kind).next_back()?).ok()
}

/// The entries of a `type` that both engines write as the first field.
fn of_kind<'a>(entries: &'a [Entry], kind: &str) -> impl DoubleEndedIterator<Item = &'a str> {
    let start = format!(r#"{{"type":"{kind}""#);
    entries.iter().map(Entry::as_str).filter(move |entry| entry.starts_with(&start))
}
