//! Tests a [`SessionStore`] against its contract.
//!
//! ```
//! # mod longrein { pub use longrein_sessions as sessions; }
//! use longrein::sessions::MemoryStore;
//! use longrein::sessions::conformance::{self, Expiry};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), conformance::Failure> {
//! conformance::check(&MemoryStore::new(), Expiry::Timed).await?;
//! # Ok(())
//! # }
//! ```

use std::error::Error as StdError;
use std::slice;
use std::time::Duration;

use futures_util::future::join_all;
use longrein_protocol::SessionId;
use serde_json::json;

use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::key::{Part, ProjectKey, SessionKey};
use crate::store::{self, Lease, SessionStore};
use crate::summary::Summary;

const LONG: Duration = Duration::from_secs(600);
const SHORT: Duration = Duration::from_millis(100);
const MAIN: &Part = &Part::MAIN;

/// How a store ends the lease of a holder that died.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expiry {
    /// The lease runs out unless it is renewed.
    Timed,
    /// It ends with the holder's process, as a file lock does. The suite cannot test that.
    WithProcess,
}

/// The first breach of the contract.
#[derive(Debug, thiserror::Error)]
#[error("the store fails the check `{check}`: {reason}")]
#[non_exhaustive]
pub struct Failure {
    /// The name of the check.
    pub check: &'static str,
    /// What the store should have done, or the error that it gave.
    pub reason: String,
}

type Outcome = Result<(), Box<dyn StdError + Send + Sync>>;

/// Runs every check, in about a second. It writes only to new projects named `conformance-*`, and
/// deletes the sessions of each check that passes.
pub async fn check(store: &dyn SessionStore, expiry: Expiry) -> Result<(), Failure> {
    macro_rules! run {
        ($($check:ident),+) => {$(
            let outcome = async {
                let trial = Trial::start(store).await?;
                trial.$check().await?;
                trial.tidy().await
            };
            let failure = |error| Failure { check: stringify!($check), reason: format!("{error}") };
            outcome.await.map_err(failure)?;
        )+};
    }
    run!(round_trip, long_transcript, repeated_appends, parts, listing, annotations);
    run!(one_writer, contended_lease, deletion);
    if expiry == Expiry::Timed {
        run!(takeover, late_renewal);
    }
    Ok(())
}

fn require(holds: bool, rule: &str) -> Outcome {
    if holds { Ok(()) } else { Err(rule.into()) }
}

fn is_lost<T>(outcome: &Result<T>) -> bool {
    matches!(outcome, Err(Error::LeaseLost(_)))
}

fn numbered(numbers: impl IntoIterator<Item = usize>) -> Vec<Entry> {
    numbers.into_iter().map(|n| Entry::literal(json!({ "type": "note", "n": n }))).collect()
}

fn fresh_key() -> Result<SessionKey> {
    let id = SessionId::random();
    SessionKey::new(ProjectKey::new(&format!("conformance-{id}"))?, id)
}

/// A session with no entries yet, and its lease.
struct Trial<'a> {
    store: &'a dyn SessionStore,
    key: SessionKey,
    lease: Lease,
}

impl<'a> Trial<'a> {
    async fn start(store: &'a dyn SessionStore) -> Result<Self> {
        let key = fresh_key()?;
        Ok(Self { store, lease: store.acquire(&key, LONG).await?, key })
    }

    async fn tidy(&self) -> Outcome {
        self.store.release(&self.lease).await?;
        Ok(self.store.delete(&self.acquire().await?).await?)
    }

    async fn acquire(&self) -> Result<Lease> {
        self.store.acquire(&self.key, LONG).await
    }

    async fn is_busy(&self) -> bool {
        matches!(self.acquire().await, Err(Error::Busy(_)))
    }

    async fn is_leased(&self) -> Result<bool> {
        self.store.is_leased(&self.key).await
    }

    async fn append(&self, position: u64, entries: &[Entry]) -> Result<()> {
        self.store.append(&self.lease, position, MAIN, entries).await
    }

    async fn holds(&self, part: &Part, entries: &[Entry], rule: &str) -> Outcome {
        require(store::load(self.store, &self.key, part).await? == entries, rule)
    }

