//! Keeps a store in step with one Claude Code process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{join_all, select_all};
use longrein_protocol::{SessionId, ToolUseId};
use serde::Serialize;
use tokio::sync::watch;

use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::info::DeferredCall;
use crate::key::{self, Part, ProjectKey, SessionKey, TRANSCRIPT_SUFFIX};
use crate::list::ListOptions;
use crate::reconcile::{self, Sieve};
use crate::sessions::Sessions;
use crate::store::FileStore;
use crate::writer::Writer;

/// The storage side of one Claude Code process. Clones share it.
///
/// Claude Code reads and writes its own folder as ever. The mirror locks the sessions that it runs
/// there. Given a store, it also holds their leases, brings the folder up to date before a resume,
/// and copies what Claude Code reports in `transcript_mirror` frames.
///
/// Its methods need a tokio runtime, and those that wait do so for as long as the store takes.
#[derive(Debug, Clone)]
pub struct Mirror(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    cwd: PathBuf,
    project: ProjectKey,
    files: FileStore,
    local: Sessions,
    store: Option<Sessions>,
    held: Mutex<HashMap<SessionId, Held>>,
    /// Signals each addition to `held`.
    additions: watch::Sender<()>,
}

#[derive(Debug)]
struct Held {
    local: Writer,
    stored: Option<Writer>,
    sieve: Sieve,
}

/// A session that Claude Code can now resume.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resumed {
    /// Its local transcript.
    pub path: PathBuf,
    /// The calls that Claude Code will take up as soon as it starts.
    pub deferred: Vec<DeferredCall>,
    /// Where local files went that had messages which the store lacks, after the session had gone
    /// on elsewhere.
    pub set_aside: Vec<PathBuf>,
}

impl Mirror {
    /// The variable by which a host tells its engine that a mirror holds the session's lock.
    pub const HOLDS_LOCKS: &str = "LONGREIN_HOST_HOLDS_LOCKS";

    /// For a process with this configuration directory and working directory. It does no writing.
    pub fn new(config_dir: &Path, cwd: &Path, store: Option<Sessions>) -> Result<Self> {
        let config_dir = key::real_path(config_dir)?;
        let files = FileStore::new(&config_dir).fsync(true);
        let is_own_folder = |store: &Sessions| {
            let dir = store.files().map(|files| key::real_path(files.config_dir()));
            dir.is_some_and(|dir| dir.is_ok_and(|dir| dir == config_dir))
        };
        let store = match store {
            Some(own) if is_own_folder(&own) && own.project.is_some() => {
                let reason = "Claude Code chooses the keys in its own configuration directory";
                return Err(Error::invalid("project key", reason));
            }
            store => store.filter(|store| !is_own_folder(store)),
        };
        Ok(Self(Arc::new(Shared {
            cwd: cwd.into(),
            project: ProjectKey::for_dir(cwd)?,
            local: Sessions::new(files.clone()),
            files,
            store,
            held: Mutex::default(),
            additions: watch::Sender::new(()),
        })))
    }

    /// Whether Claude Code has to be started with `--session-mirror`.
    pub fn wants_frames(&self) -> bool {
        self.0.store.is_some()
    }

    /// The sessions that count: those of the store, or else of Claude Code's folder.
    pub fn sessions(&self) -> &Sessions {
        self.0.store.as_ref().unwrap_or(&self.0.local)
    }

    /// The session to continue: the latest of the working directory, or of the project key.
    pub async fn newest(&self) -> Result<Option<SessionId>> {
        let latest = ListOptions::new().dir(&self.0.cwd).include_worktrees(false).limit(1);
        Ok(self.sessions().list(latest).await?.pop().map(|info| info.session_id))
    }

    /// Takes a new session whose id is known in advance.
    pub async fn create(&self, id: &SessionId) -> Result<()> {
        let local_key = SessionKey::new(self.0.project.clone(), id)?;
        let (local, _) = Writer::acquire_new(&self.0.local, local_key).await?;
        let mut held = Held { local, stored: None, sieve: Sieve::default() };
        let leased = async {
            if let Some(store) = &self.0.store {
                held.stored = Some(store.create(id, &self.0.cwd).await?);
            }
            Ok(())
        };
        let leased = leased.await;
        self.keep_if_ok(held, leased).await
    }

