//! Which turn each message belongs to, when a turn has ended, and when a run is over.
//!
//! This is a pure state machine: frames and the user's calls go in, and [`Action`]s come out.
//!
//! One prompt is with the engine at a time, so that the engine cannot merge two into one turn. It
//! owns the messages from its `started` to its result, except those of work that earlier turns left
//! in the background.

use std::collections::VecDeque;

use longrein_protocol::{
    CommandState, Message, MessageId, SessionState, SystemMessage, UserMessage,
};

use super::tasks::Tasks;
use crate::prompt::Addressed;
use crate::{Error, Outcome, Result};

#[derive(Debug)]
pub(super) enum Action {
    Send(Box<UserMessage>),
    Interrupt,
    /// A prompt's turn ended, or with `None` one that the engine started.
    Settle(Option<MessageId>, Result<Outcome>),
}

/// What the session is doing, as far as a timer needs to know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Phase {
    /// This prompt is with the engine.
    Prompt(MessageId),
    /// Only background work, or a turn of the engine's own, is left.
    Background,
    /// Background work just ended, and the engine is likely to start a turn about it.
    FollowUp,
    /// Nothing more can happen without a prompt.
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Sent,
    Started,
    /// The engine is done with it, but its result has not come.
    Finished,
    Closed,
}

/// The prompt that is with the engine.
#[derive(Debug)]
struct Current {
    id: MessageId,
    /// The prompt and whatever steered it.
    commands: Vec<(MessageId, Stage)>,
    /// Steering that waits for the prompt to start, since it would overtake it in the engine's queue.
    early_steering: Vec<Addressed>,
    /// Whether an interrupt dropped some of that.
    dropped_steering: bool,
    outcome: Option<Result<Outcome>>,
}

impl Current {
    fn new(id: MessageId, stage: Stage) -> Self {
        let commands = vec![(id.clone(), stage)];
        Self { id, commands, early_steering: Vec::new(), dropped_steering: false, outcome: None }
    }

    fn drop_early_steering(&mut self) {
        self.dropped_steering |= !std::mem::take(&mut self.early_steering).is_empty();
    }

    /// The steering that the engine can now be sent.
    fn release_steering(&mut self) -> Vec<Addressed> {
        if let [(_, Stage::Sent), ..] = self.commands[..] {
            return Vec::new();
        }
        let steering = std::mem::take(&mut self.early_steering);
        self.commands.extend(steering.iter().map(|prompt| (prompt.id.clone(), Stage::Sent)));
        steering
    }

    fn is_running(&self) -> bool {
        self.commands.iter().any(|(_, stage)| matches!(stage, Stage::Started | Stage::Finished))
    }

    /// Closes the commands that are in the engine's turn, and says whether there were any.
    fn close_running(&mut self, listed: &[MessageId]) -> bool {
        let mut any = false;
        for (id, stage) in self.commands.iter_mut().filter(|(_, stage)| *stage != Stage::Closed) {
            if *stage != Stage::Sent || listed.contains(id) {
                (*stage, any) = (Stage::Closed, true);
            }
        }
        any
    }
}

#[derive(Debug, Default)]
pub(super) struct Turns {
    waiting: VecDeque<Addressed>,
    current: Option<Current>,
    /// Whether the engine is in a turn that no prompt started.
    engine_turn: bool,
    state: SessionState,
    tasks: Tasks,
    /// Why the host stopped the running turn, which is then its outcome.
    aborted: Option<Error>,
    /// Whether a hook blocked the running turn's prompt, which its result does not say.
    blocked: bool,
    /// Set once the session is ending.
    held: bool,
    actions: VecDeque<Action>,
}

impl Turns {
    pub(super) fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub(super) fn phase(&self) -> Phase {
        match &self.current {
            Some(current) => Phase::Prompt(current.id.clone()),
            None if self.engine_turn || self.state != SessionState::Idle || self.tasks.any() => {
                Phase::Background
            }
            None if self.tasks.follow_up_due() => Phase::FollowUp,
            None => Phase::Over,
        }
    }

