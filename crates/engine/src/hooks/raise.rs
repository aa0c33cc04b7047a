//! Raising an event: what its hooks are sent, and what the host hears of their runs.

use std::sync::Arc;

use futures_util::future::join_all;
use longrein_protocol::hook::{ContextWindow, EffortInForce, HookContext, HookEvent};
use longrein_protocol::{HookActivity, JsonObject, MessageId, SystemMessage};
use longrein_sessions::Part;
use serde_json::{Value, json};

use super::exit::Exit;
use super::{Answers, Failure, Hook, Reply};
use crate::agent::Scope;
use crate::session::Level;
use crate::wire::{given_fields, message, record};

impl Scope {
    /// Raises the event `E`, and shows the user what the hooks had to say.
    ///
    /// Matchers are tried against `subject`. `fields` gives the event's own fields, and is called
    /// only if a hook listens.
    pub(crate) async fn raise<E: HookEvent>(
        &self,
        subject: Option<&str>,
        fields: impl FnOnce() -> Value,
    ) -> Answers {
        let mut answers = self.raise_quietly::<E>(subject, fields).await;
        answers.notices.drain(..).for_each(|notice| self.session.inform(Level::Notice, notice));
        answers
    }

    /// Whether any hook would hear of the event `E` about `subject`.
    pub(crate) fn listens<E: HookEvent>(&self, subject: Option<&str>) -> bool {
        !self.session.hooks.matching(E::NAME, subject).is_empty()
    }

    /// Like [`raise`](Self::raise), but leaves the notices to the caller.
    pub(crate) async fn raise_quietly<E: HookEvent>(
        &self,
        subject: Option<&str>,
        fields: impl FnOnce() -> Value,
    ) -> Answers {
        let hooks = self.session.hooks.matching(E::NAME, subject);
        if hooks.is_empty() {
            return Answers::default();
        }
        Box::pin(self.call_all(hooks, E::NAME, E::IS_GATE, subject, fields())).await
    }

    /// Apart from its many callers, so that it is compiled once and is no part of their futures.
    async fn call_all(
        &self,
        mut hooks: Vec<Arc<Hook>>,
        event: &str,
        is_gate: bool,
        subject: Option<&str>,
        fields: Value,
    ) -> Answers {
        let (input, mut answers) = (self.hook_input(event, fields), Answers::default());
        hooks.retain(|hook| hook.handler.applies(&input, self));
        let name = subject.map_or(event.to_owned(), |subject| format!("{event}:{subject}"));
        let outputs = join_all(hooks.iter().map(|hook| self.call_hook(hook, &name, &input))).await;
        for (hook, output) in hooks.iter().zip(outputs) {
            if let Err(failure) = output.and_then(|output| answers.add(event, &name, output)) {
                tracing::warn!(hook = name, %failure, "a hook failed");
                let unanswered = matches!(failure, Failure::Unanswered(_));
                if hook.blocks_on_failure || (unanswered && is_gate) {
                    answers.unanswered |= unanswered;
                    answers.objections.push(format!("The {name} hook failed: {failure}"));
                }
            }
        }
        answers
    }

    async fn call_hook(
        &self,
        hook: &Hook,
        name: &str,
        input: &JsonObject,
    ) -> Result<Value, Failure> {
        let session = &self.session;
        let is_reported = session.config.include_hook_events || hook.handler.is_always_reported();
        let id = is_reported.then(MessageId::random);
        let activity = |id: &MessageId| {
            Box::new(message!(
                session,
                HookActivity {
                    hook_id: id.to_string(),
                    hook_name: name.to_owned(),
                    hook_event: hook.event.clone(),
                }
            ))
        };
        if let Some(id) = &id {
            session.host.system(SystemMessage::HookStarted(activity(id)));
        }
        let late = |_| Err(Failure::Unanswered(format!("it took over {:?}", hook.timeout))).into();
        let output = tokio::time::timeout(hook.timeout, hook.handler.call(input, self));
        let Reply { output, exit } = output.await.unwrap_or_else(late);
        if let Some(id) = &id {
            let mut ended = activity(id);
            ended.exit_code = exit.as_ref().and_then(|exit| exit.code);
            let (outcome, stdout, stderr) = match (&output, exit) {
                (_, Some(Exit { timed_out: true, stdout, stderr, .. })) => {
                    ("cancelled", stdout, stderr)
                }
                (Ok(_), Some(Exit { code: Some(0), stdout, stderr, .. })) => {
                    ("success", stdout, stderr)
                }
                (_, Some(Exit { stdout, stderr, .. })) => ("error", stdout, stderr),
                (Ok(output), None) => ("success", output.to_string(), String::new()),
                (Err(failure), None) => ("error", String::new(), failure.to_string()),
            };
            ended.output = Some(format!("{stdout}{stderr}"));
            (ended.outcome, ended.stdout, ended.stderr) =
                (Some(outcome.to_owned()), Some(stdout), Some(stderr));
            session.host.system(SystemMessage::HookResponse(ended));
        }
        output
    }

    fn hook_input(&self, event: &str, fields: Value) -> JsonObject {
        let (transcript, model) = (self.session.transcript(), self.model());
        let effort = self.model_options.lock().effort.clone();
        let context = record!(HookContext {
            hook_event_name: event.to_owned(),
            session_id: transcript.id().clone(),
            transcript_path: transcript.path(&Part::MAIN),
            cwd: self.workspace.cwd(),
            prompt_id: self.session.queue.prompt_id().map(|id| id.to_string()),
            permission_mode: Some(self.policy.mode()),
            agent_id: self.subagent.as_ref().map(|subagent| subagent.id.clone()),
            agent_type: self.kind.as_ref().map(|kind| kind.name.clone()),
            effort: effort.map(|level| record!(EffortInForce { level })),
            context_window: Some(record!(ContextWindow {
                context_window_size: model.context_window
            })),
            model: Some(model.name),
        });
        let mut input = given_fields(json!(context));
        input.extend(given_fields(fields));
        input
    }
}
