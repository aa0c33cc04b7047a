//! Holds a session's lease, and gets its entries into the store whatever that takes.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use longrein_protocol::{SessionId, ToolUseId};
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::key::{Part, SessionKey};
use crate::row::kind;
use crate::sessions::Sessions;
use crate::store::{CHUNK_BYTES, Lease};
use crate::time;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The only writer of a session, from [`Sessions::create`] or [`Sessions::open`].
///
/// A task of its own renews the lease and stores entries in order, each exactly once, trying
/// again for as long as the store fails or hangs. Once the last clone is dropped it stores what is
/// queued, gives up at the first failure, and releases the lease.
#[derive(Debug, Clone)]
pub struct Writer {
    key: SessionKey,
    jobs: mpsc::UnboundedSender<Job>,
    queued: Arc<AtomicU64>,
    progress: watch::Receiver<Progress>,
}

#[derive(Debug)]
enum Job {
    Append(Part, Entry),
    Close,
}

#[derive(Debug, Default)]
struct Progress {
    stored: u64,
    /// Why the last attempt failed, until one succeeds.
    error: Option<Error>,
    lost: bool,
}

impl Writer {
    pub(crate) async fn acquire(sessions: &Sessions, key: SessionKey) -> Result<(Self, Lease)> {
        let limit = sessions.lease_duration;
        let lease = within(limit, sessions.store.acquire(&key, limit)).await?;
        Ok((Self::spawn(sessions, key, Some(lease.clone())), lease))
    }

    /// Like [`acquire`](Self::acquire), for a session that must not exist.
    pub(crate) async fn acquire_new(sessions: &Sessions, key: SessionKey) -> Result<(Self, Lease)> {
        let (writer, lease) = Self::acquire(sessions, key).await?;
        if sessions.find(writer.session_id()).await?.is_some() {
            writer.finish().await?;
            return Err(Error::AlreadyExists(writer.session_id().clone()));
        }
        Ok((writer, lease))
    }

    /// Without a lease, the task starts by acquiring one.
    pub(crate) fn spawn(sessions: &Sessions, key: SessionKey, lease: Option<Lease>) -> Self {
        let (jobs, queue) = mpsc::unbounded_channel();
        let (report, progress) = watch::channel(Progress::default());
        let task = Task { sessions: sessions.clone(), report };
        tokio::spawn(task.run(key.clone(), lease, queue));
        Self { key, jobs, queued: Arc::default(), progress }
    }

    /// The session that is written.
    pub fn session_id(&self) -> &SessionId {
        self.key.id()
    }

    pub(crate) fn key(&self) -> &SessionKey {
        &self.key
    }

    /// Whether the store has taken any entry from this writer.
    pub(crate) fn has_stored(&self) -> bool {
        self.progress.borrow().stored > 0
    }

    /// Queues entries, without waiting. [`flush`](Self::flush) tells whether they were stored.
    pub fn append(&self, part: &Part, entries: impl IntoIterator<Item = Entry>) {
        for entry in entries {
            // If the task has ended, the count stays ahead of it for good, and `flush` fails.
            self.queued.fetch_add(1, Ordering::SeqCst);
            _ = self.jobs.send(Job::Append(part.clone(), entry));
        }
    }

    /// Waits until the store has every entry that was queued before the call.
    ///
    /// It waits for as long as the store is down, so bound it with a timeout, and then ask
    /// [`last_error`](Self::last_error). It fails only if the lease has ended.
    pub async fn flush(&self) -> Result<()> {
        self.wait(false).await
    }

    /// Stores the fact that a deferred call is about to start. From then on the call shows as
    /// [`released`](crate::DeferredCall::released). Start it only after this returns `Ok`.
    pub async fn release_call(&self, call: &ToolUseId) -> Result<()> {
        let record = json!({
            "type": kind::RELEASED, "toolUseId": call,
            "sessionId": self.session_id(), "timestamp": time::now(),
        });
        self.append(&Part::MAIN, [Entry::literal(record)]);
        self.flush().await
    }

    /// Why the store is behind, while it is.
    pub fn last_error(&self) -> Option<Error> {
        self.progress.borrow().error.clone()
    }

    /// Resolves if another writer takes the session over, and otherwise never.
    pub async fn lost(&self) -> Error {
        if self.progress.clone().wait_for(|progress| progress.lost).await.is_err() {
            std::future::pending::<()>().await;
        }
        self.lease_lost()
    }

    /// Flushes, and then releases the lease.
    pub async fn close(&self) -> Result<()> {
        _ = self.jobs.send(Job::Close);
        let flushed = self.flush().await;
        // The task drops its end of the channel when it is done.
        _ = self.progress.clone().wait_for(|_| false).await;
        flushed
    }