    pub(super) fn has_prompt(&self) -> bool {
        self.current.is_some() || !self.waiting.is_empty()
    }

    /// The prompt that is with the engine.
    pub(super) fn current(&self) -> Option<&MessageId> {
        self.current.as_ref().map(|current| &current.id)
    }

    pub(super) fn submit(&mut self, prompt: Addressed) {
        self.waiting.push_back(prompt);
        self.advance();
    }

    /// The engine is taking up a deferred call, in a turn that belongs to `owner` if there is one.
    pub(super) fn expect_replay(&mut self, owner: Option<MessageId>) {
        self.engine_turn = owner.is_none();
        self.current = owner.map(|id| Current::new(id, Stage::Started));
    }

    pub(super) fn steer(&mut self, prompt: Addressed) -> Result<()> {
        self.current.as_mut().ok_or(Error::NoTurn)?.early_steering.push(prompt);
        self.advance();
        Ok(())
    }

    /// Stops the first prompt in line. Returns it if it has yet to settle.
    pub(super) fn interrupt(&mut self) -> Option<MessageId> {
        if self.current.is_none()
            && let Some(prompt) = self.waiting.pop_front()
        {
            self.actions.push_back(Action::Settle(Some(prompt.id), Ok(Outcome::Interrupted(None))));
        }
        self.current.iter_mut().for_each(Current::drop_early_steering);
        self.current().cloned()
    }

    /// Stops the running turn, which then ends in `error`.
    pub(super) fn abort(&mut self, error: Error) {
        if (self.current.is_some() || self.engine_turn) && self.aborted.is_none() {
            self.aborted = Some(error);
            self.current.iter_mut().for_each(Current::drop_early_steering);
            self.actions.push_back(Action::Interrupt);
        }
    }

    /// Why the host stopped a turn that has not ended yet.
    pub(super) fn aborted(&self) -> Option<&Error> {
        self.aborted.as_ref()
    }

    /// No more prompts are sent. What is running still gets its result, if one comes.
    pub(super) fn hold(&mut self) {
        self.held = true;
        self.current.iter_mut().for_each(Current::drop_early_steering);
    }

    /// The engine is gone: every prompt that is left ends in `error`.
    pub(super) fn end(&mut self, error: &Error) {
        let current = self.current.take().map(|current| current.id);
        let left = current.into_iter().chain(self.waiting.drain(..).map(|prompt| prompt.id));
        self.actions.extend(left.map(|id| Action::Settle(Some(id), Err(error.clone()))));
    }

    pub(super) fn on_lifecycle(&mut self, command: &MessageId, state: &CommandState) {
        let Some(current) = &mut self.current else { return };
        let Some((_, stage)) = current.commands.iter_mut().find(|(id, _)| id == command) else {
            return;
        };
        match (*stage, state) {
            (Stage::Sent, CommandState::Started) => *stage = Stage::Started,
            (Stage::Sent, CommandState::Cancelled) => {
                *stage = Stage::Closed;
                current.drop_early_steering();
                current.outcome =
                    Some(current.outcome.take().map_or(Ok(Outcome::Interrupted(None)), cut_short));
            }
            (Stage::Sent | Stage::Started, CommandState::Completed | CommandState::Cancelled) => {
                *stage = Stage::Finished
            }
            _ => {}
        }
        self.advance();
    }

    pub(super) fn on_state(&mut self, state: SessionState) {
        self.state = state;
        // Idle comes after every result, so a turn that is still open has lost its own.
        if self.state == SessionState::Idle {
            self.give_up_on_result();
        }
    }

    /// Notes a message, and returns whether it belongs to the current prompt.
    pub(super) fn on_message(&mut self, message: &Message) -> bool {
        let running = self.current.as_ref().is_some_and(Current::is_running);
        let is_leftover = self.tasks.on_message(message, running);
        match message {
            Message::System(SystemMessage::Init(_)) => self.engine_turn |= !running,
            Message::System(SystemMessage::Informational(line)) => {
                self.blocked |= line.prevent_continuation == Some(true)
            }
            _ => {}
        }
        running && !is_leftover
    }

