//! Sessions as Claude Code keeps them: JSON Lines files under its configuration directory.

mod disk;
mod folder;
mod lock;
mod peek;

use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{slice, thread};

use async_trait::async_trait;
use futures_util::future::try_join_all;
use longrein_protocol::SessionId;
use tokio::sync::Mutex;

use self::folder::Folder;
use self::lock::Lock;
use super::{Chunk, Lease, Listing, SessionStore};
use crate::blocking::unblock;
use crate::entry::Entry;
use crate::error::{Error, IoContext, Result};
use crate::key::{Part, ProjectKey, SessionKey};
use crate::row::kind;
use crate::summary::Summary;

/// Keeps sessions in a Claude Code configuration directory, where Claude Code finds them too.
///
/// A lease is a file lock. It has no time limit, and ends with the process that holds it.
#[derive(Debug, Clone)]
pub struct FileStore {
    folder: Folder,
    takes_locks: bool,
    holders: Arc<Mutex<HashMap<SessionKey, Holder>>>,
}

#[derive(Debug)]
struct Holder {
    token: u64,
    tenure: Arc<Mutex<Tenure>>,
}

#[derive(Debug)]
struct Tenure {
    has_ended: bool,
    lock: Option<Lock>,
    written: u64,
    /// The length of the main transcript before the first append to it.
    main_start: Option<u64>,
}

impl FileStore {
    /// The sessions under `config_dir`, such as `~/.claude`. It is created when first written to.
    pub fn new(config_dir: impl Into<PathBuf>) -> Self {
        let folder = Folder { config_dir: config_dir.into().into(), fsync: false };
        Self { folder, takes_locks: true, holders: Arc::default() }
    }

    /// Whether each append waits for the disk. Without that, which is the default, it survives the
    /// death of the process but perhaps not that of the machine.
    #[must_use]
    pub fn fsync(mut self, fsync: bool) -> Self {
        self.folder.fsync = fsync;
        self
    }

    /// Whether another process holds the locks on this one's behalf, so that a lease takes none.
    #[must_use]
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub fn locked_by_host(self, locked: bool) -> Self {
        Self { takes_locks: !locked, ..self }
    }

    /// The file that holds, or would hold, a part.
    pub fn path(&self, key: &SessionKey, part: &Part) -> PathBuf {
        self.folder.path(key, part)
    }

    pub(crate) fn config_dir(&self) -> &std::path::Path {
        &self.folder.config_dir
    }

    /// Moves a part to where no listing looks, and returns its new path.
    pub(crate) async fn set_aside(&self, key: &SessionKey, part: &Part) -> Result<PathBuf> {
        let part = part.clone();
        self.on_disk(key, move |folder, key| folder.set_aside(key, &part)).await
    }

    /// Notes that another store has held the session, so that this is only a copy.
    pub(crate) async fn mark_stored(&self, key: &SessionKey) -> Result<()> {
        let mark = self.folder.stored_mark(key);
        unblock(move || disk::open(&mark).at(&mark).map(drop)).await
    }

    pub(crate) async fn was_stored(&self, key: &SessionKey) -> Result<bool> {
        let mark = self.folder.stored_mark(key);
        unblock(move || mark.try_exists().at(&mark)).await
    }

    fn on_disk<T, F>(&self, key: &SessionKey, work: F) -> impl Future<Output = Result<T>>
    where
        T: Send + 'static,
        F: FnOnce(&Folder, &SessionKey) -> Result<T> + Send + 'static,
    {
        let (folder, key) = (self.folder.clone(), key.clone());
        unblock(move || work(&folder, &key))
    }

    /// Runs `work` under the lease. It goes on if the caller gives up, and a retry waits for it.
    async fn under<F>(&self, lease: &Lease, work: F) -> Result<()>
    where
        F: FnOnce(&Folder, &SessionKey, &mut Tenure) -> Result<()> + Send + 'static,
    {
        let mut tenure = self.tenure(lease).await?.lock_owned().await;
        if tenure.has_ended {
            return Err(lease.lost());
        }
        self.on_disk(&lease.key, move |folder, key| work(folder, key, &mut tenure)).await
    }

