//! A session's `tracing` spans, derived from the frames that either engine sends.

mod agent;
mod ending;
mod operation;
mod run;
mod usage;

use std::collections::HashMap;

use agent::Agent;
use ending::Ending;
use longrein_protocol::hook::{HookEvent, PreToolUse};
use longrein_protocol::{
    Activity, AssistantMessage, EngineRequest, Message, MessageId, SessionConfig, Status,
    SystemMessage, TaskId, ToolResultBlock, ToolUseId,
};
use operation::Operation;
pub(crate) use run::RunSpan;
use tracing::Span;
use usage::Spent;

use crate::{Error, Outcome, Result};

/// The spans that are open in one session. Dropping it closes them.
#[derive(Default)]
pub(crate) struct Trace {
    /// Whether the engine streams its replies only for the sake of the spans.
    hides_stream: bool,
    run: RunSpan,
    /// The spans that prompts were sent from, until their turns begin.
    senders: HashMap<MessageId, Span>,
    /// Absent between turns, and when no subscriber wants its span.
    turn: Option<Turn>,
    /// By the call that started each.
    subagents: HashMap<ToolUseId, (TaskId, Agent)>,
    tools: HashMap<ToolUseId, ToolCall>,
}

struct Turn {
    /// Absent if the engine began it.
    prompt: Option<MessageId>,
    agent: Agent,
    spent: Spent,
}

struct ToolCall {
    operation: Operation,
    /// The call that started the subagent which made this one.
    within: Option<ToolUseId>,
}

impl Trace {
    /// Has the engine stream its replies if there is a subscriber: nothing else says when a request
    /// begins, or how many tokens it wrote.
    pub(crate) fn new(config: &mut SessionConfig) -> Self {
        let hides_stream = !config.include_partial_messages && operation::is_wanted();
        config.include_partial_messages |= hides_stream;
        Self { hides_stream, ..Self::default() }
    }

    /// Whether `message` came only for the sake of the spans.
    pub(crate) fn hides(&self, message: &Message) -> bool {
        self.hides_stream && (matches!(message, Message::StreamEvent(_)) || is_request(message))
    }

    /// The session now belongs to a query.
    pub(crate) fn on_run(&mut self, mut run: RunSpan) {
        run.take_over(&mut self.run);
        self.run = run;
    }

    /// A prompt is queued, whose turn belongs under `sender`.
    pub(crate) fn on_queued(&mut self, prompt: &MessageId, sender: Span) {
        if !sender.is_disabled() {
            self.senders.insert(prompt.clone(), sender);
        }
    }

    /// A run's prompt cannot be sent, so it has no turn.
    pub(crate) fn on_refused(&mut self, error: &Error) {
        self.run.on_turn_ended(error.into());
    }

    /// Begins the turn of a prompt, or with `None` one of the engine's own, unless one is running.
    pub(crate) fn begin_turn(&mut self, prompt: Option<&MessageId>) {
        if self.turn.is_none() {
            let sender = prompt.and_then(|id| self.senders.remove(id));
            let operation = Operation::turn(sender.as_ref().unwrap_or(self.run.span()));
            self.turn = (!operation.span().is_disabled()).then(|| Turn {
                prompt: prompt.cloned(),
                agent: Agent::new(operation),
                spent: Spent::default(),
            });
        }
    }

    pub(crate) fn end_turn(&mut self, prompt: Option<&MessageId>, outcome: &Result<Outcome>) {
        let ending = outcome.as_ref().map_or_else(Ending::from, Ending::from);
        if let Some(id) = prompt {
            self.senders.remove(id);
        }
        if let Some(turn) = self.turn.take_if(|turn| turn.prompt.as_ref() == prompt) {
            self.close_turn(turn, &ending);
        }
        self.run.on_turn_ended(ending);
    }

    /// Closes every span, since the engine is gone.
    pub(crate) fn end(&mut self, failure: Option<Error>) {
        let ending = failure.as_ref().map_or(Ending::Interrupted, Ending::from);
        let (turn, subagents) = (self.turn.take(), std::mem::take(&mut self.subagents));
        self.close_stranded_tools(&ending);
        subagents.into_values().for_each(|(_, agent)| agent.end(&ending));
        if turn.is_some() || failure.is_some() {
            self.run.on_turn_ended(ending.clone());
        }
        turn.into_iter().for_each(|turn| self.close_turn(turn, &ending));
        *self = Self::default();
    }

    pub(crate) fn on_message(&mut self, message: &Message) {
        match message {
            Message::StreamEvent(partial) => {
                if let Some(agent) = self.agent(partial.parent_tool_use_id.as_ref()) {
                    agent.on_event(&partial.event);
                }
            }
            Message::Assistant(block) => self.on_block(block),
            Message::User(user) => user.tool_results().for_each(|result| self.on_result(result)),
            Message::Result(result) => {
                self.run.on_result(result);
                self.turn.iter_mut().for_each(|turn| turn.spent.add(result));
            }
            _ if is_request(message) => self.agent(None).into_iter().for_each(Agent::begin_request),
            Message::System(system) => self.on_system(system),
            _ => {}
        }
    }

