//! Which of the user's callbacks and servers answers each of the engine's requests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::hook::{HookEvent, PreToolUse};
use longrein_protocol::*;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::deferral::Deferrals;
use super::hooks::{Hooks, PROJECT, REPLAY};
use super::open::{OpenRequests, Reply, Subject, Work};
use super::project::updates_permissions;
use super::{Approval, CallContext, Callbacks, Handler, Replay, preview};
use crate::mcp::Servers;
use crate::{AnyMcpServer, Error, Options, Outcome, Result};

const UNREADABLE: &str = "The host cannot read this request.";

pub(crate) enum Outgoing {
    Reply(HostFrame),
    /// A refusal, and why the session cannot go on after it.
    Last(HostFrame, Error),
    /// What an in-process server sent unasked.
    FromServer(String, JsonObject),
}

pub(crate) struct Dispatcher {
    callbacks: Callbacks,
    hooks: Hooks,
    servers: Servers,
    replay: Replay,
    deferrals: Deferrals,
    pub(crate) cwd: Option<PathBuf>,
    preview_format: Option<PreviewFormat>,
    open: OpenRequests,
}

impl Dispatcher {
    pub(crate) fn new(options: &Options, replay: Replay) -> Self {
        let mut servers = Servers::default();
        servers.set(&options.servers);
        Self {
            callbacks: options.callbacks.clone(),
            hooks: Hooks::new(options),
            servers,
            replay,
            deferrals: Deferrals::default(),
            cwd: options.config.cwd.clone(),
            preview_format: options.config.question_preview_format.clone(),
            open: OpenRequests::default(),
        }
    }

    /// Tells the engine which callbacks there are.
    pub(crate) fn register(&self, request: &mut InitializeRequest) {
        request.hooks = self.hooks.registrations(!matches!(self.replay, Replay::Over));
        let kinds = &self.callbacks.dialog_kinds;
        request.supported_dialog_kinds = (!kinds.is_empty()).then(|| kinds.clone());
    }

    pub(crate) fn start(
        &mut self,
        ControlRequest { request_id: id, request, .. }: ControlRequest<EngineRequest>,
    ) {
        let context = CallContext { tool_use_id: call_of(&request), ..CallContext::default() };
        let (subject, work) = match request {
            EngineRequest::CanUseTool(request) => {
                (Subject::Approval, self.approve(id.clone(), request, context.cancellation.clone()))
            }
            EngineRequest::HookCallback(call) => self.run_hook(call),
            EngineRequest::McpMessage(McpMessage { server_name, message, .. }) => {
                self.serve(server_name, message)
            }
            EngineRequest::Elicitation(request) => {
                let handler = self.callbacks.on_elicitation.as_ref();
                let declined = ElicitationAction::Decline.into();
                (Subject::Input, reply(call_or("on_elicitation", handler, *request, declined)))
            }
            EngineRequest::RequestUserDialog(request) => {
                let handler = self
                    .callbacks
                    .on_user_dialog
                    .as_ref()
                    .filter(|_| self.callbacks.dialog_kinds.contains(&request.dialog_kind));
                let result = call_or("on_user_dialog", handler, request, DialogResult::Cancelled);
                (Subject::Input, reply(result))
            }
            _ => (Subject::Other, unreadable()),
        };
        self.open.start(id, subject, context, work);
    }

    fn approve(
        &self,
        id: RequestId,
        request: Box<ToolPermissionRequest>,
        cancellation: CancellationToken,
    ) -> Work {
        let by_hooks = self.hooks.decide(&request);
        if let Some(decided) = self.replay.decision_for(&request.tool_use_id).cloned() {
            let is_denial = |decision: &Decision| matches!(decision, Decision::Deny(_));
            return reply(async move { by_hooks.await.filter(is_denial).unwrap_or(decided) });
        }
        let preview_format = self.preview_format.clone().unwrap_or_default();
        let approval = Approval { id, request, cancellation, preview_format };
        let denied = Decision::deny("The host could not get approval for this call.");
        let by_callback = match (&self.callbacks.on_question, approval.questions()) {
            (Some(handler), Some(questions)) => {
                call_or("on_question", Some(handler), questions, denied)
            }
            _ => call_or("can_use_tool", self.callbacks.can_use_tool.as_ref(), approval, denied),
        };
        reply(async move {
            match by_hooks.await {
                Some(decision) => decision,
                None => by_callback.await,
            }
        })
    }

    fn run_hook(&mut self, HookCall { callback_id, input, .. }: HookCall) -> (Subject, Work) {
        if callback_id == REPLAY {
            let event = serde_json::from_value(input.into());
            let work = event.map_or_else(
                |_| unreadable(),
                |event| reply(self.replay.answer(event, self.hooks.approves)),
            );
            return (Subject::Other, work);
        }
        if callback_id == PROJECT {
            return (Subject::Reload, reply(std::future::ready(json!({}))));
        }
        let is_tool_gate =
            input.get("hook_event_name").is_some_and(|name| name == PreToolUse::NAME);
        let subject = if is_tool_gate { Subject::ToolGate(input.clone()) } else { Subject::Other };
        (subject, self.hooks.run(&callback_id, input).unwrap_or_else(unreadable))
    }

