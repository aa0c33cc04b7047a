//! The span of a turn or a subagent, and those of its requests to the model.

use std::time::Instant;

use longrein_protocol::{
    ApiMessage, AssistantMessage, Init, SessionId, StopReason, StreamEvent, TaskStarted,
};
use serde_json::json;
use tracing::Span;

use super::ending::Ending;
use super::operation::Operation;
use super::usage::Spent;

pub(super) struct Agent {
    operation: Operation,
    session: Option<SessionId>,
    /// No frame says which model a subagent asks for.
    requested_model: Option<String>,
    /// The id and the model of the latest reply that is over.
    previous: Option<(String, String)>,
    request: Option<Request>,
}

/// One request to the model, with its retries.
struct Request {
    operation: Operation,
    began: Instant,
    /// Present if the reply is streamed to the host.
    seconds_to_first_chunk: Option<f64>,
    /// The reply's id and model.
    reply: Option<(String, String)>,
    stop_reason: Option<StopReason>,
    spent: Spent,
}

impl Agent {
    pub(super) fn new(operation: Operation) -> Self {
        Self { operation, session: None, requested_model: None, previous: None, request: None }
    }

    /// A subagent asks the model as soon as it starts.
    pub(super) fn subagent(call: &Span, kind: &str, task: &TaskStarted) -> Self {
        let mut agent = Self::new(Operation::subagent(call, kind, &task.task_id));
        agent.session = Some(task.session_id.clone());
        agent.expect_request();
        agent
    }

    pub(super) fn span(&self) -> &Span {
        self.operation.span()
    }

    pub(super) fn on_init(&mut self, init: &Init) {
        self.session = Some(init.session_id.clone());
        self.requested_model = Some(init.model.clone());
    }

    pub(super) fn begin_request(&mut self) {
        self.end_request(&Ending::Interrupted);
        self.request = Some(Request::new(self.span()));
    }

    /// A request is due. One may be open already, if a result came between the calls of one reply.
    pub(super) fn expect_request(&mut self) {
        self.request.get_or_insert_with(|| Request::new(self.operation.span()));
    }

    pub(super) fn on_event(&mut self, event: &StreamEvent) {
        let Some(request) = &mut self.request else { return };
        match event {
            StreamEvent::MessageStart(start) => {
                request.seconds_to_first_chunk = Some(request.began.elapsed().as_secs_f64());
                request.note(&start.message);
            }
            StreamEvent::MessageDelta(end) if end.delta.stop_reason.is_some() => {
                request.stop_reason.clone_from(&end.delta.stop_reason);
                request.spent.update(&end.usage, true);
                self.end_request(&Ending::Completed);
            }
            _ => {}
        }
    }

    pub(super) fn on_block(&mut self, block: &AssistantMessage) {
        if let Some(error) = &block.error {
            return self.end_request(&Ending::failed(block.api_error_status, error.as_str()));
        }
        let reply = &block.message;
        let is_over = self.previous.as_ref().is_some_and(|(id, _)| *id == reply.id);
        let Some(request) = self.request.as_mut().filter(|_| !is_over) else { return };
        request.note(reply);
        // Without the stream, a tool call is the last that is heard of a reply.
        let is_streamed = request.seconds_to_first_chunk.is_some();
        if reply.stop_reason.is_some() || (!is_streamed && block.tool_uses().next().is_some()) {
            self.end_request(&Ending::Completed);
        }
    }

    pub(super) fn end(mut self, ending: &Ending) {
        self.end_request(ending);
        self.record_identity(&self.operation);
        self.operation.end(ending);
    }

    fn end_request(&mut self, ending: &Ending) {
        let Some(request) = self.request.take() else { return };
        let span = request.operation.span();
        if let Some((id, model)) = request.reply {
            span.record("gen_ai.response.id", &id).record("gen_ai.response.model", &model);
            self.previous = Some((id, model));
        }
        let answering = self.previous.as_ref().map(|(_, model)| model);
        let model = self.requested_model.as_ref().or(answering);
        span.record("otel.name", model.map(|model| format!("chat {model}")));
        // `tracing` has no lists.
        let reasons = request.stop_reason.map(|reason| json!([reason]).to_string());
        span.record("gen_ai.response.finish_reasons", reasons);
        span.record("gen_ai.response.time_to_first_chunk", request.seconds_to_first_chunk);
        request.spent.record(span);
        self.record_identity(&request.operation);
        request.operation.end(ending);
    }

    fn record_identity(&self, operation: &Operation) {
        operation.record_session(self.session.as_ref());
        operation.span().record("gen_ai.request.model", self.requested_model.as_deref());
    }
}

impl Request {
    fn new(agent: &Span) -> Self {
        Self {
            operation: Operation::model_call(agent),
            began: Instant::now(),
            seconds_to_first_chunk: None,
            reply: None,
            stop_reason: None,
            spent: Spent::default(),
        }
    }

    fn note(&mut self, reply: &ApiMessage) {
        self.reply = Some((reply.id.clone(), reply.model.clone()));
        self.stop_reason.clone_from(&reply.stop_reason);
        self.spent.update(&reply.usage, reply.stop_reason.is_some());
    }
}