    /// Takes an existing session, from whatever directory, and makes the two copies agree.
    ///
    /// A session that only the folder has is uploaded, unless a store has held it, since it was
    /// then deleted there. Nor is it if the store has a project key: on a shared machine it could
    /// be another project's.
    pub async fn resume(&self, id: &SessionId) -> Result<Resumed> {
        let Shared { local, store, project, files, .. } = &*self.0;
        let here = SessionKey::new(project.clone(), id)?;
        // Claude Code looks in its working directory's project first.
        let on_disk = match local.store.list(Some(project), Some(id)).await?.pop() {
            Some(listing) => Some(listing.key),
            None => local.find(id).await?.map(|listing| listing.key),
        };
        let stored_key = match store {
            None => None,
            Some(store) => match (store.find(id).await?, &on_disk) {
                (Some(listing), _) => Some(listing.key),
                (None, Some(key)) if store.project.is_none() && !files.was_stored(key).await? => {
                    Some(key.clone())
                }
                (None, _) => return Err(Error::NotFound(id.clone())),
            },
        };
        if on_disk.is_none() && stored_key.is_none() {
            return Err(Error::NotFound(id.clone()));
        }

        let (local, _) = Writer::acquire(local, on_disk.unwrap_or(here)).await?;
        let mut held = Held { local, stored: None, sieve: Sieve::default() };
        let resumed = self.prepare(&mut held, stored_key).await;
        self.keep_if_ok(held, resumed).await
    }

    async fn prepare(&self, held: &mut Held, stored_key: Option<SessionKey>) -> Result<Resumed> {
        let mut set_aside = Vec::new();
        if let Some((store, key)) = self.0.store.as_ref().zip(stored_key) {
            let stored = &*held.stored.insert(Writer::acquire(store, key).await?.0);
            let copies = [(&self.0.local, held.local.key()), (store, stored.key())];
            for part in reconcile::parts(copies).await? {
                let difference = reconcile::compare(copies, &part).await?;
                if difference.diverged {
                    let path = self.0.files.set_aside(held.local.key(), &part).await?;
                    tracing::warn!(path = %path.display(), "set aside a transcript that diverged");
                    set_aside.push(path);
                }
                stored.append(&part, difference.upload);
                held.local.append(&part, difference.download);
                tokio::try_join!(stored.settle(), held.local.settle())?;
                if part.is_main() {
                    held.sieve = difference.sieve;
                    self.0.files.mark_stored(held.local.key()).await?;
                }
            }
        }
        let bridges = self.0.local.bridges(held.local.key()).await?;
        for writer in held.writers() {
            writer.append(&Part::MAIN, bridges.clone());
            writer.settle().await?;
        }
        let deferred = self.sessions().info(held.local.session_id()).await?.deferred;
        Ok(Resumed { path: self.0.files.path(held.local.key(), &Part::MAIN), deferred, set_aside })
    }

    /// Takes a session that Claude Code has named, as after `/clear`, without waiting.
    /// It does nothing for one that is held already.
    pub fn observe(&self, id: &SessionId) -> Result<()> {
        self.with_held(SessionKey::new(self.0.project.clone(), id)?, |_| ())
    }

    /// Queues the entries of a `transcript_mirror` frame, without waiting.
    ///
    /// Fails, queueing nothing, if the path is not a transcript's or an entry is not an object.
    pub fn push(&self, file_path: &Path, entries: &[impl Serialize]) -> Result<()> {
        let (key, part) = parse_path(&file_path.to_string_lossy())?;
        let mut routed = Vec::new();
        for entry in entries {
            routed.push(route(&part, Entry::new(entry)?)?);
        }
        self.with_held(key, |held| {
            let Some(stored) = &held.stored else { return };
            for (part, entry) in routed {
                if !part.is_main() || held.sieve.passes(&entry) {
                    stored.append(&part, [entry]);
                }
            }
        })
    }

    /// See [`Writer::release_call`]. The session is one that was [resumed](Self::resume).
    pub async fn release_call(&self, session: &SessionId, call: &ToolUseId) -> Result<()> {
        let writer = self.held().get(session).map(|held| held.record().clone());
        writer.ok_or_else(|| Error::LeaseLost(session.clone()))?.release_call(call).await
    }

    /// See [`Writer::flush`].
    pub async fn flush(&self) -> Result<()> {
        let flushed = join_all(self.records().iter().map(Writer::flush)).await;
        flushed.into_iter().chain([self.mark_stored().await]).collect()
    }

    /// Why the store is behind, while it is.
    pub fn last_error(&self) -> Option<Error> {
        self.records().iter().find_map(Writer::last_error)
    }