    /// Runs `work` under the lease, and ends the lease even if it fails.
    async fn end<F>(&self, lease: &Lease, work: F) -> Result<()>
    where
        F: FnOnce(&Folder, &SessionKey, &Tenure) -> Result<()> + Send + 'static,
    {
        let (holders, token) = (self.holders.clone(), lease.token);
        let last_work = move |folder: &Folder, key: &SessionKey, tenure: &mut Tenure| {
            let outcome = work(folder, key, tenure);
            let mut holders = holders.blocking_lock();
            if holders.get(key).is_some_and(|holder| holder.token == token) {
                holders.remove(key);
            }
            (tenure.has_ended, tenure.lock) = (true, None);
            outcome
        };
        self.under(lease, last_work).await
    }

    async fn tenure(&self, lease: &Lease) -> Result<Arc<Mutex<Tenure>>> {
        let holders = self.holders.lock().await;
        let holder = holders.get(&lease.key).filter(|holder| holder.token == lease.token);
        holder.map(|holder| holder.tenure.clone()).ok_or_else(|| lease.lost())
    }
}

#[async_trait]
impl SessionStore for FileStore {
    async fn acquire(&self, key: &SessionKey, _: Duration) -> Result<Lease> {
        let take = |folder: &Folder, key: &SessionKey| {
            Lock::take(folder.lock_path(key))?.ok_or_else(|| Error::Busy(key.id().clone()))
        };
        let lock = if self.takes_locks { Some(self.on_disk(key, take).await?) } else { None };
        // The lock does the fencing. The clock only orders tokens, across processes too.
        let token = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let token = u64::try_from(token).map_err(Error::store)?;
        let tenure =
            Arc::new(Tenure { has_ended: false, lock, written: 0, main_start: None }.into());
        self.holders.lock().await.insert(key.clone(), Holder { token, tenure });
        Ok(Lease::new(key.clone(), token))
    }

    async fn renew(&self, lease: &Lease, _: Duration) -> Result<()> {
        self.tenure(lease).await.map(drop)
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let ended = self.end(lease, |folder, key, tenure| {
            tenure.main_start.map_or(Ok(()), |start| folder.restate_labels(key, start))
        });
        match ended.await {
            Err(Error::LeaseLost(_)) => Ok(()),
            other => other,
        }
    }

    async fn is_leased(&self, key: &SessionKey) -> Result<bool> {
        self.on_disk(key, |folder, key| Lock::is_held(&folder.lock_path(key))).await
    }

    async fn append(
        &self,
        lease: &Lease,
        position: u64,
        part: &Part,
        entries: &[Entry],
    ) -> Result<()> {
        let (part, entries) = (part.clone(), entries.to_vec());
        self.under(lease, move |folder, key, tenure| {
            let entries = Lease::unwritten(tenure.written, position, &entries)?;
            if !entries.is_empty() {
                let start = folder.append(key, &part, entries)?;
                tenure.written += entries.len() as u64;
                tenure.main_start = tenure.main_start.or(part.is_main().then_some(start));
            }
            Ok(())
        })
        .await
    }

    async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()> {
        let entry = entry.clone();
        self.on_disk(key, move |folder, key| {
            folder.listing(key.clone())?.ok_or_else(|| Error::NotFound(key.id().clone()))?;
            let row = entry.row();
            match row.kind() {
                kind::ARCHIVED => folder.set_archived(key, row.archived.is_true()),
                _ => folder.append(key, &Part::MAIN, slice::from_ref(&entry)).map(drop),
            }
        })
        .await
    }

    async fn delete(&self, lease: &Lease) -> Result<()> {
        self.end(lease, |folder, key, _| folder.delete(key)).await
    }

    async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk> {
        let path = self.path(key, part);
        unblock(move || disk::read_chunk(&path, cursor)).await
    }

    async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
        self.on_disk(key, Folder::parts).await
    }

    async fn list(
        &self,
        project: Option<&ProjectKey>,
        id: Option<&SessionId>,
    ) -> Result<Vec<Listing>> {
        let (folder, project, id) = (self.folder.clone(), project.cloned(), id.cloned());
        unblock(move || folder.list(project, id.as_ref())).await
    }

    async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
        /// Fewer sessions than this are not worth a thread.
        const SMALLEST_SHARE: usize = 64;
        let threads = match keys.len() {
            ..=SMALLEST_SHARE => 1,
            _ => thread::available_parallelism().map_or(1, NonZero::get),
        };
        let shares = keys.chunks(keys.len().div_ceil(threads).max(SMALLEST_SHARE)).map(|keys| {
            let (folder, keys) = (self.folder.clone(), keys.to_vec());
            unblock(move || folder.summaries(&keys))
        });
        Ok(try_join_all(shares).await?.into_iter().flatten().collect())
    }
}