    async fn round_trip(&self) -> Outcome {
        self.holds(MAIN, &[], "a missing part must read as empty").await?;
        let awkward = [
            r#"{"z":"\u0000","a":"'; --\\ \ud83d é 😀"}"#,
            r#"{"n":1.0,  "big":123456789012345678901234567890}"#,
            "{}",
            "{}",
        ];
        let entries = awkward.into_iter().map(str::parse).collect::<Result<Vec<_>>>()?;
        self.append(0, &entries).await?;
        self.holds(MAIN, &entries, "entries must come back in order, byte for byte").await
    }

    async fn long_transcript(&self) -> Outcome {
        let mut entries = numbered(0..2500);
        entries.insert(1200, Entry::literal(json!({ "text": "x".repeat(3 << 20) })));
        for (batch, position) in entries.chunks(500).zip((0..).step_by(500)) {
            self.append(position, batch).await?;
        }
        self.holds(MAIN, &entries, "the chunks of a part must add up to all of it").await?;
        let before = self.store.read(&self.key, MAIN, 0).await?.lines;
        self.append(entries.len() as u64, &numbered([0])).await?;
        let after = self.store.read(&self.key, MAIN, 0).await?.lines;
        require(after.starts_with(&before), "a cursor must give at least what it gave before")
    }

    async fn repeated_appends(&self) -> Outcome {
        let entries = numbered(0..6);
        self.append(0, &entries[..2]).await?;
        self.append(0, &entries[..2]).await?;
        self.append(1, &entries[1..4]).await?;
        join_all([(); 4].map(|()| self.append(4, &entries[4..])))
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        self.append(0, &entries[..1]).await?;
        require(self.append(7, &entries).await.is_err(), "a gap in positions must be refused")?;
        self.holds(MAIN, &entries, "an entry that is offered again must be stored once").await
    }

    async fn parts(&self) -> Outcome {
        let part = Part::new("subagents/agent-a.jsonl")?;
        self.append(0, &numbered([0])).await?;
        self.store.append(&self.lease, 1, &part, &numbered([1, 2])).await?;
        self.append(3, &numbered([3])).await?;
        self.holds(MAIN, &numbered([0, 3]), "positions must count across parts").await?;
        self.holds(&part, &numbered([1, 2]), "each part must have its own entries").await?;
        let parts = self.store.parts(&self.key).await?;
        require(parts == [part], "`parts` must name each part once, and not the main one")
    }

    async fn listing(&self) -> Outcome {
        let (project, id) = (self.key.project(), self.key.id());
        let unborn = self.store.list(Some(project), None).await?;
        require(unborn.is_empty(), "a session with no entries must not be listed")?;
        let other = Trial::start(self.store).await?;
        other.append(0, &numbered([0])).await?;
        let message = json!({ "role": "user", "content": "a\0b" });
        let prompt = Entry::literal(json!({ "type": "user", "uuid": "u", "message": message }));
        self.append(0, slice::from_ref(&prompt)).await?;

        for (project, id) in [(Some(project), None), (None, Some(id)), (Some(project), Some(id))] {
            let found = self.store.list(project, id).await?;
            require(found.iter().map(|l| &l.key).eq([&self.key]), "`list` must apply its filters")?;
        }
        let crossed = self.store.list(Some(other.key.project()), Some(id)).await?;
        require(crossed.is_empty(), "`list` must apply both filters together")?;
        let all = self.store.list(None, None).await?;
        let ours = all.iter().filter(|listing| [&self.key, &other.key].contains(&&listing.key));
        require(ours.count() == 2, "`list` with no filter must give every session")?;

        let mut summary = Summary::default();
        summary.add(&prompt);
        let summaries = self.store.summaries(&[fresh_key()?, self.key.clone()]).await?;
        require(summaries == [Summary::default(), summary], "summaries must follow the keys")?;
        other.tidy().await
    }

