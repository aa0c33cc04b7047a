//! The prompts that wait for a turn, and whether the session is working.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use longrein_api::env::is_on;
use longrein_protocol::{
    CommandLifecycle, CommandState, EngineFrame, MessageId, Priority, SessionConfig, SessionState,
    SessionStateChanged, SystemMessage, UserMessage,
};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::wire::{message, record};

pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Notify,
    /// Whether changes of state are for the host's user too.
    is_state_public: bool,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<UserMessage>,
    /// A prompt that is sent twice runs once.
    seen: HashSet<MessageId>,
    turn: Option<CancellationToken>,
    prompt_id: Option<MessageId>,
    /// Why the turn was interrupted, if not by a request to.
    interrupt_reason: Option<&'static str>,
    /// How many [`Hold`]s there are of each [`Activity`].
    holds: [usize; 3],
    is_closed: bool,
    reported: SessionState,
}

/// Something that goes on beside the turns.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Activity {
    /// The session counts as waiting for the host.
    AwaitingPerson,
    /// It counts as running, as with a background subagent.
    Working,
    /// It may count as idle, as with a background command.
    Watching,
}

/// The session does not end while this lives, so its owner must heed [`Session::stopped`].
#[must_use]
pub(crate) struct Hold(Arc<Session>, Activity);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.update(|state| state.holds[self.1 as usize] -= 1);
    }
}

impl Queue {
    pub(crate) fn new(config: &SessionConfig) -> Self {
        let is_state_public = is_on(&config.env, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS");
        Self { state: Mutex::default(), changed: Notify::new(), is_state_public }
    }

    /// Names the latest turn for hooks.
    pub(crate) fn prompt_id(&self) -> Option<MessageId> {
        self.state.lock().prompt_id.clone()
    }

    /// Stops the running turn, if there is one.
    pub(crate) fn interrupt_for(&self, reason: &'static str) {
        let mut state = self.state.lock();
        if let Some(turn) = &state.turn {
            turn.cancel();
            state.interrupt_reason.get_or_insert(reason);
        }
    }

    pub(super) fn interrupt_reason(&self) -> Option<&'static str> {
        self.state.lock().interrupt_reason
    }

    /// Whether a turn is running or waiting.
    pub(crate) fn is_busy(&self) -> bool {
        let state = self.state.lock();
        state.turn.is_some() || !state.waiting.is_empty()
    }

    pub(super) fn state(&self) -> SessionState {
        self.state.lock().reported.clone()
    }

    pub(super) fn waiting(&self) -> Vec<MessageId> {
        self.state.lock().waiting.iter().filter_map(|prompt| prompt.uuid.clone()).collect()
    }
}

impl Session {
    /// Queues a prompt. Work that ends in the background reports so, with an `origin` and no
    /// `uuid`, before it drops its [`Hold`].
    pub(crate) fn enqueue(&self, prompt: UserMessage) {
        let (id, is_urgent) = (prompt.uuid.clone(), prompt.priority == Some(Priority::Now));
        if self.stopped.is_cancelled() {
            return self.report_prompts(&id, CommandState::Cancelled);
        }
        if id.clone().is_some_and(|id| !self.queue.state.lock().seen.insert(id)) {
            return;
        }
        self.update(|state| {
            let at = state.waiting.partition_point(|other| rank(other) <= rank(&prompt));
            state.waiting.insert(at, prompt);
        });
        self.report_prompts(&id, CommandState::Queued);
        if is_urgent {
            self.queue.interrupt_for("other");
        }
    }

    pub(crate) fn hold(self: &Arc<Self>, activity: Activity) -> Hold {
        self.update(|state| state.holds[activity as usize] += 1);
        Hold(Arc::clone(self), activity)
    }

    /// Drops the prompts that have not begun, and returns their ids.
    pub(super) fn cancel_waiting(&self) -> Vec<MessageId> {
        let dropped = std::mem::take(&mut self.queue.state.lock().waiting);
        let ids: Vec<_> = dropped.into_iter().filter_map(|prompt| prompt.uuid).collect();
        self.report_prompts(&ids, CommandState::Cancelled);
        self.update(|_| ());
        ids
    }

    /// No more prompts will come from the host.
    pub(super) fn close_queue(&self) {
        self.update(|state| state.is_closed = true);
    }

    /// Waits until there is a prompt. Returns `false` if there will never be one.
    pub(super) async fn wait_for_prompt(&self) -> bool {
        loop {
            let changed = self.queue.changed.notified();
            {
                let state = self.queue.state.lock();
                if !state.waiting.is_empty() || (state.is_closed && state.holds == [0; 3]) {
                    return !state.waiting.is_empty();
                }
            }
            changed.await;
        }
    }

    /// Begins a turn. With `takes_prompts`, it gets the first prompt and those that can go with it.
    pub(super) fn begin_turn(&self, takes_prompts: bool) -> (CancellationToken, Vec<UserMessage>) {
        let cancel = self.stopped.child_token();
        let prompts = self.update(|state| {
            (state.turn, state.interrupt_reason) = (Some(cancel.clone()), None);
            state.prompt_id = Some(MessageId::random());
            let Some(first) = state.waiting.front().filter(|_| takes_prompts) else {
                return Vec::new();
            };
            let joins = |next: &&UserMessage| {
                self.can_share_turn(first)
                    && self.can_share_turn(next)
                    && (rank(first), &first.origin) == (rank(next), &next.origin)
            };
            let count = 1 + state.waiting.iter().skip(1).take_while(joins).count();
            state.waiting.drain(..count).collect()
        });
        (cancel, prompts)
    }

    /// The next prompt that may join the running turn.
    pub(super) fn take_steering(&self) -> Option<UserMessage> {
        let joins = |next: &mut UserMessage| {
            next.priority != Some(Priority::Later) && self.can_share_turn(next)
        };
        let mut state = self.queue.state.lock();
        let is_live = state.turn.as_ref().is_some_and(|turn| !turn.is_cancelled());
        state.waiting.pop_front_if(|next| is_live && joins(next))
    }

    pub(super) fn end_turn(&self) {
        self.update(|state| state.turn = None);
    }

    pub(super) fn report_prompts<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a MessageId>,
        state: CommandState,
    ) {
        for id in ids {
            let mut news =
                record!(CommandLifecycle { command_uuid: id.clone(), state: state.clone() });
            news.extra.insert("uuid", MessageId::random().as_str());
            news.extra.insert("session_id", self.id().as_str());
            self.host.send(EngineFrame::CommandLifecycle(news));
        }
    }

    fn can_share_turn(&self, prompt: &UserMessage) -> bool {
        prompt.should_query != Some(false) && self.command_in(prompt).is_none()
    }

    /// Makes a change, and tells the host if the session's state is different for it.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.queue.state.lock();
        let value = change(&mut state);
        let has = |activity: Activity| state.holds[activity as usize] > 0;
        let now = if has(Activity::AwaitingPerson) {
            SessionState::RequiresAction
        } else if state.turn.is_some() || !state.waiting.is_empty() || has(Activity::Working) {
            SessionState::Running
        } else {
            SessionState::Idle
        };
        if now != state.reported {
            state.reported = now.clone();
            let sdk_host_only = (!self.queue.is_state_public).then_some(true);
            let change = message!(self, SessionStateChanged { state: now, sdk_host_only });
            self.host.system(SystemMessage::SessionStateChanged(change));
        }
        self.queue.changed.notify_waiters();
        value
    }
}

fn rank(prompt: &UserMessage) -> u8 {
    match prompt.priority {
        Some(Priority::Now) => 0,
        Some(Priority::Later) => 2,
        _ => 1,
    }
}
