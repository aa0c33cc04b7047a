//! Answering the engine's requests: each in a task of its own, with exactly one reply.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::hook::{HookEvent, PreToolUse};
use longrein_protocol::*;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::deferral::Deferrals;
use super::{Approval, CONTEXT, CallContext, Callbacks, Handler, Replay, hook, preview};
use crate::mcp::Servers;
use crate::{AnyMcpServer, Error, Matcher, Options, Outcome, Result};

/// How long a cancelled callback may go on cleaning up.
const CLEAN_UP: Duration = Duration::from_secs(5);
const REPLAY_HOOK: &str = "replay";

/// The payload of a reply, or the text of an error, which the model may see.
type Answer = Result<Value, String>;

pub(crate) enum Outgoing {
    Reply(HostFrame),
    /// What an in-process server sent unasked.
    FromServer(String, JsonObject),
}

pub(crate) struct Dispatcher {
    callbacks: Callbacks,
    servers: Servers,
    replay: Replay,
    deferrals: Deferrals,
    pub(crate) cwd: Option<PathBuf>,
    preview_format: Option<PreviewFormat>,
    open: HashMap<RequestId, Open>,
    answered: mpsc::UnboundedSender<(RequestId, Answer)>,
    answers: mpsc::UnboundedReceiver<(RequestId, Answer)>,
}

/// A request that has no reply yet. Dropping it cancels its callback.
struct Open {
    subject: Subject,
    _cancel: DropGuard,
}

#[derive(PartialEq)]
enum Subject {
    Approval,
    /// Anything else that a person answers.
    Input,
    /// A PreToolUse hook of the user's, with its event.
    ToolGate(JsonObject),
    /// A server, and the JSON-RPC id.
    Mcp(String, Value),
    Other,
}

impl Dispatcher {
    pub(crate) fn new(options: &Options, replay: Replay) -> Self {
        let (answered, answers) = mpsc::unbounded_channel();
        let mut servers = Servers::default();
        servers.set(&options.servers);
        Self {
            callbacks: options.callbacks.clone(),
            servers,
            replay,
            deferrals: Deferrals::default(),
            cwd: options.config.cwd.clone(),
            preview_format: options.config.question_preview_format.clone(),
            open: HashMap::new(),
            answered,
            answers,
        }
    }

    /// Tells the engine which callbacks there are.
    pub(crate) fn register(&self, request: &mut InitializeRequest) {
        let own = self
            .callbacks
            .hooks
            .iter()
            .enumerate()
            .map(|(id, hook)| (hook.event, hook.registration(id.to_string())));
        let replay = (!matches!(self.replay, Replay::Over)).then(|| {
            (PreToolUse::NAME, hook::registration(REPLAY_HOOK.to_owned(), &Matcher::any(), true))
        });
        for (event, registration) in own.chain(replay) {
            request
                .hooks
                .get_or_insert_default()
                .entry(event.to_owned())
                .or_default()
                .push(registration);
        }
        let kinds = &self.callbacks.dialog_kinds;
        request.supported_dialog_kinds = (!kinds.is_empty()).then(|| kinds.clone());
    }

    pub(crate) fn start(
        &mut self,
        ControlRequest { request_id: id, request, .. }: ControlRequest<EngineRequest>,
    ) {
        let mut context = CallContext::default();
        let (subject, work) = match request {
            EngineRequest::CanUseTool(request) => {
                context.tool_use_id = Some(request.tool_use_id.clone());
                (Subject::Approval, self.approve(id.clone(), request, context.cancellation.clone()))
            }
            EngineRequest::HookCallback(call) => {
                context.tool_use_id.clone_from(&call.tool_use_id);
                self.run_hook(call)
            }
            EngineRequest::McpMessage(McpMessage { server_name, message, .. }) => {
                let params = message.get("params").unwrap_or(&Value::Null);
                context.tool_use_id =
                    params["_meta"]["claudecode/toolUseId"].as_str().map(Into::into);
                if message.get("method").is_some_and(|method| method == "notifications/cancelled") {
                    let cancelled = Subject::Mcp(server_name.clone(), params["requestId"].clone());
                    self.open.retain(|_, open| open.subject != cancelled);
                }
                let is_request = message.contains_key("method");
                let subject = message
                    .get("id")
                    .filter(|_| is_request)
                    .map(|id| Subject::Mcp(server_name.clone(), id.clone()));
                let response = self.servers.handle(&server_name, message);
                (
                    subject.unwrap_or(Subject::Other),
                    response.map(|response| Ok(json!({ "mcp_response": response }))).boxed(),
                )
            }
            EngineRequest::Elicitation(request) => {
                let declined = ElicitationAction::Decline.into();
                (
                    Subject::Input,
                    call_or(
                        "on_elicitation",
                        self.callbacks.on_elicitation.as_ref(),
                        *request,
                        declined,
                    ),
                )
            }
            EngineRequest::RequestUserDialog(request) => {
                context.tool_use_id.clone_from(&request.tool_use_id);
                let handler = self
                    .callbacks
                    .on_user_dialog
                    .as_ref()
                    .filter(|_| self.callbacks.dialog_kinds.contains(&request.dialog_kind));
                (
                    Subject::Input,
                    call_or("on_user_dialog", handler, request, DialogResult::Cancelled),
                )
            }
            _ => (Subject::Other, now(Err(UNREADABLE.to_owned()))),
        };

        let (cancellation, answered) = (context.cancellation.clone(), self.answered.clone());
        self.open.insert(id.clone(), Open { subject, _cancel: cancellation.clone().drop_guard() });
        tokio::spawn(CONTEXT.scope(context, async move {
            tokio::select! {
                answer = work => drop(answered.send((id, answer))),
                () = cancellation.cancelled().then(|()| tokio::time::sleep(CLEAN_UP)) => {}
            }
        }));
    }