    /// Resolves if another run takes over one of the sessions, and otherwise never.
    pub async fn lost(&self) -> Error {
        let mut additions = self.0.additions.subscribe();
        loop {
            let writers = self.records();
            let any_lost = async { select_all(writers.iter().map(|w| Box::pin(w.lost()))).await.0 };
            tokio::select! {
                error = any_lost, if !writers.is_empty() => return error,
                _ = additions.changed() => {}
            }
        }
    }

    /// Flushes, and gives up every lease and lock. Call it once Claude Code has exited.
    pub async fn close(&self) -> Result<()> {
        let writers: Vec<_> = self.held().values().flat_map(Held::writers).cloned().collect();
        let closed = join_all(writers.iter().map(Writer::close)).await;
        closed.into_iter().chain([self.mark_stored().await]).collect()
    }

    /// Keeps the local copies from bringing back a session that is later deleted from the store.
    async fn mark_stored(&self) -> Result<()> {
        let is_stored = |held: &&Held| held.stored.as_ref().is_some_and(Writer::has_stored);
        let keys: Vec<_> =
            self.held().values().filter(is_stored).map(|held| held.local.key().clone()).collect();
        join_all(keys.iter().map(|key| self.0.files.mark_stored(key))).await.into_iter().collect()
    }

    /// After a failure the session is free again by the time that the caller hears of it.
    async fn keep_if_ok<T>(&self, held: Held, outcome: Result<T>) -> Result<T> {
        if outcome.is_ok() {
            self.held().insert(held.local.session_id().clone(), held);
            self.0.additions.send_replace(());
        } else {
            join_all(held.writers().map(Writer::finish)).await;
        }
        outcome
    }

    fn with_held(&self, key: SessionKey, work: impl FnOnce(&mut Held)) -> Result<()> {
        let mut held = self.held();
        if let Some(held) = held.get_mut(key.id()) {
            work(held);
            return Ok(());
        }
        // The store's key follows the working directory, whatever Claude Code calls its folder.
        let stored = self.0.store.as_ref().map(|store| {
            store.key_under(&self.0.project, key.id()).map(|key| Writer::spawn(store, key, None))
        });
        let (id, stored) = (key.id().clone(), stored.transpose()?);
        let local = Writer::spawn(&self.0.local, key, None);
        work(held.entry(id).or_insert(Held { local, stored, sieve: Sieve::default() }));
        self.0.additions.send_replace(());
        Ok(())
    }

    fn records(&self) -> Vec<Writer> {
        self.held().values().map(Held::record).cloned().collect()
    }

    fn held(&self) -> MutexGuard<'_, HashMap<SessionId, Held>> {
        self.0.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Held {
    /// The writer of the copy that counts.
    fn record(&self) -> &Writer {
        self.stored.as_ref().unwrap_or(&self.local)
    }

    fn writers(&self) -> impl Iterator<Item = &Writer> {
        self.stored.iter().chain([&self.local])
    }
}

/// Reads `…/projects/<project>/<id>.jsonl` or `…/projects/<project>/<id>/<part>`. The start is not
/// compared with the configuration directory, which a process in a container sees elsewhere.
fn parse_path(path: &str) -> Result<(SessionKey, Part)> {
    let names: Vec<_> = path.split(['/', '\\']).collect();
    let parse = |names: &[&str]| {
        let (project, id, part) = match names {
            ["projects", project, file] => {
                (project, file.strip_suffix(TRANSCRIPT_SUFFIX)?, Part::MAIN)
            }
            ["projects", project, id, rest @ ..] => {
                (project, *id, Part::new(&rest.join("/")).ok()?)
            }
            _ => return None,
        };
        Some((SessionKey::new(ProjectKey::new(project).ok()?, id).ok()?, part))
    };
    let found = (0..names.len()).rev().find_map(|start| parse(&names[start..]));
    found.ok_or_else(|| Error::invalid("transcript path", format!("{path:?} names no session")))
}

/// A subagent's metadata is mirrored as if it were an entry of its transcript.
fn route(part: &Part, entry: Entry) -> Result<(Part, Entry)> {
    match part.metadata() {
        Some(metadata) if entry.row().kind() == "agent_metadata" => {
            let mut fields = entry.to_object()?;
            fields.shift_remove("type");
            Ok((metadata, fields.into()))
        }
        _ => Ok((part.clone(), entry)),
    }
}
