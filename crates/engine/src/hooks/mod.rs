//! Hooks: who has registered for an event, and raising it.

mod answers;
mod command;
mod configured;
mod host;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use longrein_protocol::hook::{self, ContextWindow, EffortInForce, HookContext, HookEvent};
use longrein_protocol::{HookActivity, JsonObject, MessageId, SystemMessage};
use longrein_sessions::Part;
use longrein_settings::HookPattern;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub(crate) use self::answers::{Answers, Permission};
use self::command::Exit;
pub use self::configured::lacks_occasion;
pub(crate) use self::configured::{check, configured};
pub(crate) use self::host::from_host;
use crate::agent::Scope;
use crate::session::Level;
use crate::subagent::{AGENT, AGENT_ALIAS};
use crate::wire::{given_fields, message, record};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// The events that this engine raises. A hook for any other is refused.
pub(crate) const EVENTS: &[&str] = &[
    hook::ConfigChange::NAME,
    hook::CwdChanged::NAME,
    hook::Elicitation::NAME,
    hook::ElicitationResult::NAME,
    hook::InstructionsLoaded::NAME,
    hook::Interrupt::NAME,
    hook::MessageDisplay::NAME,
    hook::Notification::NAME,
    hook::PermissionRequest::NAME,
    hook::PostCompact::NAME,
    hook::PostModelSwitch::NAME,
    hook::PostToolBatch::NAME,
    hook::PostToolUse::NAME,
    hook::PostToolUseFailure::NAME,
    hook::PreCompact::NAME,
    hook::PreModelSwitch::NAME,
    hook::PreSkillShellCommand::NAME,
    hook::PreToolUse::NAME,
    hook::SessionEnd::NAME,
    hook::SessionStart::NAME,
    hook::Stop::NAME,
    hook::StopFailure::NAME,
    hook::UserPromptExpansion::NAME,
    hook::SubagentStart::NAME,
    hook::SubagentStop::NAME,
    hook::TaskCompleted::NAME,
    hook::TaskCreated::NAME,
    hook::UserPromptSubmit::NAME,
];

/// Whether this engine ever raises the hook event of this name.
pub fn raises(event: &str) -> bool {
    EVENTS.contains(&event)
}

/// Whatever answers a hook event: one of the host's callbacks, say, or a command.
pub(crate) trait Handler: Send + Sync {
    /// Whether it is for this occurrence, which its matcher has accepted.
    fn applies(&self, _input: &JsonObject, _scope: &Scope) -> bool {
        true
    }

    /// Whether the host hears of its runs even without `include_hook_events`.
    fn is_always_reported(&self) -> bool {
        false
    }

    /// The future is dropped at a timeout or an interrupt.
    fn call<'a>(&'a self, input: &'a JsonObject, scope: &'a Scope) -> BoxFuture<'a, Reply>;
}

pub(crate) struct Reply {
    /// The JSON output of a hook.
    output: Result<Value, Failure>,
    /// How it ended, if it is a command.
    exit: Option<Exit>,
}

impl From<Result<Value, Failure>> for Reply {
    fn from(output: Result<Value, Failure>) -> Self {
        Self { output, exit: None }
    }
}

/// Why a hook has no output.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// It blocks only if the hook was registered to.
    #[error("{0}")]
    Error(String),
    /// It blocks whatever the event guards.
    #[error("{0}")]
    Unanswered(String),
}

pub(crate) struct Hook {
    pub(crate) event: String,
    pub(crate) matcher: HookPattern,
    pub(crate) timeout: Duration,
    pub(crate) blocks_on_failure: bool,
    pub(crate) handler: Box<dyn Handler>,
}

/// A session's hooks, each with the name of its source.
#[derive(Default)]
pub(crate) struct Hooks(Mutex<Vec<(&'static str, Arc<Hook>)>>);

impl Hooks {
    /// Replaces the hooks that came from `source`.
    pub(crate) fn set(&self, source: &'static str, hooks: Vec<Hook>) {
        let mut all = self.0.lock();
        all.retain(|(from, _)| *from != source);
        all.extend(hooks.into_iter().map(|hook| (source, Arc::new(hook))));
    }

    fn matching(&self, event: &str, subject: Option<&str>) -> Vec<Arc<Hook>> {
        let fits = |hook: &&Arc<Hook>| {
            let matches = |subject| {
                hook.matcher.matches(subject)
                    || subject == AGENT && hook.matcher.matches(AGENT_ALIAS)
            };
            hook.event == event && subject.is_none_or(matches)
        };
        self.0.lock().iter().map(|(_, hook)| hook).filter(fits).cloned().collect()
    }
}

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