    fn approve(
        &self,
        id: RequestId,
        request: Box<ToolPermissionRequest>,
        cancellation: CancellationToken,
    ) -> BoxFuture<'static, Answer> {
        if let Some(decision) = self.replay.decision_for(&request.tool_use_id) {
            return now(Ok(json!(decision)));
        }
        let approval = Approval {
            id,
            request,
            cancellation,
            preview_format: self.preview_format.clone().unwrap_or_default(),
        };
        let denied = Decision::deny("The host could not get approval for this call.");
        match (&self.callbacks.on_question, approval.questions()) {
            (Some(handler), Some(questions)) => {
                call_or("on_question", Some(handler), questions, denied)
            }
            _ => call_or("can_use_tool", self.callbacks.can_use_tool.as_ref(), approval, denied),
        }
    }

    fn run_hook(
        &self,
        HookCall { callback_id, input, .. }: HookCall,
    ) -> (Subject, BoxFuture<'static, Answer>) {
        if callback_id == REPLAY_HOOK {
            let answer = serde_json::from_value(input.into())
                .map(|event| self.replay.answer(event).map(Ok).boxed());
            return (Subject::Other, answer.unwrap_or_else(|_| now(Err(UNREADABLE.to_owned()))));
        }
        let Some(hook) =
            callback_id.parse().ok().and_then(|id: usize| self.callbacks.hooks.get(id))
        else {
            return (Subject::Other, now(Err("The host has no such hook.".to_owned())));
        };
        let event = hook.event;
        let subject = if event == PreToolUse::NAME {
            Subject::ToolGate(input.clone())
        } else {
            Subject::Other
        };
        // An error blocks a gate. Its cause is the host's business, not the model's.
        let answer = hook.call(input).map(move |answer| {
            answer
                .inspect_err(|error| tracing::error!(event, %error, "a hook failed"))
                .map_err(|_| "The host's hook failed.".to_owned())
        });
        (subject, answer.boxed())
    }

    /// The next frame to send. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> Outgoing {
        loop {
            let (id, answer) = tokio::select! {
                Some(answered) = self.answers.recv() => answered,
                (server, message) = self.servers.unasked() => return Outgoing::FromServer(server, message),
            };
            let answer = match self.open.remove(&id).map(|open| open.subject) {
                Some(Subject::ToolGate(event)) => {
                    answer.map(|answer| self.deferrals.review(event, answer, &self.replay))
                }
                Some(_) => answer,
                None => continue,
            };
            return Outgoing::Reply(HostFrame::ControlResponse(ControlResponse::new(id, answer)));
        }
    }

    /// The reply that settles an open approval from outside its callback.
    pub(crate) fn answer(&mut self, id: RequestId, decision: &Decision) -> Result<HostFrame> {
        if self.open.get(&id).is_none_or(|open| open.subject != Subject::Approval) {
            return Err(Error::NoSuchApproval(id));
        }
        self.cancel(&id);
        Ok(HostFrame::ControlResponse(ControlResponse::new(id, Ok(json!(decision)))))
    }

    pub(crate) fn cancel(&mut self, id: &RequestId) {
        self.open.remove(id);
    }

    pub(crate) fn cancel_all(&mut self) {
        self.open.clear();
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.open.is_empty()
    }

    pub(crate) fn awaits_a_person(&self) -> bool {
        self.open.values().any(|open| matches!(open.subject, Subject::Approval | Subject::Input))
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
        let mut result = result.clone();
        self.deferrals.report_dropped(&mut result);
        result
    }

    pub(crate) fn outcome(&self, result: ResultMessage) -> Outcome {
        self.deferrals.outcome(result, self.cwd.clone(), self.preview_format.clone())
    }
}

const UNREADABLE: &str = "The host cannot read this request.";

/// The reply to a request so damaged that even its id may not be text.
pub(crate) fn refusal(request_id: &Value) -> HostFrame {
    let response = json!({ "subtype": "error", "request_id": request_id, "error": UNREADABLE });
    HostFrame::Unknown(json!({ "type": "control_response", "response": response }))
}

fn now(answer: Answer) -> BoxFuture<'static, Answer> {
    std::future::ready(answer).boxed()
}

/// What `handler` answers, or `fallback` if there is none or it fails.
fn call_or<A, R>(
    name: &'static str,
    handler: Option<&Handler<A, R>>,
    argument: A,
    fallback: R,
) -> BoxFuture<'static, Answer>
where
    A: Send + 'static,
    R: Serialize + Send + 'static,
{
    let Some(handler) = handler else { return now(Ok(json!(fallback))) };
    let answer = handler.call(argument).map(move |answer| {
        let answer = answer
            .inspect_err(|error| tracing::error!(callback = name, %error, "a callback failed"));
        Ok(json!(answer.unwrap_or(fallback)))
    });
    answer.boxed()
}