    async fn annotations(&self) -> Outcome {
        let title = Entry::literal(json!({ "type": "custom-title", "customTitle": "Title" }));
        let early = self.store.annotate(&self.key, &title).await;
        require(matches!(early, Err(Error::NotFound(_))), "a missing session must be `NotFound`")?;
        let entries = numbered(0..2);
        self.append(0, &entries[..1]).await?;
        self.store.annotate(&self.key, &title).await?;
        self.append(1, &entries[1..]).await?;
        let all = [entries[0].clone(), title, entries[1].clone()];
        self.holds(MAIN, &all, "an annotation must not move the writer's position").await?;
        let mut summary = Summary::default();
        all.iter().for_each(|entry| summary.add(entry));
        let summaries = self.store.summaries(slice::from_ref(&self.key)).await?;
        require(summaries == [summary], "an annotation must reach the summary")
    }

    async fn one_writer(&self) -> Outcome {
        require(self.is_busy().await, "a second writer must get `Busy`")?;
        require(self.is_leased().await?, "a live lease must show in `is_leased`")?;
        self.append(0, &numbered([0])).await?;
        self.store.renew(&self.lease, LONG).await?;
        self.store.release(&self.lease).await?;
        require(is_lost(&self.append(1, &numbered([9])).await), "a released lease must be lost")?;
        self.succeed().await
    }

    async fn takeover(&self) -> Outcome {
        self.append(0, &numbered([0])).await?;
        self.let_expire().await?;
        self.succeed().await
    }

    /// Takes the session from the first lease, which wrote one entry.
    async fn succeed(&self) -> Outcome {
        require(!self.is_leased().await?, "a lease that is over must not show in `is_leased`")?;
        let next = self.acquire().await?;
        require(next.token > self.lease.token, "tokens must grow")?;
        let stale = [
            self.append(1, &numbered([9])).await,
            self.store.renew(&self.lease, LONG).await,
            self.store.delete(&self.lease).await,
        ];
        require(stale.iter().all(is_lost), "a superseded lease must get `LeaseLost`")?;
        self.store.release(&self.lease).await?;
        require(self.is_busy().await, "releasing a superseded lease must not end its successor")?;
        self.store.append(&next, 0, MAIN, &numbered([1])).await?;
        self.holds(MAIN, &numbered([0, 1]), "positions must start at 0 under each lease").await?;
        Ok(self.store.release(&next).await?)
    }

    async fn late_renewal(&self) -> Outcome {
        self.let_expire().await?;
        self.append(0, &numbered([0])).await?;
        self.store.renew(&self.lease, LONG).await?;
        require(self.is_busy().await, "a lease that ran out with no successor must be renewable")
    }

    async fn let_expire(&self) -> Result<()> {
        self.store.renew(&self.lease, SHORT).await?;
        tokio::time::sleep(SHORT * 3).await;
        Ok(())
    }

    async fn contended_lease(&self) -> Outcome {
        self.store.release(&self.lease).await?;
        let attempts = join_all([(); 8].map(|()| self.acquire())).await;
        let busy = attempts.iter().filter(|attempt| matches!(attempt, Err(Error::Busy(_))));
        require(busy.count() == 7, "of writers that race, all but one must get `Busy`")?;
        for lease in attempts.iter().flatten() {
            self.store.release(lease).await?;
        }
        Ok(())
    }

    async fn deletion(&self) -> Outcome {
        let part = Part::new("subagents/agent-a.jsonl")?;
        self.append(0, &numbered([0])).await?;
        self.store.append(&self.lease, 1, &part, &numbered([1])).await?;
        self.store.delete(&self.lease).await?;
        require(is_lost(&self.append(2, &numbered([2])).await), "deleting must end the lease")?;
        let listed = self.store.list(Some(self.key.project()), None).await?;
        let parts = self.store.parts(&self.key).await?;
        require(listed.is_empty() && parts.is_empty(), "a deleted session must not be listed")?;
        self.holds(MAIN, &[], "deleting must remove the main part").await?;
        self.holds(&part, &[], "deleting must remove every part").await?;
        let next = self.acquire().await?;
        require(next.token > self.lease.token, "tokens must grow across a deletion")?;
        Ok(self.store.release(&next).await?)
    }
}
