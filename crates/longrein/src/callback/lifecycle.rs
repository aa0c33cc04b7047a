//! What the host must know of a session to raise hook events of its own.

use std::collections::HashMap;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, Shared};
use longrein_protocol::hook::{HookContext, HookEvent, PreToolUse, SessionStart, UserPromptSubmit};
use longrein_protocol::{JsonObject, ResultMessage, SessionConfig, TaskId};
use serde_json::{Value, json};

use super::open::Reply;

pub(super) struct Lifecycle {
    /// How the session began.
    source: &'static str,
    /// The latest of the main agent, under `None`, and of each subagent.
    contexts: HashMap<Option<TaskId>, HookContext>,
    /// The answers of the SessionStart hooks, if the host raised that event.
    start: Option<Shared<BoxFuture<'static, Vec<Reply>>>>,
    delivery: Delivery,
}

/// How far those answers have come.
#[derive(PartialEq)]
enum Delivery {
    Due,
    /// They went with a prompt, which a hook may yet block.
    Sent,
    Done,
}

impl Lifecycle {
    pub(super) fn new(config: &SessionConfig) -> Self {
        let source = match config.resumes() {
            false => "startup",
            true if config.fork_session => "fork",
            true => "resume",
        };
        Self { source, contexts: HashMap::new(), start: None, delivery: Delivery::Due }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.contexts.contains_key(&None)
    }

    /// Notes an event. If the session has begun with no SessionStart, returns the source of one.
    pub(super) fn observe(&mut self, context: HookContext) -> Option<&'static str> {
        let had_begun = self.has_begun();
        let is_start = match &*context.hook_event_name {
            SessionStart::NAME => true,
            UserPromptSubmit::NAME | PreToolUse::NAME => false,
            _ => return None,
        };
        self.contexts.insert(context.agent_id.clone(), context);
        if is_start {
            self.delivery = Delivery::Done;
        }
        (!is_start && !had_begun && self.has_begun()).then_some(self.source)
    }

    pub(super) fn start(&mut self, answers: impl Future<Output = Vec<Reply>> + Send + 'static) {
        self.start = Some(answers.boxed().shared());
    }

    /// Resolves when the SessionStart hooks have ended.
    pub(super) fn started(&self) -> impl Future<Output = Vec<Reply>> + use<> {
        OptionFuture::from(self.start.clone()).map(Option::unwrap_or_default)
    }

    /// An answer to `event` that says what the SessionStart hooks said, if that is still due.
    pub(super) fn pass_on_answers(&mut self, event: String) -> BoxFuture<'static, Value> {
        if self.delivery != Delivery::Due {
            return std::future::ready(json!({})).boxed();
        }
        self.delivery = Delivery::Sent;
        self.started().map(move |answers| merge(&answers, &event)).boxed()
    }

    pub(super) fn end_turn(&mut self, result: &ResultMessage) {
        if self.delivery == Delivery::Sent {
            self.delivery = if result.num_turns == 0 { Delivery::Due } else { Delivery::Done };
        }
    }

    /// The event `E` in `agent`, with these fields.
    pub(super) fn event<E: HookEvent>(&self, agent: Option<&TaskId>, fields: Value) -> JsonObject {
        let known = self.contexts.get(&agent.cloned()).or_else(|| self.contexts.get(&None));
        let mut context = known.cloned().unwrap_or_default();
        (context.hook_event_name, context.agent_id) = (E::NAME.to_owned(), agent.cloned());
        let parts = [json!(context), fields].into_iter().filter_map(|part| match part {
            Value::Object(part) => Some(part),
            _ => None,
        });
        parts.flatten().collect()
    }
}

fn merge(answers: &[Reply], event: &str) -> Value {
    let texts = |pointer| -> Vec<_> {
        answers.iter().flatten().filter_map(|answer| answer.pointer(pointer)?.as_str()).collect()
    };
    let mut merged = json!({ "hookSpecificOutput": { "hookEventName": event } });
    if let lines @ [_, ..] = &texts("/systemMessage")[..] {
        merged["systemMessage"] = lines.join("\n").into();
    }
    if let lines @ [_, ..] = &texts("/hookSpecificOutput/additionalContext")[..] {
        merged["hookSpecificOutput"]["additionalContext"] = lines.join("\n\n").into();
    }
    if let Some(title) = texts("/hookSpecificOutput/sessionTitle").pop() {
        merged["hookSpecificOutput"]["sessionTitle"] = title.into();
    }
    merged
}
