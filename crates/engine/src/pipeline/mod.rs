//! The one path of every tool call: validate, PreToolUse, rules, approval, run, PostToolUse.

mod approval;
mod line;
mod spill;

use std::sync::Arc;
use std::time::Instant;

use longrein_permissions::{Call, Verdict};
use longrein_protocol::hook::{PostToolUse, PostToolUseFailure, PreToolUse};
use longrein_protocol::{DenialNotice, JsonObject, PermissionDenial, SystemMessage, ToolUseBlock};
use serde_json::{Value, json};

pub(crate) use self::line::Line;
use self::line::Place;
use crate::agent::Scope;
use crate::hooks::{Answers, Permission};
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Tool};
use crate::wire::{message, millis, record};

pub(crate) const NOT_RUN: &str = "The turn was interrupted, and this call was not run.";

const ALREADY_RELEASED: &str = "An earlier run started this call and stopped before recording its \
    result. It was not run again. Check whether it took effect before you repeat it.";

/// What became of a call.
pub(crate) enum Settled {
    Done {
        output: Output,
        /// Why a hook ends the turn.
        stop: Option<String>,
    },
    /// It waits for a later run, with this input.
    Deferred(JsonObject),
}

impl From<Output> for Settled {
    fn from(output: Output) -> Self {
        Self::Done { output, stop: None }
    }
}

/// Why a call does not run.
enum Halt {
    Invalid(String),
    Denied(String),
    Deferred,
}

/// A call on its way.
struct Passage<'a> {
    call: &'a CallContext,
    scope: &'a Scope,
    tool: &'a dyn Tool,
    input: JsonObject,
    /// Whether an earlier run deferred it.
    is_replay: bool,
    context: Vec<String>,
    stop: Option<String>,
}

/// Takes one call from the model's input to its result.
pub(crate) async fn settle(
    call: CallContext,
    block: &ToolUseBlock,
    is_replay: bool,
    place: Place,
) -> Settled {
    let scope: &Arc<Scope> = &call.scope;
    let Some(tool) = scope.tool(&block.name) else {
        place.wait_for_deferrals(false).await;
        return Output::error(format!("There is no tool called {}.", block.name)).into();
    };
    let mut input = block.input.clone();
    tool.normalize(&mut input, scope);
    let (context, stop) = (Vec::new(), None);
    let mut passage = Passage { call: &call, scope, tool: &*tool, input, is_replay, context, stop };
    let mut output = match call.cancel.run_until_cancelled(passage.admit(place)).await {
        Some(Ok(prepared)) => passage.run(prepared).await,
        Some(Err(Halt::Invalid(message))) => Output::error(message),
        Some(Err(Halt::Denied(message))) => passage.denied(message),
        Some(Err(Halt::Deferred)) => return Settled::Deferred(passage.input),
        // Nobody has decided, so it goes on waiting.
        None if is_replay => return Settled::Deferred(passage.input),
        None => Output::error(NOT_RUN),
    };
    output.context.append(&mut passage.context);
    Settled::Done { output, stop: passage.stop }
}

