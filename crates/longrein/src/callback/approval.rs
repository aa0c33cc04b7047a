//! A tool call that waits for the host's decision.

use std::ops::Deref;

use longrein_protocol::tool::ToolInput;
use longrein_protocol::{
    Decision, Destination, PermissionBehavior, PermissionRule, PermissionUpdate, PreviewFormat,
    RequestId, RulesUpdate, ToolPermissionRequest,
};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::Questions;

/// A tool call that waits for approval. It dereferences to all that the engine says about it.
#[derive(Debug, Clone)]
pub struct Approval {
    pub(super) id: RequestId,
    pub(super) request: Box<ToolPermissionRequest>,
    pub(super) cancellation: CancellationToken,
    pub(super) preview_format: PreviewFormat,
}

impl Approval {
    /// The arguments, in the type of the tool. The field `input` has them as JSON.
    #[inline]
    pub fn input(&self) -> ToolInput {
        ToolInput::parse(&self.tool_name, &self.request.input)
    }

    /// The questions, if this is a call of `AskUserQuestion`.
    pub fn questions(&self) -> Option<Questions> {
        Questions::of(
            &self.tool_name,
            &self.request.input,
            self.preview_format.clone(),
            Some(self.id.clone()),
        )
    }

    /// The id with which [`Controls::answer`](crate::Controls::answer) decides it from elsewhere.
    pub fn request_id(&self) -> &RequestId {
        &self.id
    }

    /// Cancelled once it can no longer be decided.
    #[doc(alias = "signal")]
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// Leaves the decision to [`Controls::answer`](crate::Controls::answer), and waits for that or
    /// for the end of the turn. The denial that it then returns is not sent.
    pub async fn answered_elsewhere(&self) -> Decision {
        self.cancellation.cancelled().await;
        Decision::deny("The request was withdrawn.")
    }

    /// Runs the call.
    pub fn allow(&self) -> Decision {
        Decision::allow()
    }

    /// Runs the call with these arguments instead. See [`Decision::allow_with`].
    pub fn allow_with(&self, input: impl Serialize) -> Decision {
        Decision::allow_with(input)
    }

    /// Runs the call, and keeps [`always_rules`](Self::always_rules) at `destination`, which is
    /// usually `Session` or `LocalSettings`.
    ///
    /// The engine's other suggestions, such as accepting all edits, are not taken.
    pub fn allow_always(&self, destination: Destination) -> Decision {
        let rules = self.always_rules();
        let saved = (!rules.is_empty())
            .then(|| RulesUpdate::new(PermissionBehavior::Allow, rules, destination));
        Decision::allow().and_update(saved.map(PermissionUpdate::AddRules))
    }

    /// The allow rules that the engine suggests for calls like this one. They can be broad, as
    /// `npm run *` is, so show them to whoever decides. There may be none.
    pub fn always_rules(&self) -> Vec<PermissionRule> {
        let offered = self
            .suggestions
            .iter()
            .flatten()
            .filter(|_| self.suppress_always_allow_rule != Some(true));
        let rules = offered.filter_map(|update| match update {
            PermissionUpdate::AddRules(add) if add.behavior == PermissionBehavior::Allow => {
                Some(&add.rules)
            }
            _ => None,
        });
        rules.flatten().cloned().collect()
    }

    /// Does not run the call, and tells the model why.
    pub fn deny(&self, message: impl Into<String>) -> Decision {
        Decision::deny(message)
    }

    /// Does not run the call, and ends the turn.
    pub fn deny_and_interrupt(&self, message: impl Into<String>) -> Decision {
        Decision::deny_and_interrupt(message)
    }
}

impl Deref for Approval {
    type Target = ToolPermissionRequest;

    fn deref(&self) -> &ToolPermissionRequest {
        &self.request
    }
}