    /// Ends a turn, and returns whether it was the current prompt's.
    pub(super) fn on_result(&mut self, outcome: Outcome) -> bool {
        let listed = outcome.result().and_then(|result| result.user_message_uuids.clone());
        let outcome = match outcome {
            Outcome::Completed(result) if self.blocked && result.num_turns == 0 => {
                Outcome::Interrupted(Some(result))
            }
            outcome => outcome,
        };
        // Any prompt would abandon the call.
        self.held |= outcome.pending_call().is_some();
        self.end_turn(&listed.unwrap_or_default(), Ok(outcome))
    }

    /// Nothing has come for a while since a line was garbled, so it may have been an awaited frame.
    pub(super) fn on_silence_after_damage(&mut self, callbacks_open: bool) {
        let finished = self
            .current
            .iter()
            .flat_map(|current| &current.commands)
            .any(|(_, stage)| *stage == Stage::Finished);
        if self.state == SessionState::RequiresAction && !callbacks_open {
            self.abort(lost("a request from the engine"));
        } else if finished {
            self.give_up_on_result();
        } else if self.current.is_none() && !self.engine_turn && !self.tasks.any() {
            self.state = SessionState::Idle;
        }
    }

    pub(super) fn on_no_follow_up(&mut self) {
        self.tasks.give_up_on_follow_up();
    }

    fn give_up_on_result(&mut self) {
        if self.engine_turn || self.current.as_ref().is_some_and(Current::is_running) {
            self.end_turn(&[], Err(lost("the turn's result")));
        }
    }

    fn end_turn(&mut self, listed: &[MessageId], outcome: Result<Outcome>) -> bool {
        (self.engine_turn, self.blocked) = (false, false);
        self.tasks.end_turn();
        let prompted = self.current.as_mut().is_some_and(|current| current.close_running(listed));
        match &mut self.current {
            Some(current) if prompted => current.outcome = Some(outcome),
            Some(_) => self.actions.push_back(Action::Settle(None, outcome)),
            None => self
                .actions
                .push_back(Action::Settle(None, self.aborted.take().map_or(outcome, Err))),
        }
        self.advance();
        prompted
    }

    /// Settles the current prompt if the engine is done with it, and sends the next.
    fn advance(&mut self) {
        let steering = self.current.iter_mut().flat_map(Current::release_steering);
        self.actions.extend(steering.map(|prompt| Action::Send(prompt.message)));
        let is_done = |current: &mut Current| {
            current.commands.iter().all(|(_, stage)| *stage == Stage::Closed)
        };
        if let Some(Current { id, outcome: Some(outcome), dropped_steering, .. }) =
            self.current.take_if(is_done)
        {
            let outcome = if dropped_steering { cut_short(outcome) } else { outcome };
            self.actions
                .push_back(Action::Settle(Some(id), self.aborted.take().map_or(outcome, Err)));
        }
        // The engine's own turn may yet defer a call, so prompts wait for that too.
        if self.current.is_none()
            && !self.engine_turn
            && !self.held
            && let Some(prompt) = self.waiting.pop_front()
        {
            self.current = Some(Current::new(prompt.id, Stage::Sent));
            self.actions.push_back(Action::Send(prompt.message));
        }
    }
}

/// What was dropped from a turn that has ended leaves only a completed one undone.
fn cut_short(outcome: Result<Outcome>) -> Result<Outcome> {
    match outcome {
        Ok(Outcome::Completed(result)) => Ok(Outcome::Interrupted(Some(result))),
        other => other,
    }
}

pub(super) fn lost(what: &'static str) -> Error {
    Error::Decode { what, reason: "it was lost or damaged on the way".to_owned() }
}

#[cfg(test)]
mod tests;
