//! Keeping deferred calls from running unapproved, from running twice, and from being lost.

use std::path::PathBuf;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::hook::PreToolUse;
use longrein_protocol::{
    Decision, JsonObject, PermissionMode, PreviewFormat, ResultMessage, SessionConfig,
    ToolUseBlock, ToolUseId,
};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::connection::Transcript;
use crate::outcome::deferred_calls;
use crate::{Outcome, PendingCall};

/// What becomes of a deferred call when its session is resumed.
///
/// The engine takes the call up by itself, before any turn, and would run it if the rules allow. So a
/// resumed session has one more PreToolUse hook, which answers for that call alone.
#[derive(Debug)]
pub(crate) enum Replay {
    /// The session is new, or its first turn has begun.
    Over,
    /// The call stays pending.
    Undecided,
    /// The call belongs to the session that this one was forked from.
    Forked,
    /// The decision waits until the session is known to have all that it needs.
    Decided(Box<(PendingCall, Decision, Transcript, watch::Receiver<bool>)>),
}

impl Replay {
    pub(crate) fn undecided(config: &SessionConfig) -> Self {
        match config.resumes() {
            false => Self::Over,
            true if config.fork_session => Self::Forked,
            true => Self::Undecided,
        }
    }

    pub(crate) fn decided(
        pending: PendingCall,
        decision: Decision,
        transcript: Transcript,
        is_ready: watch::Receiver<bool>,
    ) -> Self {
        Self::Decided(Box::new((pending, decision, transcript, is_ready)))
    }

    pub(super) fn decision_for(&self, call: &ToolUseId) -> Option<&Decision> {
        let Self::Decided(decided) = self else { return None };
        let (pending, decision, ..) = &**decided;
        (pending.call().id == *call).then_some(decision)
    }

    /// The answer of the extra hook. `approves` says whether approvals come to the host.
    pub(super) fn answer(&self, event: PreToolUse, approves: bool) -> BoxFuture<'static, Value> {
        let (pending, decision, transcript, mut is_ready) = match self {
            Self::Decided(decided) if self.decision_for(&event.tool_use_id).is_some() => {
                (**decided).clone()
            }
            Self::Over => return now(event.proceed().into_json()),
            Self::Forked => {
                return now(event
                    .deny("This call waits in the session that this one was forked from.")
                    .into_json());
            }
            Self::Undecided | Self::Decided(_) => return now(event.defer().into_json()),
        };
        // Only an approval can interrupt or change permissions, and the same decision will answer it.
        let needs_approval = match &decision {
            Decision::Allow(allow) => allow.updated_permissions.iter().flatten().next().is_some(),
            Decision::Deny(deny) => deny.interrupt == Some(true),
            _ => false,
        };
        let can_ask = approves && event.context.permission_mode != Some(PermissionMode::DontAsk);
        if needs_approval && !can_ask {
            tracing::warn!(
                "approvals do not come to the host, so the decision only allows or denies"
            );
        }
        let asks = needs_approval && can_ask;
        async move {
            if is_ready.wait_for(|is_ready| *is_ready).await.is_err() {
                return event.defer();
            }
            let allow = match decision {
                Decision::Allow(allow) => allow,
                Decision::Deny(_) if asks => return event.ask(""),
                Decision::Deny(deny) => return event.deny(deny.message),
                _ => return event.defer(),
            };
            if let Err(error) = transcript.release_call(pending.session_id(), &event.tool_use_id).await {
                tracing::error!(%error, "cannot record that a deferred call runs, so it stays pending");
                return event.defer();
            }
            let output = if asks { event.ask("") } else { event.allow() };
            match allow.updated_input {
                Some(input) => output.updated_input(input),
                None => output,
            }
        }
        .map(|output| output.into_json())
        .boxed()
    }
}

fn now(answer: Value) -> BoxFuture<'static, Value> {
    std::future::ready(answer).boxed()
}

/// The calls that hooks have deferred since the last result.
#[derive(Debug, Default)]
pub(super) struct Deferrals {
    calls: Vec<ToolUseBlock>,
    permission_mode: Option<PermissionMode>,
}

impl Deferrals {
    /// Notes a PreToolUse hook's answer, and returns the one to give.
    pub(super) fn review(&mut self, input: JsonObject, answer: Value, replay: &Replay) -> Value {
        if answer["hookSpecificOutput"]["permissionDecision"] != "defer" {
            return answer;
        }
        let Ok(event) = serde_json::from_value::<PreToolUse>(input.into()) else { return answer };
        if replay.decision_for(&event.tool_use_id).is_some() {
            return json!({});
        }
        // The engine would drop the call, and have the subagent finish with nothing to say.
        let in_subagent = event.context.agent_id.is_some();
        let denial = in_subagent
            .then(|| event.deny("This call needs approval, which a subagent cannot wait for."));
        if !in_subagent {
            self.permission_mode = event.context.permission_mode;
        }
        if !self.calls.iter().any(|call| call.id == event.tool_use_id) {
            self.calls.push(ToolUseBlock::new(
                event.tool_use_id,
                event.tool_name,
                event.tool_input,
            ));
        }
        denial.map_or(answer, |denial| denial.into_json())
    }

    /// Adds to a result the deferrals that the engine did not keep.
    pub(super) fn report_dropped(&mut self, result: &mut ResultMessage) {
        let is_kept =
            |call: &ToolUseBlock| deferred_calls(result).iter().any(|kept| kept.id == call.id);
        let dropped: Vec<_> = self.calls.drain(..).filter(|call| !is_kept(call)).collect();
        for call in &dropped {
            tracing::warn!(tool = call.name, id = %call.id, "the engine could not keep a deferred call; it did not run");
        }
        result.dropped_deferrals = (!dropped.is_empty()).then_some(dropped);
    }

    /// The outcome of `result`, in which a pending call knows what a resume must restore.
    pub(super) fn outcome(
        &self,
        result: ResultMessage,
        cwd: Option<PathBuf>,
        preview_format: Option<PreviewFormat>,
    ) -> Outcome {
        let mut outcome = Outcome::from(result);
        if let Outcome::Deferred(calls, _) = &mut outcome {
            for pending in calls {
                pending.cwd.clone_from(&cwd);
                pending.preview_format.clone_from(&preview_format);
                pending.permission_mode.clone_from(&self.permission_mode);
            }
        }
        outcome
    }
}
