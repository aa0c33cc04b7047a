//! How long the session waits for each thing, and what it does then.

use std::time::Duration;

use super::Actor;
use crate::connection::timers::Timer;
use crate::connection::turns::Phase;
use crate::{BackgroundWork, Error, Wait};

/// The engine takes a few milliseconds to start a turn about background work that has ended.
const FOLLOW_UP: Duration = Duration::from_secs(2);
/// How long after a garbled line a frame that is due counts as lost.
const SILENCE: Duration = Duration::from_secs(3);
/// How long a transport has to end. The CLI's own bounds are shorter.
const EXIT: Duration = Duration::from_secs(15);

impl Actor {
    pub(super) fn set_timers(&mut self) {
        if self.closing {
            return self.timers.want(&[Some((Timer::Exit, EXIT))]);
        }
        let (BackgroundWork::FailAfter(background) | BackgroundWork::StopAfter(background)) =
            self.host.background_work;
        let turn = self.turns.current().zip(self.host.turn_timeout);
        let has_begun = self.turns.current().is_some() || self.timers.is_running(&Timer::Run);
        // A person who is deciding is never cut off by this.
        let only_background = self.prompts_are_done() && !self.dispatcher.awaits_a_person();
        self.timers.want(&[
            turn.map(|(prompt, limit)| (Timer::Turn(prompt.clone()), limit)),
            self.host.run_timeout.filter(|_| has_begun).map(|limit| (Timer::Run, limit)),
            self.turns.aborted().map(|_| (Timer::Abort, self.host.control_timeout)),
            only_background.then_some((Timer::Background, background)),
            (self.turns.phase() == Phase::FollowUp).then_some((Timer::FollowUp, FOLLOW_UP)),
            self.frames_since_damage.map(|frame| (Timer::Silence(frame), SILENCE)),
        ]);
    }

    pub(super) fn on_timer(&mut self, timer: Timer) {
        match timer {
            Timer::Turn(_) => {
                let limit = self.host.turn_timeout.unwrap_or_default();
                self.turns.abort(Error::Timeout { waiting_for: Wait::Turn, limit });
            }
            Timer::Run => {
                let limit = self.host.run_timeout.unwrap_or_default();
                self.shared.end_with(Error::Timeout { waiting_for: Wait::Run, limit });
            }
            Timer::Abort => {
                self.shared.end_with(self.turns.aborted().cloned().unwrap_or(Error::Closed))
            }
            Timer::Background => match self.host.background_work {
                BackgroundWork::FailAfter(limit) => {
                    self.shared
                        .end_with(Error::Timeout { waiting_for: Wait::BackgroundWork, limit });
                }
                BackgroundWork::StopAfter(_) => self.shared.stop.cancel(),
            },
            Timer::FollowUp => self.turns.on_no_follow_up(),
            Timer::Silence(_) => {
                self.turns.on_silence_after_damage(self.dispatcher.is_busy());
                if self.turns.phase() == Phase::Over {
                    self.frames_since_damage = None;
                }
            }
            Timer::Exit => self.engine_gone = true,
        }
    }
}
