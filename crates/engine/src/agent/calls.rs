//! The tool calls of one reply.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use longrein_api::BrokenCall;
use longrein_protocol::hook::PostToolBatch;
use longrein_protocol::{TerminalReason, ToolUseBlock};
use longrein_sessions::DeferredCall;
use serde_json::json;

use super::{Agent, Ending, Turn};
use crate::pipeline::{self, Line, NOT_RUN, Settled};
use crate::session::Level;
use crate::tool::{CallContext, Output, STRUCTURED_OUTPUT};
use crate::wire::record;

/// The most calls of one reply that run at once.
const PARALLEL_CALLS: usize = 128;
const SPENT: &str = "The budget is spent, so this call was not run.";

/// What the calls of a reply leave to be done once all have a result.
#[derive(Default)]
struct Aftermath {
    messages: Vec<String>,
    context: Vec<String>,
    stop: Option<String>,
    /// For PostToolBatch hooks.
    finished: Vec<serde_json::Value>,
}

impl Agent {
    /// Runs the calls in order, and neighbours that change nothing together.
    pub(super) async fn run_calls<'a>(
        &mut self,
        turn: &mut Turn,
        calls: &[&'a ToolUseBlock],
        broken: &[BrokenCall],
        is_replay: bool,
    ) -> Result<(), Ending> {
        let (scope, cancel) = (Arc::clone(&self.scope), turn.cancel.clone());
        let is_parallel = |call: &ToolUseBlock| {
            scope.tool(&call.name).is_some_and(|tool| tool.runs_in_parallel(&call.input))
        };
        let groups: Vec<_> = calls.chunk_by(|a, b| is_parallel(a) && is_parallel(b)).collect();
        let mut aftermath = Aftermath::default();
        for group in groups {
            // What has happened is stored before anything more does.
            if let Some(Err(error)) = cancel.run_until_cancelled(self.log.transcript.flush()).await
            {
                return Err(Ending::Broken(error));
            }
            // Once a call is deferred, the rest wait with it.
            let is_held_up = !is_replay && !self.deferred.is_empty();
            // An earlier call can have spent it, as a subagent does.
            let is_spent = scope.session.ledger.lock().is_spent();
            let mut line = Line::default();
            let settle = |call: &'a ToolUseBlock| {
                let context = CallContext {
                    scope: Arc::clone(&scope),
                    id: call.id.clone(),
                    cancel: cancel.clone(),
                };
                match broken.iter().find(|broken| broken.id == call.id) {
                    Some(broken) => std::future::ready(unreadable(broken).into()).boxed(),
                    None if is_held_up => {
                        std::future::ready(Settled::Deferred(call.input.clone())).boxed()
                    }
                    None if is_spent => std::future::ready(Output::error(SPENT).into()).boxed(),
                    None => pipeline::settle(context, call, is_replay, line.join()).boxed(),
                }
            };
            let work: Vec<_> = group.iter().copied().map(settle).collect();
            let mut results = stream::iter(work).buffered(PARALLEL_CALLS);
            for call in group {
                if let Some(settled) = results.next().await {
                    self.on_settled(turn, call, settled, &mut aftermath);
                }
            }
        }
        self.conclude(turn, aftermath, is_replay).await
    }

    /// Takes up the calls that an earlier run deferred.
    pub(crate) async fn replay(
        &mut self,
        turn: &mut Turn,
        pending: &[DeferredCall],
    ) -> Result<(), Ending> {
        let waiting: Vec<_> = pending.iter().map(|pending| &pending.call).collect();
        if waiting.iter().any(|call| self.scope.tool(&call.name).is_none()) {
            self.deferred = waiting.into_iter().cloned().collect();
            return Err(Ending::DeferredToolMissing);
        }
        let replayed = self.run_calls(turn, &waiting, &[], true).await;
        // These results belong to the turn that made the calls.
        turn.inputs = 0;
        replayed
    }

    /// Gives up the deferred calls, so that the conversation can go on.
    pub(super) fn abandon_deferred(&mut self, mut turn: Option<&mut Turn>, why: &str) {
        for call in std::mem::take(&mut self.deferred) {
            self.add_result(turn.as_deref_mut(), &call.id, Output::error(why));
        }
    }

    fn on_settled(
        &mut self,
        turn: &mut Turn,
        call: &ToolUseBlock,
        settled: Settled,
        aftermath: &mut Aftermath,
    ) {
        let (mut output, stop) = match settled {
            Settled::Done { output, stop } => (output, stop),
            Settled::Deferred(input) => {
                let (id, name) = (call.id.clone(), call.name.clone());
                return self.add_deferral(record!(ToolUseBlock { id, name, input }));
            }
        };
        aftermath.messages.append(&mut output.messages);
        aftermath.context.append(&mut output.context);
        aftermath.stop = aftermath.stop.take().or(stop);
        if self.scope.listens::<PostToolBatch>(None) {
            aftermath.finished.push(json!({
                "tool_name": call.name,
                "tool_input": call.input,
                "tool_use_id": call.id,
                "tool_response": output.content,
            }));
        }
        turn.answer = output.answer.take().or(turn.answer.take());
        self.scope.session.ledger.lock().add_patch(&output.data);
        turn.invalid_answers += u32::from(output.is_error && call.name == STRUCTURED_OUTPUT);
        self.add_result(Some(turn), &call.id, output);
    }

    async fn conclude(
        &mut self,
        turn: &mut Turn,
        mut aftermath: Aftermath,
        is_replay: bool,
    ) -> Result<(), Ending> {
        if self.deferred.is_empty() && aftermath.stop.is_none() {
            let fields = || json!({ "tool_calls": aftermath.finished });
            let raised = self.scope.raise::<PostToolBatch>(None, fields);
            if let Ok(mut answers) = turn.unless_interrupted(raised).await {
                aftermath.context.append(&mut answers.context);
                aftermath.stop = answers.veto();
            }
        }
        let is_interrupted = turn.cancel.is_cancelled();
        if is_interrupted && !is_replay {
            self.abandon_deferred(Some(turn), NOT_RUN);
        }
        aftermath.messages.into_iter().for_each(|text| self.add_announced(turn, text, true));
        aftermath.context.iter().for_each(|note| self.add_note(note));
        match aftermath.stop {
            _ if !self.deferred.is_empty() => Err(Ending::Deferred),
            _ if is_interrupted => Err(Ending::Interrupted { during_tools: true }),
            Some(reason) => {
                self.scope.session.inform(Level::Halt, reason);
                Err(Ending::Stopped(TerminalReason::HookStopped))
            }
            None => Ok(()),
        }
    }
}

fn unreadable(call: &BrokenCall) -> Output {
    Output::error(match call.cut_short {
        true => "This call was cut off at the output limit, and was not run. Do the work in \
                 smaller steps."
            .to_owned(),
        false => {
            format!("This call's input is not a JSON object, so it was not run: {}", call.reason)
        }
    })
}
