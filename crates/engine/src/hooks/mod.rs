//! Hooks, and who has registered for each event.

mod answers;
mod command;
mod configured;
mod exit;
mod host;
mod raise;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use longrein_protocol::JsonObject;
use longrein_protocol::hook::{self, HookEvent};
use longrein_settings::HookPattern;
use parking_lot::Mutex;
use serde_json::Value;

pub(crate) use self::answers::{Answers, Permission};
pub use self::configured::lacks_occasion;
pub(crate) use self::configured::{check, configured};
use self::exit::Exit;
pub(crate) use self::host::from_host;
use crate::agent::Scope;
use crate::subagent::{AGENT, AGENT_ALIAS};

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