impl Passage<'_> {
    /// Validates the call, and hears its PreToolUse hooks.
    async fn screen(&mut self) -> Result<(Prepared, Answers), Halt> {
        let prepared = self.prepare().await?;
        let name = Some(self.tool.name());
        let mut answers = self.scope.raise::<PreToolUse>(name, || self.fields(json!({}))).await;
        self.heed(&mut answers);
        match (answers.objection(), &answers.permission) {
            (Some(_), _) if answers.unanswered && self.is_replay => return Err(Halt::Deferred),
            (Some(objection), _) => return Err(Halt::Denied(objection)),
            (None, Some(Permission::Defer)) if self.scope.subagent.is_some() => {
                let reason = "This call needs a decision that a subagent cannot wait for.";
                return Err(Halt::Denied(reason.to_owned()));
            }
            (None, Some(Permission::Defer)) => return Err(Halt::Deferred),
            (None, _) => {}
        }
        Ok((prepared, answers))
    }

    async fn admit(&mut self, place: Place) -> Result<Prepared, Halt> {
        let screened = self.screen().await;
        // The calls of a replay are decided one by one, in any order.
        let holds_others = matches!(screened, Err(Halt::Deferred)) && !self.is_replay;
        let is_held_up = place.wait_for_deferrals(holds_others).await;
        let (mut prepared, answers) = screened?;
        if is_held_up {
            return Err(Halt::Deferred);
        }
        let edit = answers.last("updatedInput").and_then(Value::as_object).cloned();
        let is_answered = edit.is_some() && answers.permission == Some(Permission::Allow);
        self.edit(edit, &mut prepared).await?;

        // A hook that allows a question and fills it in has answered for the user.
        let access = match &prepared.access {
            Access::Interactive if is_answered => &Access::Harmless,
            access => access,
        };
        match self.decide(access, answers.permission.as_ref()) {
            Verdict::Allow(_) => {}
            Verdict::Deny(reason) => return Err(self.refuse(reason.kind(), reason.to_string())),
            Verdict::Ask(ask) => self.seek_approval(ask, &mut prepared).await?,
        }
        Ok(prepared)
    }

    async fn prepare(&self) -> Result<Prepared, Halt> {
        self.tool.prepare(&self.input, self.call).await.map_err(|Invalid { message, access }| {
            access
                .and_then(|access| self.check_denials(&access).err())
                .unwrap_or(Halt::Invalid(message))
        })
    }

    /// Takes the input that a hook or the host wants instead.
    async fn edit(
        &mut self,
        input: Option<JsonObject>,
        prepared: &mut Prepared,
    ) -> Result<(), Halt> {
        if let Some(input) = input.filter(|input| !input.is_empty() && *input != self.input) {
            self.input = input;
            *prepared = self.prepare().await?;
        }
        Ok(())
    }

    fn check_denials(&self, access: &Access) -> Result<(), Halt> {
        match self.decide(access, Some(&Permission::Allow)) {
            Verdict::Deny(reason) => Err(self.refuse(reason.kind(), reason.to_string())),
            _ => Ok(()),
        }
    }

    fn decide(&self, access: &Access, hook: Option<&Permission>) -> Verdict {
        let changes = self.tool.mcp_server().is_some() && !self.tool.runs_in_parallel(&self.input);
        let call = self.scope.describe(self.tool.name(), access).changing(changes);
        self.scope.policy.decide(&match hook {
            Some(Permission::Allow) => call.hook_allowed(),
            Some(Permission::Ask(reason)) => call.hook_asked(reason.as_deref()),
            _ => call,
        })
    }

    /// Denies the call without asking the host, and tells the host so.
    fn refuse(&self, kind: &str, reason: String) -> Halt {
        let session = &self.scope.session;
        let text = format!("Permission to use {} was denied. {reason}", self.tool.name());
        session.host.system(SystemMessage::PermissionDenied(Box::new(message!(
            session,
            DenialNotice {
                tool_name: self.tool.name().to_owned(),
                tool_use_id: self.call.id.clone(),
                agent_id: self.scope.agent_id(),
                decision_reason_type: Some(kind.to_owned()),
                decision_reason: Some(reason),
                message: text.clone(),
            }
        ))));
        Halt::Denied(text)
    }

    fn denied(&self, message: String) -> Output {
        self.scope.session.denials.lock().push(record!(PermissionDenial {
            tool_name: self.tool.name().to_owned(),
            tool_use_id: self.call.id.clone(),
            tool_input: self.input.clone(),
        }));
        Output::error(message)
    }

    async fn run(&mut self, prepared: Prepared) -> Output {
        if self.scope.session.transcript().was_released(&self.call.id) {
            return Output::error(ALREADY_RELEASED);
        }
        if self.is_replay
            && let Err(error) = self.scope.session.transcript().release_call(&self.call.id).await
        {
            return Output::error(format!("This call was not run. {error}"));
        }
        if self.call.cancel.is_cancelled() {
            return Output::error(NOT_RUN);
        }
        let began = Instant::now();
        let mut output = prepared.run.await;
        let duration_ms = millis(began.elapsed());
        let (call, is_error) = (self.call, output.is_error);
        let reviewed = call.cancel.run_until_cancelled(self.review(&mut output, duration_ms)).await;
        // A hook may have been about to redact the output.
        if reviewed.is_none()
            && !is_error
            && self.scope.listens::<PostToolUse>(Some(self.tool.name()))
        {
            return Output::error(
                "The call ran, but the turn was interrupted before its result was reviewed.",
            );
        }
        spill::spill(&mut output.content, self.tool.result_limit(), &self.scope.workspace).await;
        output
    }

    async fn review(&mut self, output: &mut Output, duration_ms: u64) {
        let name = Some(self.tool.name());
        let mut answers = if output.is_error {
            let error = || {
                json!({
                    "error": output.content.text(),
                    "is_interrupt": false,
                    "duration_ms": duration_ms,
                })
            };
            self.scope.raise::<PostToolUseFailure>(name, || self.fields(error())).await
        } else {
            let response = || json!({ "tool_response": output.data, "duration_ms": duration_ms });
            self.scope.raise::<PostToolUse>(name, || self.fields(response())).await
        };
        let for_mcp = || self.tool.mcp_server().and(answers.last("updatedMCPToolOutput"));
        if let Some(data) = answers.last("updatedToolOutput").or_else(for_mcp) {
            (output.content, output.data) = (self.tool.render(data), data.clone());
        }
        self.context.extend(answers.objection().map(|why| format!("A hook objects: {why}")));
        self.heed(&mut answers);
    }

    fn heed(&mut self, answers: &mut Answers) {
        self.context.append(&mut answers.context);
        self.stop = self.stop.take().or(answers.stop.take());
    }

    /// `more`, with what every hook event about a call has.
    fn fields(&self, mut more: Value) -> Value {
        more["tool_name"] = self.tool.name().into();
        more["tool_input"] = self.input.clone().into();
        more["tool_use_id"] = self.call.id.as_str().into();
        more["mcp_server"] = json!(self.tool.mcp_server());
        more
    }
}

impl Scope {
    /// A call, as the permission rules see it.
    pub(crate) fn describe<'a>(&self, tool: &'a str, access: &'a Access) -> Call<'a> {
        match access {
            Access::Tool => Call::tool(tool),
            Access::Harmless => Call::tool(tool).harmless(),
            Access::NeverBypassed => Call::tool(tool).never_bypassed(),
            Access::Interactive | Access::AlwaysAsks => Call::tool(tool).interactive(),
            Access::Read(file) => {
                let call = Call::read(tool, &file.written, &file.resolved);
                if self.workspace.is_output(file) { call.harmless() } else { call }
            }
            Access::Write(file) => Call::write(tool, &file.written, &file.resolved),
            Access::Shell { command, cwd, sandboxed } => {
                Call::shell(tool, command, cwd).sandboxed(*sandboxed)
            }
            Access::Url(url) => Call::url(tool, url),
            Access::Subject { name, harmless: true } => Call::subject(tool, name).harmless(),
            Access::Subject { name, harmless: false } => Call::subject(tool, name),
        }
    }
}
