//! A fixed number of places for engines, each kept filled by a task of its own.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::try_join_all;
use longrein_protocol::ContextDetail;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Spare, Warm, prewarm, startup};
use crate::{Controls, Options, Result};

/// Starting an engine takes CPU that the one just taken needs for its first request.
const REFILL_DELAY: Duration = Duration::from_millis(100);
const REHEARSAL_LIMIT: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// What a shelf can keep.
pub(super) trait Kept: Sized + Send + 'static {
    fn start(options: Options) -> impl Future<Output = Result<Self>> + Send;
    fn controls(&self) -> &Controls;
}

impl Kept for Warm {
    async fn start(options: Options) -> Result<Self> {
        let session = startup(options).await?;
        // To answer, Claude Code builds a request, and so loads code that the first turn would wait
        // for. It sends none. A session that refuses or stays silent is only slower.
        match timeout(REHEARSAL_LIMIT, session.get_context_usage(ContextDetail::Summary)).await {
            Ok(Err(error)) if !is_alive(&session) => Err(error),
            _ => Ok(session),
        }
    }

    fn controls(&self) -> &Controls {
        self
    }
}

impl Kept for Spare {
    async fn start(options: Options) -> Result<Self> {
        prewarm(options).await
    }

    fn controls(&self) -> &Controls {
        &self.client
    }
}

#[derive(Debug)]
pub(super) struct Shelf<T> {
    places: Vec<Arc<Place<T>>>,
    keepers: tokio::sync::Mutex<JoinSet<()>>,
}

#[derive(Debug)]
struct Place<T> {
    engine: Mutex<Option<T>>,
    taken: Notify,
}

impl<T: Kept> Shelf<T> {
    /// Keeps `size` engines until `closing`.
    pub(super) async fn fill(
        options: &Options,
        size: usize,
        max_idle: Duration,
        closing: &CancellationToken,
    ) -> Result<Self> {
        let engines = try_join_all((0..size).map(|_| T::start(options.clone()))).await?;
        let (mut places, mut keepers) = (Vec::new(), JoinSet::new());
        for engine in engines {
            let place = Arc::new(Place { engine: Mutex::new(Some(engine)), taken: Notify::new() });
            keepers.spawn(Arc::clone(&place).keep_filled(
                options.clone(),
                max_idle,
                closing.clone(),
            ));
            places.push(place);
        }
        Ok(Self { places, keepers: keepers.into() })
    }

    /// Waits until it has closed, and its engines are gone.
    pub(super) async fn closed(&self) {
        let mut keepers = self.keepers.lock().await;
        while keepers.join_next().await.is_some() {}
    }

    pub(super) fn take(&self) -> Option<T> {
        self.places.iter().find_map(|place| {
            let engine = place.engine().take_if(|engine| is_alive(engine))?;
            place.taken.notify_one();
            Some(engine)
        })
    }

    pub(super) fn ready(&self) -> usize {
        self.places.iter().filter(|place| place.engine().as_ref().is_some_and(is_alive)).count()
    }
}

fn is_alive(engine: &impl Kept) -> bool {
    !engine.controls().shared.stop.is_cancelled()
}

impl<T: Kept> Place<T> {
    fn engine(&self) -> MutexGuard<'_, Option<T>> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn keep_filled(
        self: Arc<Self>,
        options: Options,
        max_idle: Duration,
        closing: CancellationToken,
    ) {
        let (mut delay, mut started) = (REFILL_DELAY, true);
        loop {
            let failed = !started || self.wait_until_empty(max_idle, &closing).await;
            // An engine that cannot start, or dies as soon as it has, must not be tried in a spin.
            delay = if failed { (delay * 2).min(MAX_BACKOFF) } else { REFILL_DELAY };
            if closing.run_until_cancelled(sleep(delay)).await.is_none() {
                return;
            }
            // Closing does not cut this short, since then nobody could wait for its process.
            let engine = T::start(options.clone()).await;
            let engine =
                engine.inspect_err(|error| tracing::warn!(%error, "cannot refill the pool"));
            started = engine.is_ok();
            *self.engine() = engine.ok();
        }
    }

    /// Returns whether the engine died.
    async fn wait_until_empty(&self, max_idle: Duration, closing: &CancellationToken) -> bool {
        let stale = sleep(max_idle);
        tokio::pin!(stale);
        let mut died = false;
        loop {
            let Some(controls) = self.engine().as_ref().map(|engine| engine.controls().clone())
            else {
                return died;
            };
            died = tokio::select! {
                // A notice may be left over from the engine before, so the place is looked at again.
                () = self.taken.notified() => continue,
                () = &mut stale => false,
                () = closing.cancelled() => false,
                _ = controls.closed() => true,
            };
            let evicted = self.engine().take();
            if evicted.is_some() {
                // It is gone before the next starts, so the pool never passes its size.
                _ = controls.close().await;
            }
        }
    }
}