    /// The span in which the host answers `request`: that of its tool call, or else of its agent.
    pub(crate) fn span_for(&mut self, request: &EngineRequest) -> Span {
        let call = crate::callback::call_of(request);
        let (task, tool) = match request {
            EngineRequest::CanUseTool(asked) => (asked.agent_id.clone(), Some(&*asked.tool_name)),
            EngineRequest::HookCallback(hook) => {
                let field = |name| hook.input.get(name).and_then(|value| value.as_str());
                let is_gate = field("hook_event_name") == Some(PreToolUse::NAME);
                (field("agent_id").map(TaskId::from), field("tool_name").filter(|_| is_gate))
            }
            _ => (None, None),
        };
        let within = task.and_then(|task| self.call_that_started(&task));
        // A request can overtake the block that holds its call, and a resumed call has no block.
        if let (Some(call), Some(tool)) = (&call, tool) {
            self.begin_tool(call, tool, within.as_ref());
        }
        let tool = call.and_then(|call| self.tools.get(&call));
        tool.map_or_else(|| self.span_within(within.as_ref()), |tool| tool.operation.span()).clone()
    }

    /// The span of a subagent, or with `None` of the turn. Between turns it is the run's.
    pub(crate) fn span_within(&self, call: Option<&ToolUseId>) -> &Span {
        let subagent = call.and_then(|call| self.subagents.get(call)).map(|(_, agent)| agent);
        let agent = subagent.or(self.turn.as_ref().map(|turn| &turn.agent));
        agent.map_or(self.run.span(), Agent::span)
    }

    fn on_system(&mut self, message: &SystemMessage) {
        match message {
            SystemMessage::Init(init) => {
                self.begin_turn(None);
                self.agent(None).into_iter().for_each(|agent| agent.on_init(init));
            }
            SystemMessage::ApiRetry(retry) => tracing::info!(
                parent: self.span_within(None),
                attempt = retry.attempt,
                status = retry.error_status,
                cause = retry.error.as_str(),
                "a request to the model is tried again"
            ),
            SystemMessage::TaskStarted(task) => {
                let (Some(call), Some(kind)) = (&task.tool_use_id, &task.subagent_type) else {
                    return;
                };
                let Some(tool) = self.tools.get(call) else { return };
                let agent = Agent::subagent(tool.operation.span(), kind, task);
                self.subagents.insert(call.clone(), (task.task_id.clone(), agent));
            }
            SystemMessage::TaskNotification(task) => {
                let call = self.call_that_started(&task.task_id);
                if let Some((_, agent)) = call.and_then(|call| self.subagents.remove(&call)) {
                    let ending = Ending::from(&task.status);
                    self.close_stranded_tools(&ending);
                    agent.end(&ending);
                }
            }
            _ => {}
        }
    }

    fn on_block(&mut self, block: &AssistantMessage) {
        let within = block.parent_tool_use_id.as_ref();
        self.agent(within).into_iter().for_each(|agent| agent.on_block(block));
        block.tool_uses().for_each(|call| self.begin_tool(&call.id, &call.name, within));
    }

    fn begin_tool(&mut self, id: &ToolUseId, name: &str, within: Option<&ToolUseId>) {
        let parent = self.span_within(within);
        if !parent.is_disabled() && !self.tools.contains_key(id) {
            let operation = Operation::tool(parent, name, id);
            self.tools.insert(id.clone(), ToolCall { operation, within: within.cloned() });
        }
    }

    fn on_result(&mut self, result: &ToolResultBlock) {
        let Some(ToolCall { operation, within }) = self.tools.remove(&result.tool_use_id) else {
            return;
        };
        operation.end(&Ending::from(result));
        // No frame announces a subagent's request. It follows the last of its results.
        if within.is_some() && self.tools.values().all(|tool| tool.within != within) {
            self.agent(within.as_ref()).into_iter().for_each(Agent::expect_request);
        }
    }

    fn close_turn(&mut self, turn: Turn, ending: &Ending) {
        self.close_stranded_tools(ending);
        turn.spent.record(turn.agent.span());
        turn.agent.end(ending);
    }

    /// Closes the calls whose agent has ended, in `ending`, before they had a result.
    fn close_stranded_tools(&mut self, ending: &Ending) {
        let stranded = self.tools.extract_if(|_, tool| match &tool.within {
            Some(call) => !self.subagents.contains_key(call),
            None => self.turn.is_none(),
        });
        stranded.for_each(|(_, tool)| tool.operation.end(ending.of_unfinished_call()));
    }

    /// The subagent that `call` started, or with `None` the main agent.
    fn agent(&mut self, call: Option<&ToolUseId>) -> Option<&mut Agent> {
        match call {
            Some(call) => self.subagents.get_mut(call).map(|(_, agent)| agent),
            None => self.turn.as_mut().map(|turn| &mut turn.agent),
        }
    }

    fn call_that_started(&self, task: &TaskId) -> Option<ToolUseId> {
        self.subagents.iter().find(|(_, (id, _))| id == task).map(|(call, _)| call.clone())
    }
}

/// Whether `message` says that the main agent is asking the model.
fn is_request(message: &Message) -> bool {
    matches!(
        message,
        Message::System(SystemMessage::Status(Status { status: Some(Activity::Requesting), .. }))
    )
}