    /// Like [`flush`](Self::flush), but reports the store's first failure.
    pub(crate) async fn settle(&self) -> Result<()> {
        self.wait(true).await
    }

    /// Like [`close`](Self::close), but reports the store's first failure.
    pub(crate) async fn finish(&self) -> Result<()> {
        self.settle().await?;
        self.close().await
    }

    async fn wait(&self, until_failure: bool) -> Result<()> {
        let target = self.queued.load(Ordering::SeqCst);
        let mut progress = self.progress.clone();
        let is_over =
            |now: &Progress| now.stored >= target || (until_failure && now.error.is_some());
        match progress.wait_for(is_over).await {
            Ok(now) if now.stored >= target => Ok(()),
            Ok(now) => Err(now.error.clone().unwrap_or_else(|| self.lease_lost())),
            Err(_) => Err(self.lease_lost()),
        }
    }

    fn lease_lost(&self) -> Error {
        Error::LeaseLost(self.session_id().clone())
    }
}

struct Task {
    sessions: Sessions,
    report: watch::Sender<Progress>,
}

impl Task {
    async fn run(self, key: SessionKey, lease: Option<Lease>, queue: mpsc::UnboundedReceiver<Job>) {
        let Sessions { store, lease_duration: limit, .. } = &self.sessions;
        let lease = match lease {
            Some(lease) => lease,
            None => match self.persist(|| store.acquire(&key, *limit)).await {
                Ok(lease) => lease,
                Err(_) => return,
            },
        };
        let outcome = tokio::select! {
            outcome = self.drain(&lease, queue) => outcome,
            Err(lost) = self.keep_alive(&lease) => Err(lost),
        };
        if let Err(error) = outcome {
            tracing::error!(%error, session = %key.id(), "stopped storing a session");
            self.report.send_modify(|progress| {
                progress.lost = matches!(error, Error::LeaseLost(_));
                progress.error = Some(error);
            });
        }
        if let Err(error) = within(*limit, store.release(&lease)).await {
            tracing::warn!(%error, session = %key.id(), "a lease is left to expire");
        }
    }

    async fn drain(&self, lease: &Lease, mut queue: mpsc::UnboundedReceiver<Job>) -> Result<()> {
        let mut position = 0;
        let mut next = queue.recv().await;
        while let Some(Job::Append(part, first)) = next {
            let mut bytes = first.as_str().len();
            let mut batch = vec![first];
            next = loop {
                match queue.try_recv() {
                    Ok(Job::Append(same, entry)) if same == part && bytes < CHUNK_BYTES => {
                        bytes += entry.as_str().len();
                        batch.push(entry);
                    }
                    other => break other.ok(),
                }
            };
            self.persist(|| self.sessions.store.append(lease, position, &part, &batch)).await?;
            position += batch.len() as u64;
            drop(batch);
            self.report.send_modify(|progress| progress.stored = position);
            if next.is_none() {
                next = queue.recv().await;
            }
        }
        Ok(())
    }

    /// Returns only when the lease is lost.
    async fn keep_alive(&self, lease: &Lease) -> Result<Infallible> {
        let duration = self.sessions.lease_duration;
        let mut pause = duration / 3;
        loop {
            sleep(pause).await;
            pause = match within(duration / 2, self.sessions.store.renew(lease, duration)).await {
                Ok(()) => duration / 3,
                Err(lost @ Error::LeaseLost(_)) => return Err(lost),
                Err(error) => {
                    tracing::warn!(%error, session = %lease.key.id(), "could not renew a lease");
                    LONGEST_PAUSE.min(duration / 6)
                }
            };
        }
    }

    /// Repeats `attempt` until it succeeds, the lease is lost, or nobody is left to wait for it.
    async fn persist<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (mut pause, mut limit) = (FIRST_PAUSE, self.sessions.lease_duration);
        loop {
            let error = match within(limit, attempt()).await {
                Ok(value) => {
                    self.report.send_if_modified(|progress| progress.error.take().is_some());
                    return Ok(value);
                }
                Err(error) => error,
            };
            if matches!(error, Error::LeaseLost(_)) || self.report.is_closed() {
                return Err(error);
            }
            if matches!(error, Error::Timeout(_)) {
                // A large entry on a slow link must get through in the end.
                limit = limit.saturating_mul(2);
            }
            tracing::warn!(%error, "the session store failed; trying again");
            self.report.send_modify(|progress| progress.error = Some(error));
            // Once nobody waits, a pause would only keep the session busy.
            _ = timeout(pause, self.report.closed()).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

async fn within<T>(limit: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(limit, call).await.unwrap_or(Err(Error::Timeout(limit)))
}
