//! Where sessions are kept.

mod files;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;

use std::any::Any;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures_util::{Stream, TryStreamExt, stream};
use longrein_protocol::SessionId;

pub use self::files::FileStore;
pub use self::memory::MemoryStore;
#[cfg(feature = "postgres")]
pub use self::postgres::{PostgresOptions, PostgresStore};
use crate::blocking::unblock;
use crate::entry::{self, Entry};
use crate::error::{Error, Result};
use crate::key::{Part, ProjectKey, SessionKey};
use crate::summary::Summary;

/// About how much is written to a store at once, or read from one that is cheap to ask.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;
/// How many chunks are being read or parsed at once.
pub(crate) const CHUNKS_IN_FLIGHT: usize = 3;

/// Keeps sessions. Implement it under [`macro@crate::async_trait`], and test it with
/// [`conformance::check`](crate::conformance::check).
///
/// A session is a few [`Part`]s, each a list of entries that only grows. It exists once its main
/// part has an entry. Any call may be cancelled, or repeated after its answer was lost.
#[async_trait]
pub trait SessionStore: Any + Send + Sync {
    /// Makes the caller the only writer of a session, which need not exist yet.
    ///
    /// Fails with [`Error::Busy`] while another lease is live. The token is greater than any that
    /// the session has had.
    async fn acquire(&self, key: &SessionKey, duration: Duration) -> Result<Lease>;

    /// Keeps the lease live for `duration` from now.
    ///
    /// Here and in every other method, a lease that was released or superseded fails with
    /// [`Error::LeaseLost`]. One that ran out with no successor still works, so that a run
    /// outlives an outage of the store.
    async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()>;

    /// Ends the lease. Does nothing if it has ended already.
    async fn release(&self, lease: &Lease) -> Result<()>;

    /// Whether a lease on the session is live. Asking must not make an `acquire` fail.
    async fn is_leased(&self, key: &SessionKey) -> Result<bool>;

    /// Adds entries to the end of a part, all or none.
    ///
    /// `position` is the number of entries that the caller appended earlier under this lease, to
    /// any part. The store keeps the same count, and [`Lease::unwritten`] compares the two, so
    /// that a repeated call adds nothing.
    async fn append(
        &self,
        lease: &Lease,
        position: u64,
        part: &Part,
        entries: &[Entry],
    ) -> Result<()>;

    /// Adds an entry, such as a title, to the main part without a lease, and without changing the
    /// count of whoever holds one. Fails with [`Error::NotFound`] if the session does not exist.
    async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()>;

    /// Removes every part of the session, and ends the lease.
    async fn delete(&self, lease: &Lease) -> Result<()>;

    /// Reads some entries of a part. `cursor` is 0 or an earlier chunk's [`next`](Chunk::next).
    ///
    /// Reading at the same cursor again gives at least the same entries. A missing part is empty.
    async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk>;

    /// The session's parts other than the main one, in any order.
    async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>>;

    /// The sessions that match each filter that is given, in any order.
    async fn list(
        &self,
        project: Option<&ProjectKey>,
        id: Option<&SessionId>,
    ) -> Result<Vec<Listing>>;

    /// The summary of each session, in the order of `keys`. That of a missing one is the default.
    async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>>;
}

/// The right to write one session.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lease {
    /// The session.
    pub key: SessionKey,
    /// The fencing token: a store refuses a write unless this is the session's latest.
    pub token: u64,
}

impl Lease {
    /// The lease on `key` that has this token.
    pub fn new(key: SessionKey, token: u64) -> Self {
        Self { key, token }
    }

    /// Which of the `entries` offered at `position` are new to a store that has `written` so many
    /// under this lease. Fails if they would leave a gap.
    pub fn unwritten(written: u64, position: u64, entries: &[Entry]) -> Result<&[Entry]> {
        let repeated = written.checked_sub(position).ok_or_else(|| {
            Error::invalid("position", format!("{position} is past the {written} entries written"))
        })?;
        Ok(usize::try_from(repeated).ok().and_then(|skip| entries.get(skip..)).unwrap_or_default())
    }

    /// The error for a call under this lease, once it was released or superseded.
    pub fn lost(&self) -> Error {
        Error::LeaseLost(self.key.id().clone())
    }
}

/// Consecutive entries of a part.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Chunk {
    /// Whole entries, as JSON Lines. A few hundred kilobytes keep a reader both fast and small.
    pub lines: Vec<u8>,
    /// The cursor from which to go on, or `None` at the end.
    pub next: Option<u64>,
}

impl Chunk {
    /// `lines`, followed by the chunk at `next`.
    pub fn new(lines: Vec<u8>, next: Option<u64>) -> Self {
        Self { lines, next }
    }
}

/// A session that a store holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The session.
    pub key: SessionKey,
    /// When it was last written to.
    pub modified: SystemTime,
    /// The size of its main part, if that is a file.
    pub file_size: Option<u64>,
}

impl Listing {
    /// A session that is not kept as a file.
    pub fn new(key: SessionKey, modified: SystemTime) -> Self {
        Self { key, modified, file_size: None }
    }
}

/// What `parse` makes of each chunk of a part and the cursor that gave it, in order.
pub(crate) fn parse_chunks<'a, T: Send + 'static>(
    store: &'a dyn SessionStore,
    key: &'a SessionKey,
    part: &'a Part,
    parse: fn(u64, &[u8]) -> T,
) -> impl Stream<Item = Result<T>> + 'a {
    stream::try_unfold(Some(0), move |cursor| async move {
        let Some(cursor) = cursor else { return Ok(None) };
        let Chunk { lines, next } = store.read(key, part, cursor).await?;
        Ok(Some((unblock(move || Ok(parse(cursor, &lines))), next)))
    })
    .try_buffered(CHUNKS_IN_FLIGHT)
}

/// The intact entries of a part.
pub(crate) async fn load(
    store: &dyn SessionStore,
    key: &SessionKey,
    part: &Part,
) -> Result<Vec<Entry>> {
    parse_chunks(store, key, part, |_, text| intact_entries(text)).try_concat().await
}

fn intact_entries(text: &[u8]) -> Vec<Entry> {
    entry::lines(text).filter_map(|line| str::from_utf8(line).ok()?.parse().ok()).collect()
}
