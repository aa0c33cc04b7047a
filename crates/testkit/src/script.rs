//! Which reply a request gets.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::conversation::{Turn, joined_text, text, turns};
use crate::{Fault, Reply};

/// The scripts by marker. The one that the server started with has none.
#[derive(Debug)]
pub(crate) struct Scripts(Mutex<ByMarker>);

type ByMarker = BTreeMap<Option<String>, Vec<Step>>;

#[derive(Debug)]
struct Step {
    reply: Arc<Reply>,
    attempts: usize,
}

impl Scripts {
    pub(crate) fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self(Mutex::new([(None, steps(replies))].into()))
    }

    pub(crate) fn add(&self, marker: String, replies: impl IntoIterator<Item = Reply>) {
        let steps = steps(replies);
        self.lock().insert(Some(marker), steps);
    }

    /// The reply to a request, and the fault that this attempt at it meets.
    pub(crate) fn next(&self, body: &Value) -> (Arc<Reply>, Option<Fault>) {
        let turns = turns(body);
        let (marker, position) = locate(&self.lock(), &turns);
        self.step(&marker, position, &turns)
    }

    /// The same from the first script, for a request of which only the length is known.
    pub(crate) fn after(&self, assistant_turns: usize) -> (Arc<Reply>, Option<Fault>) {
        self.step(&None, assistant_turns, &[])
    }

    fn step(
        &self,
        marker: &Option<String>,
        position: usize,
        turns: &[Turn],
    ) -> (Arc<Reply>, Option<Fault>) {
        match self.lock().get_mut(marker).and_then(|steps| steps.get_mut(position)) {
            Some(step) => {
                let fault = step.reply.fault_at(step.attempts);
                step.attempts += 1;
                (Arc::clone(&step.reply), fault)
            }
            None => (Arc::new(past_the_end(turns)), None),
        }
    }

    fn lock(&self) -> MutexGuard<'_, ByMarker> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn steps(replies: impl IntoIterator<Item = Reply>) -> Vec<Step> {
    replies.into_iter().map(|reply| Step { reply: Arc::new(reply), attempts: 0 }).collect()
}

/// The newest marker in the conversation, and the number of assistant turns since.
fn locate(scripts: &ByMarker, turns: &[Turn]) -> (Option<String>, usize) {
    let marker_in = |text: &str| {
        let markers = scripts.keys().flatten().filter(|marker| text.contains(*marker));
        markers.max_by_key(|marker| marker.len()).cloned()
    };
    let mut position = 0;
    for turn in turns.iter().rev() {
        if turn.is_assistant {
            position += 1;
            continue;
        }
        let mut texts = turn.blocks.iter().rev().filter_map(|block| text(block.value));
        if let Some(marker) = texts.find_map(marker_in) {
            return (Some(marker), position);
        }
    }
    (None, position)
}

fn past_the_end(turns: &[Turn]) -> Reply {
    match turns.last().and_then(|turn| turn.blocks_of("tool_result").next_back()) {
        Some(result) => Reply::text(format!("done: {}", joined_text(&result.value["content"]))),
        None => Reply::text("ok"),
    }
}
