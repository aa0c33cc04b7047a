//! Keeping engines ready.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use longrein_protocol::setters;
use tokio_util::sync::CancellationToken;

use super::shelf::Shelf;
use super::{Claim, Spare, Warm, startup};
use crate::{Error, Input, Options, Query, Result};

/// How many engines a [`Pool`] keeps, and for how long. Each is a process of about 250 MB.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PoolOptions {
    sessions: usize,
    spares: usize,
    max_idle: Duration,
}

impl PoolOptions {
    /// Keeps nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Keeps this many sessions ready in the options' own directory, for [`Pool::get`]. They
        /// answer soonest.
        sessions(value usize);
        /// Keeps this many spares ready for any directory, for [`Pool::claim`].
        spares(value usize);
        /// Replaces an engine that has waited this long, since it has read its settings and
        /// instructions by then. The default is five minutes.
        max_idle(value Duration);
    }
}

impl Default for PoolOptions {
    fn default() -> Self {
        Self { sessions: 0, spares: 0, max_idle: Duration::from_secs(5 * 60) }
    }
}

/// Engines that are kept ready, each for one conversation and never for a second.
///
/// It replaces those that are taken, die or grow stale. When none is ready, it starts one cold.
/// Clones share the engines, which end when one is closed or the last is dropped; those that were
/// taken go on.
///
/// ```no_run
/// # async fn example() -> longrein::Result<()> {
/// use longrein::{Claim, Options, Pool, PoolOptions};
///
/// let pool = Pool::start(Options::new(), PoolOptions::new().sessions(2).spares(1)).await?;
/// let here = pool.query("What is in this directory?").await?.finish().await?;
/// let there = pool.claim(Claim::new("other/repo")).await?.query("And here?").finish().await?;
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
pub struct Pool(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    options: Options,
    sessions: Shelf<Warm>,
    spares: Shelf<Spare>,
    closing: CancellationToken,
}

impl Pool {
    /// Starts the engines, and waits until all are ready. `options` must make new sessions.
    pub fn start(options: Options, size: PoolOptions) -> impl Future<Output = Result<Self>> + Send {
        Self::fill(options, size).boxed()
    }

    async fn fill(options: Options, size: PoolOptions) -> Result<Self> {
        let config = &options.config;
        if config.resumes() || config.session_id.is_some() {
            return Err(Error::invalid(
                "a pool's sessions are new, so it cannot resume, continue, fork or take a `session_id`",
            ));
        }
        if size.sessions + size.spares == 0 || size.max_idle.is_zero() {
            return Err(Error::invalid(
                "a pool needs some `sessions` or `spares`, and a `max_idle` above zero",
            ));
        }
        let closing = CancellationToken::new();
        let (sessions, spares) = tokio::try_join!(
            Shelf::fill(&options, size.sessions, size.max_idle, &closing),
            Shelf::fill(&options, size.spares, size.max_idle, &closing),
        )?;
        Ok(Self(Arc::new(Inner { options, sessions, spares, closing })))
    }

    /// Runs `input` in a session from [`get`](Self::get).
    pub async fn query(&self, input: impl Into<Input>) -> Result<Query> {
        Ok(self.get().await?.query(input))
    }

    /// A new session in the options' own directory.
    pub async fn get(&self) -> Result<Warm> {
        self.check_open()?;
        let options = &self.0.options;
        match self.0.sessions.take() {
            // The engine follows changes to settings files, which may have come since it started.
            Some(session) => options.clone().resolve().map(|_| session),
            None => startup(options.clone()).await,
        }
    }

    /// A new session as `claim` describes it. If the spare refuses, the session is started cold;
    /// [`Error::OptionNotApplied`] is reported instead, as a cold start would not help.
    pub async fn claim(&self, claim: Claim) -> Result<Warm> {
        self.check_open()?;
        if let Some(spare) = self.0.spares.take() {
            match spare.claim(claim.clone()).await {
                Err(Error::ClaimRefused(reason)) => {
                    tracing::debug!(reason, "starting cold, as a claim was refused")
                }
                claimed => return claimed,
            }
        }
        startup(claim.apply_to(self.0.options.clone())).await
    }

    /// How many engines are ready now.
    pub fn ready(&self) -> usize {
        self.0.sessions.ready() + self.0.spares.ready()
    }

    /// Ends the engines that are waiting or starting, and waits until they are gone. Those that
    /// were taken go on, and asking for another is [`Error::Closed`].
    ///
    /// The engines end even if this is cancelled.
    pub async fn close(&self) {
        self.0.closing.cancel();
        tokio::join!(self.0.sessions.closed(), self.0.spares.closed());
    }

    fn check_open(&self) -> Result<()> {
        if self.0.closing.is_cancelled() { Err(Error::Closed) } else { Ok(()) }
    }
}