    fn serve(&mut self, server: String, message: JsonObject) -> (Subject, Work) {
        let subject = match (message.get("method"), message.get("id"), message.get("params")) {
            (Some(_), Some(id), _) => Subject::Mcp(server.clone(), id.clone()),
            (Some(method), None, Some(params)) if method == "notifications/cancelled" => {
                self.open.cancel_about(&Subject::Mcp(server.clone(), params["requestId"].clone()));
                Subject::Other
            }
            _ => Subject::Other,
        };
        let response = self.servers.handle(&server, message);
        let wrap = |response| JsonObject::from_iter([("mcp_response".to_owned(), response)]);
        (subject, response.map(move |response| Ok(wrap(response).into())).boxed())
    }

    /// The next frame to send. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> Outgoing {
        let (id, subject, mut reply) = tokio::select! {
            answered = self.open.next() => answered,
            (server, message) = self.servers.unasked() => return Outgoing::FromServer(server, message),
        };
        if (subject == Subject::Reload || reply.as_ref().is_ok_and(updates_permissions))
            && let Err(error) = self.check_project()
        {
            // Refusing is not enough: the engine would load the files with the next change.
            return Outgoing::Last(frame(id, Err("The project is not trusted.".into())), error);
        }
        if let Subject::ToolGate(event) = subject {
            reply = reply.map(|answer| self.deferrals.review(event, answer, &self.replay));
        }
        Outgoing::Reply(frame(id, reply))
    }

    /// The reply that settles an open approval from outside its callback.
    pub(crate) fn answer(&mut self, id: RequestId, decision: &Decision) -> Result<HostFrame> {
        if self.open.subject(&id) != Some(&Subject::Approval) {
            return Err(Error::NoSuchApproval(id));
        }
        let decision = json!(decision);
        if updates_permissions(&decision) {
            self.check_project()?;
        }
        self.cancel(&id);
        Ok(frame(id, Ok(decision)))
    }

    /// Repeats start-up's check, before something makes the engine read the project again.
    pub(crate) fn check_project(&self) -> Result<()> {
        self.hooks.project.iter().try_for_each(|check| check.run(self.cwd.as_deref()))
    }

    pub(crate) fn cancel(&mut self, id: &RequestId) {
        self.open.cancel(id);
    }

    pub(crate) fn cancel_all(&mut self) {
        self.open.cancel_all();
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.open.subjects().next().is_some()
    }

    pub(crate) fn awaits_a_person(&self) -> bool {
        self.open.subjects().any(|subject| matches!(subject, Subject::Approval | Subject::Input))
    }

    /// Replaces the in-process servers, and returns what the engine is to know of all of them.
    pub(crate) fn set_servers(
        &mut self,
        servers: &BTreeMap<String, AnyMcpServer>,
    ) -> BTreeMap<String, McpServer> {
        self.servers.set(servers);
        servers.iter().map(|(name, server)| (name.clone(), server.config(name))).collect()
    }

    pub(crate) fn sanitise(&self, frame: &mut EngineFrame) {
        if self.preview_format == Some(PreviewFormat::Html) {
            preview::sanitise_frame(frame);
        }
    }

    pub(crate) fn begin_turn(&mut self) {
        self.replay = Replay::Over;
    }

    /// `result`, with what only the host knows about its turn.
    pub(crate) fn end_turn(&mut self, result: &ResultMessage) -> ResultMessage {
        self.hooks.lifecycle.end_turn(result);
        let mut result = result.clone();
        self.deferrals.report_dropped(&mut result);
        result
    }

    /// Cancels what is still open, and runs the SessionEnd hooks.
    pub(crate) fn end_session(&mut self) -> impl Future<Output = ()> + use<> {
        self.cancel_all();
        self.hooks.end_session()
    }

    pub(crate) fn outcome(&self, result: ResultMessage) -> Outcome {
        self.deferrals.outcome(result, self.cwd.clone(), self.preview_format.clone())
    }
}

/// The tool call that a request is about.
pub(crate) fn call_of(request: &EngineRequest) -> Option<ToolUseId> {
    match request {
        EngineRequest::CanUseTool(request) => Some(request.tool_use_id.clone()),
        EngineRequest::HookCallback(call) => call.tool_use_id.clone(),
        EngineRequest::McpMessage(McpMessage { message, .. }) => {
            message.get("params")?["_meta"]["claudecode/toolUseId"].as_str().map(Into::into)
        }
        EngineRequest::RequestUserDialog(request) => request.tool_use_id.clone(),
        _ => None,
    }
}

/// The reply to a request so damaged that even its id may not be text.
pub(crate) fn refusal(request_id: &Value) -> HostFrame {
    let response = json!({ "subtype": "error", "request_id": request_id, "error": UNREADABLE });
    HostFrame::Unknown(json!({ "type": "control_response", "response": response }))
}

fn frame(id: RequestId, reply: Reply) -> HostFrame {
    HostFrame::ControlResponse(ControlResponse::new(id, reply))
}

fn unreadable() -> Work {
    std::future::ready(Err(UNREADABLE.to_owned())).boxed()
}

fn reply(answer: impl Future<Output: Serialize> + Send + 'static) -> Work {
    answer.map(|answer| Ok(json!(answer))).boxed()
}

/// What `handler` answers, or `fallback` if there is none or it fails.
fn call_or<A: Send + 'static, R: Send + 'static>(
    name: &'static str,
    handler: Option<&Handler<A, R>>,
    argument: A,
    fallback: R,
) -> BoxFuture<'static, R> {
    let Some(handler) = handler else { return std::future::ready(fallback).boxed() };
    let answer = handler.call(argument).map(move |answer| {
        answer
            .inspect_err(|error| tracing::error!(callback = name, %error, "a callback failed"))
            .unwrap_or(fallback)
    });
    answer.boxed()
}
