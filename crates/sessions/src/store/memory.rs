//! Sessions in the memory of this process.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use longrein_protocol::SessionId;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{CHUNK_BYTES, Chunk, Lease, Listing, SessionStore};
use crate::entry::{self, Entry};
use crate::error::{Error, Result};
use crate::key::{Part, ProjectKey, SessionKey};
use crate::summary::Summary;

/// Keeps sessions until the last clone is dropped.
#[derive(Clone, Default)]
#[doc(alias = "InMemorySessionStore")]
pub struct MemoryStore(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    sessions: HashMap<SessionKey, Session>,
    holders: HashMap<SessionKey, Holder>,
    last_token: u64,
}

#[derive(Default)]
struct Session {
    parts: BTreeMap<Part, Vec<Entry>>,
    summary: Summary,
    /// Set once the main part has an entry.
    modified: Option<SystemTime>,
}

struct Holder {
    token: u64,
    renewed: Instant,
    duration: Duration,
    written: u64,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}

impl State {
    fn is_leased(&self, key: &SessionKey) -> bool {
        self.holders.get(key).is_some_and(|holder| holder.renewed.elapsed() < holder.duration)
    }

    fn holder(&mut self, lease: &Lease) -> Result<&mut Holder> {
        let holder = self.holders.get_mut(&lease.key);
        holder.filter(|holder| holder.token == lease.token).ok_or_else(|| lease.lost())
    }
}

impl Session {
    fn push(&mut self, part: &Part, entry: &Entry) {
        if part.is_main() {
            self.summary.add(entry);
            self.modified = Some(SystemTime::now());
        }
        self.parts.entry(part.clone()).or_default().push(entry.clone());
    }
}

#[async_trait]
impl SessionStore for MemoryStore {
    async fn acquire(&self, key: &SessionKey, duration: Duration) -> Result<Lease> {
        let mut state = self.0.lock().await;
        if state.is_leased(key) {
            return Err(Error::Busy(key.id().clone()));
        }
        state.last_token += 1;
        let token = state.last_token;
        let holder = Holder { token, renewed: Instant::now(), duration, written: 0 };
        state.holders.insert(key.clone(), holder);
        Ok(Lease::new(key.clone(), token))
    }

    async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()> {
        let mut state = self.0.lock().await;
        let holder = state.holder(lease)?;
        (holder.renewed, holder.duration) = (Instant::now(), duration);
        Ok(())
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let mut state = self.0.lock().await;
        if state.holder(lease).is_ok() {
            state.holders.remove(&lease.key);
        }
        Ok(())
    }

    async fn is_leased(&self, key: &SessionKey) -> Result<bool> {
        Ok(self.0.lock().await.is_leased(key))
    }

    async fn append(
        &self,
        lease: &Lease,
        position: u64,
        part: &Part,
        entries: &[Entry],
    ) -> Result<()> {
        let mut state = self.0.lock().await;
        let holder = state.holder(lease)?;
        let entries = Lease::unwritten(holder.written, position, entries)?;
        holder.written += entries.len() as u64;
        let session = state.sessions.entry(lease.key.clone()).or_default();
        entries.iter().for_each(|entry| session.push(part, entry));
        Ok(())
    }

    async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()> {
        let mut state = self.0.lock().await;
        let session = state.sessions.get_mut(key).filter(|session| session.modified.is_some());
        session.ok_or_else(|| Error::NotFound(key.id().clone()))?.push(&Part::MAIN, entry);
        Ok(())
    }

    async fn delete(&self, lease: &Lease) -> Result<()> {
        let mut state = self.0.lock().await;
        state.holder(lease)?;
        state.holders.remove(&lease.key);
        state.sessions.remove(&lease.key);
        Ok(())
    }

    async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk> {
        let state = self.0.lock().await;
        let entries = state.sessions.get(key).and_then(|session| session.parts.get(part));
        let start = usize::try_from(cursor).ok();
        let rest = entries.zip(start).and_then(|(all, start)| all.get(start..)).unwrap_or_default();
        let mut bytes = 0;
        let fits = |entry: &&Entry| {
            let before = bytes;
            bytes += entry.as_str().len();
            before < CHUNK_BYTES
        };
        let count = rest.iter().take_while(fits).count();
        let next = (count < rest.len()).then_some(cursor + count as u64);
        Ok(Chunk::new(entry::to_lines(&rest[..count]), next))
    }

    async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
        let state = self.0.lock().await;
        let parts = state.sessions.get(key).into_iter().flat_map(|session| session.parts.keys());
        Ok(parts.filter(|part| !part.is_main()).cloned().collect())
    }

    async fn list(
        &self,
        project: Option<&ProjectKey>,
        id: Option<&SessionId>,
    ) -> Result<Vec<Listing>> {
        let state = self.0.lock().await;
        let listings = state.sessions.iter().filter_map(|(key, session)| {
            let wanted = project.is_none_or(|project| project == key.project())
                && id.is_none_or(|id| id == key.id());
            let modified = session.modified.filter(|_| wanted)?;
            Some(Listing::new(key.clone(), modified))
        });
        Ok(listings.collect())
    }

    async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
        let state = self.0.lock().await;
        let summary = |key| state.sessions.get(key).map(|session| session.summary.clone());
        Ok(keys.iter().map(|key| summary(key).unwrap_or_default()).collect())
    }
}
