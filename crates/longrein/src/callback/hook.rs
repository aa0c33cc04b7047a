//! The user's hooks, and when they run.

use std::time::Duration;

use longrein_protocol::hook::{HookEvent, HookOutput};
use longrein_protocol::{HookRegistration, JsonObject};
use serde_json::Value;

use super::Handler;
use crate::BoxError;

/// Which occurrences of an event a hook is for, and how long it may take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[doc(alias("HookMatcher", "HookCallbackMatcher"))]
pub struct Matcher {
    pattern: Option<String>,
    timeout: Duration,
}

impl Matcher {
    /// Every occurrence.
    pub fn any() -> Self {
        Self { pattern: None, timeout: Duration::from_secs(600) }
    }

    /// Those whose subject fits `pattern`: the tool for tool events, the trigger for compaction, the
    /// kind of agent for subagents, and so on.
    ///
    /// A pattern is an exact name, names joined by `|`, or a regular expression.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: Some(pattern.into()), ..Self::any() }
    }

    /// Calls of the tools that fit `pattern`, such as `Edit|Write` or `mcp__docs__.*`.
    pub fn tool(pattern: impl Into<String>) -> Self {
        Self::new(pattern)
    }

    /// Gives up on the hook after this long, instead of ten minutes.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Hook {
    pub(super) event: &'static str,
    is_gate: bool,
    matcher: Matcher,
    handler: Handler<JsonObject, Value>,
}

impl Hook {
    pub(crate) fn new<E: HookEvent, F, Fut>(matcher: Matcher, callback: F) -> Self
    where
        F: FnOnce(E) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<HookOutput<E>, BoxError>> + Send + 'static,
    {
        let handler = Handler::new(async move |input: JsonObject| {
            let event = serde_json::from_value(input.into())?;
            Ok(callback(event).await?.into_json())
        });
        Self { event: E::NAME, is_gate: E::IS_GATE, matcher, handler }
    }

    pub(super) fn registration(&self, id: String) -> HookRegistration {
        registration(id, &self.matcher, self.is_gate)
    }

    pub(super) fn call(
        &self,
        input: JsonObject,
    ) -> impl Future<Output = Result<Value, BoxError>> + use<> {
        let (call, limit) = (self.handler.call(input), self.matcher.timeout);
        async move {
            tokio::time::timeout(limit, call)
                .await
                .map_err(|_| format!("it took more than {limit:?}"))?
        }
    }
}

pub(super) fn registration(id: String, matcher: &Matcher, is_gate: bool) -> HookRegistration {
    // The host keeps the time, because the engine lets some events go ahead when its own runs out.
    // JavaScript's timers overflow after 24 days.
    let seconds = matcher.timeout.as_secs().saturating_add(10).min(24 * 24 * 60 * 60);
    let mut registration = HookRegistration::default();
    registration.hook_callback_ids = vec![id];
    registration.matcher.clone_from(&matcher.pattern);
    registration.timeout = Some(seconds);
    registration.on_failure = is_gate.then(|| "block".to_owned());
    registration
}
