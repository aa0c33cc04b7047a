//! The bounds on everything that a session waits for.

use std::pin::Pin;
use std::time::Duration;

use longrein_protocol::MessageId;
use tokio::time::{Sleep, sleep};

/// Something that the session waits for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Timer {
    /// This prompt's turn to end.
    Turn(MessageId),
    /// Everything to end, from the first prompt on.
    Run,
    /// A turn that the host stopped to end.
    Abort,
    /// A run's background work to end.
    Background,
    /// The engine to start a turn about work that just ended.
    FollowUp,
    /// A frame after the one with this number, once a line has been garbled.
    Silence(u64),
    /// The engine to be gone.
    Exit,
}

/// A timer runs from when it is first wanted for as long as it stays wanted.
#[derive(Default)]
pub(super) struct Timers(Vec<(Timer, Pin<Box<Sleep>>)>);

impl Timers {
    pub(super) fn want(&mut self, wanted: &[Option<(Timer, Duration)>]) {
        self.0.retain(|(running, _)| wanted.iter().flatten().any(|(timer, _)| timer == running));
        for (timer, limit) in wanted.iter().flatten() {
            if !self.is_running(timer) {
                self.0.push((timer.clone(), Box::pin(sleep(*limit))));
            }
        }
    }

    pub(super) fn is_running(&self, timer: &Timer) -> bool {
        self.0.iter().any(|(running, _)| running == timer)
    }

    pub(super) async fn expired(&mut self) -> Timer {
        std::future::poll_fn(|cx| {
            let due = self.0.iter_mut().position(|(_, sleep)| sleep.as_mut().poll(cx).is_ready());
            due.map_or(std::task::Poll::Pending, |due| self.0.swap_remove(due).0.into())
        })
        .await
    }
}
