//! A session's hooks: which the engine calls, and which the host calls in its place.
//!
//! Claude Code starts a session before it learns of the host's hooks, and ends it after it has
//! stopped listening. It also races PermissionRequest hooks against the approval callback, so a quick
//! "allow" beats a hook's denial. The host therefore raises those three events itself.

use std::collections::BTreeMap;

use futures_util::FutureExt;
use futures_util::future::{JoinAll, join_all, ready};
use longrein_protocol::hook::*;
use longrein_protocol::{Approver, Decision, HookRegistration, JsonObject, ToolPermissionRequest};
use serde::Deserialize;
use serde_json::json;

use super::ProjectCheck;
use super::hook::{Hook, registration};
use super::lifecycle::Lifecycle;
use super::open::Work;
use crate::Options;

/// The id of the host's own hook that answers for a deferred call.
pub(super) const REPLAY: &str = "replay";
/// The id of the host's own hook that repeats the [`ProjectCheck`].
pub(super) const PROJECT: &str = "project";
/// The id of the host's own hook that follows the [`Lifecycle`].
const OBSERVER: &str = "observer";

pub(super) struct Hooks {
    hooks: Vec<Hook>,
    /// Whether approvals come to the host.
    pub(super) approves: bool,
    pub(super) lifecycle: Lifecycle,
    pub(super) project: Option<ProjectCheck>,
}

impl Hooks {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            hooks: options.callbacks.hooks.clone(),
            approves: options.config.approver == Some(Approver::Host),
            lifecycle: Lifecycle::new(&options.config),
            project: ProjectCheck::of(options),
        }
    }

    /// What the engine is to call. `replays` says whether it may take up a deferred call.
    pub(super) fn registrations(
        &self,
        replays: bool,
    ) -> Option<BTreeMap<String, Vec<HookRegistration>>> {
        let mut by_event = BTreeMap::<_, Vec<_>>::new();
        let mut add = |event: &str, hook| by_event.entry(event.to_owned()).or_default().push(hook);
        for (id, hook) in self.hooks.iter().enumerate() {
            let mut registration = hook.registration(id.to_string());
            match hook.event {
                PermissionRequest::NAME if self.approves => continue,
                SessionEnd::NAME if !hook.matcher.matches("clear") => continue,
                SessionEnd::NAME => registration.matcher = Some("clear".to_owned()),
                _ => {}
            }
            add(hook.event, registration);
        }
        let has = |event| self.hooks.iter().any(|hook| hook.event == event);
        let has_lifecycle = has(SessionStart::NAME) || has(SessionEnd::NAME);
        let observed = [
            (SessionStart::NAME, has_lifecycle),
            (UserPromptSubmit::NAME, has_lifecycle),
            (
                PreToolUse::NAME,
                has_lifecycle && replays || self.approves && has(PermissionRequest::NAME),
            ),
        ];
        for (event, _) in observed.into_iter().filter(|(_, is_observed)| *is_observed) {
            add(event, registration(OBSERVER, false));
        }
        if replays {
            add(PreToolUse::NAME, registration(REPLAY, true));
        }
        if self.project.is_some() {
            add(ConfigChange::NAME, registration(PROJECT, true));
        }
        (!by_event.is_empty()).then_some(by_event)
    }

    /// Answers the engine's call of a hook, if there is one with this id.
    pub(super) fn run(&mut self, id: &str, input: JsonObject) -> Option<Work> {
        // The hooks of one event are called in no promised order, so any of them may be the first.
        let context = HookContext::deserialize(&input).unwrap_or_default();
        let event = context.hook_event_name.clone();
        if let Some(source) = self.lifecycle.observe(context) {
            let fields = self.lifecycle.event::<SessionStart>(None, json!({ "source": source }));
            self.lifecycle.start(self.raise::<SessionStart>(source, fields));
        }
        if id == OBSERVER {
            return Some(self.lifecycle.pass_on_answers(event).map(Ok).boxed());
        }
        Some(self.hooks.get(id.parse::<usize>().ok()?)?.call(input, self.lifecycle.started()))
    }

    /// What the PermissionRequest hooks decide. A denial or a failure outweighs the rest.
    pub(super) fn decide(
        &self,
        request: &ToolPermissionRequest,
    ) -> impl Future<Output = Option<Decision>> + use<> {
        let fields = json!({
            "tool_name": request.tool_name,
            "tool_input": request.input,
            "permission_suggestions": request.suggestions,
            "mcp_server": request.mcp_server,
        });
        let event = self.lifecycle.event::<PermissionRequest>(request.agent_id.as_ref(), fields);
        let answers = self.raise::<PermissionRequest>(&request.tool_name, event);
        // To a question, a bare "allow" is no answer.
        let needs_input = request.requires_user_interaction == Some(true);
        answers.map(move |answers| {
            let decisions = answers.into_iter().filter_map(|answer| match answer {
                Ok(answer) => {
                    Option::deserialize(&answer["hookSpecificOutput"]["decision"]).ok()?
                }
                Err(failure) => Some(Decision::deny(failure)),
            });
            decisions
                .filter(|decision| !(needs_input && *decision == Decision::allow()))
                .min_by_key(|decision| matches!(decision, Decision::Allow(_)))
        })
    }

    pub(super) fn end_session(&self) -> impl Future<Output = ()> + use<> {
        let ending = self.lifecycle.has_begun().then(|| {
            let event = self.lifecycle.event::<SessionEnd>(None, json!({ "reason": "other" }));
            self.raise::<SessionEnd>("other", event)
        });
        join_all(ending).map(drop)
    }

    fn raise<E: HookEvent>(&self, subject: &str, event: JsonObject) -> JoinAll<Work> {
        let hooks = self.hooks.iter().filter(|hook| hook.event == E::NAME);
        let matching = hooks.filter(|hook| hook.matcher.matches(subject));
        join_all(matching.map(|hook| hook.call(event.clone(), ready(()))))
    }
}
