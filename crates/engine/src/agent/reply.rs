//! One request to the model, and its reply as it streams.

use std::sync::Arc;
use std::time::Instant;

use longrein_api::{Event, Fallback, Reply, Request};
use longrein_protocol::hook::MessageDisplay;
use longrein_protocol::{
    Activity, ApiMessage, ApiRetry, AssistantMessage, BlockDelta, ContentBlock, Delta, Message,
    MessageId, ModelFallback, PartialMessage, Role, Status, StopReason, StreamEvent, SystemMessage,
};
use serde_json::json;

use super::history::calls;
use super::{Agent, Ending, Failure, Turn};
use crate::pipeline::NOT_RUN;
use crate::session::{Level, add_usage};
use crate::tool::Output;
use crate::transcript::AssistantRow;
use crate::wire::{message, record, timestamp};

/// A reply that is not whole yet. Nothing of it is stored, since the attempt may still fail.
#[derive(Default)]
struct Draft {
    /// The reply as it began, with no content.
    head: Option<ApiMessage>,
    /// The blocks that the host has been sent.
    blocks: Vec<(MessageId, ContentBlock)>,
    /// The text of the block that is being written.
    text: String,
    /// What the host was sent of attempts that failed.
    superseded: Vec<MessageId>,
}

impl Agent {
    /// Asks the model, and adds its reply to the conversation.
    pub(super) async fn ask_model(&mut self, turn: &mut Turn) -> Result<Reply, Ending> {
        loop {
            match self.ask_once(turn).await {
                Err(Ending::Failed(Failure { cause: Some(error), .. }))
                    if self.conversation.leave_out_refused(&error) =>
                {
                    let warning = format!("What the API refused was left out: {}", error.message());
                    self.scope.session.inform(Level::Warning, warning);
                    turn.requests -= 1;
                }
                reply => return reply,
            }
        }
    }

    async fn ask_once(&mut self, turn: &mut Turn) -> Result<Reply, Ending> {
        let session = &self.scope.session;
        let tools: Vec<_> = self.scope.tools().iter().map(|tool| tool.definition()).collect();
        let options = self.scope.model_options.lock().clone();
        let request = Request::new(&options, &self.system, &tools, &mut self.conversation);
        if self.streams() {
            let status = message!(session, Status { status: Some(Activity::Requesting) });
            session.host.system(SystemMessage::Status(status));
        }
        turn.requests += 1;
        let (began, cancel, mut draft) = (Instant::now(), turn.cancel.clone(), Draft::default());
        let reply = cancel.run_until_cancelled(self.receive(request, turn, &mut draft)).await;
        turn.api_time += began.elapsed();
        session.ledger.lock().add_api_time(began.elapsed());

        let Some(reply) = reply else {
            self.keep_interrupted(turn, draft);
            return Err(Ending::Interrupted { during_tools: false });
        };
        let mut reply = reply?;
        let content = std::mem::take(&mut reply.message.content);
        self.keep(turn, &reply.message, draft.blocks, reply.request_id.as_deref());
        self.scope.session.ledger.lock().charge(&reply.model, &reply.message.usage);
        self.scope.meter.lock().calibrate(&reply.message.usage);
        // Models from before adaptive thinking tend to overwrite files that they have not read.
        self.scope.workspace.require_read_before_write(!reply.model.thinking.is_adaptive());
        turn.stop_reason.clone_from(&reply.message.stop_reason);
        turn.text = content.iter().rev().find_map(ContentBlock::as_text).unwrap_or_default().into();
        reply.message.content = content;
        if let Some(subagent) = &self.scope.subagent {
            subagent.report_progress(&self.scope.session, &reply.message);
        }
        Ok(reply)
    }

    async fn receive(
        &self,
        request: Request,
        turn: &mut Turn,
        draft: &mut Draft,
    ) -> Result<Reply, Ending> {
        let session = &self.scope.session;
        let mut events = session.client.stream(request);
        while let Some(event) = events.next().await {
            match event? {
                Event::Stream(event) => self.on_event(event, turn, draft),
                Event::Block(message) => {
                    let (id, mut message) = (MessageId::random(), *message);
                    draft.text.clear();
                    draft
                        .blocks
                        .extend(message.content.first().map(|block| (id.clone(), block.clone())));
                    self.let_hooks_display(&mut message).await;
                    let superseded = std::mem::take(&mut draft.superseded);
                    let supersedes = Some(superseded).filter(|ids| !ids.is_empty());
                    self.show(turn, record!(AssistantMessage { uuid: id, message, supersedes }));
                }
                Event::Discarded(attempt) => {
                    draft.restart();
                    session.ledger.lock().charge(&attempt.model, &attempt.usage);
                }
                Event::Retry(_) | Event::Fallback(_) if session.ledger.lock().is_spent() => {
                    return Err(Ending::BudgetSpent);
                }
                Event::Retry(retry) => {
                    let mut notice = ApiRetry::from(&retry);
                    (notice.uuid, notice.session_id) = (MessageId::random(), session.id());
                    session.host.system(SystemMessage::ApiRetry(notice));
                }
                Event::Fallback(fallback) => self.report_fallback(*fallback),
                Event::Done(reply) => return Ok(*reply),
            }
            session.host.caught_up().await;
        }
        Err(Ending::Broken("The reply ended before it was whole.".to_owned()))
    }

    fn on_event(&self, event: StreamEvent, turn: &Turn, draft: &mut Draft) {
        let mut prompts = None;
        match &event {
            StreamEvent::MessageStart(start) => {
                draft.head = Some(start.message.clone());
                prompts =
                    Some(turn.prompts.clone()).filter(|ids| turn.requests == 1 && !ids.is_empty());
            }
            StreamEvent::ContentBlockDelta(BlockDelta { delta: Delta::Text(delta), .. }) => {
                draft.text.push_str(&delta.text);
            }
            _ => {}
        }
        if self.streams() {
            let session = &self.scope.session;
            session.host.message(Message::StreamEvent(message!(
                session,
                PartialMessage {
                    event,
                    parent_tool_use_id: self.scope.parent_tool_use_id(),
                    api_message_id: draft.head.as_ref().map(|head| Arc::from(&*head.id)),
                    user_message_uuid: prompts.as_ref().and_then(|ids| ids.first().cloned()),
                    user_message_uuids: prompts,
                }
            )));
        }
    }

    fn streams(&self) -> bool {
        self.scope.session.config.include_partial_messages && self.scope.subagent.is_none()
    }

    async fn let_hooks_display(&self, message: &mut ApiMessage) {
        let [ContentBlock::Text(block)] = &mut message.content[..] else { return };
        let fields = || {
            json!({
                "turn_id": self.scope.session.queue.prompt_id().unwrap_or_default(),
                "message_id": message.id,
                "index": 0,
                "final": true,
                "delta": block.text,
            })
        };
        let answers = self.scope.raise::<MessageDisplay>(None, fields).await;
        if let Some(text) = answers.last("displayContent").and_then(|text| text.as_str()) {
            text.clone_into(&mut block.text);
        }
    }

    fn report_fallback(&self, Fallback { from, to, error, .. }: Fallback) {
        let session = &self.scope.session;
        session.host.system(SystemMessage::ModelFallback(Box::new(message!(
            session,
            ModelFallback {
                content: Some(format!("{from} is unavailable, so {to} takes over. {error}")),
                trigger: Some(error.kind().to_string()),
                original_model: from,
                fallback_model: Some(to),
            }
        ))));
    }

    /// Stores the blocks of a reply, a row each.
    fn keep(
        &mut self,
        turn: &mut Turn,
        head: &ApiMessage,
        blocks: Vec<(MessageId, ContentBlock)>,
        request_id: Option<&str>,
    ) {
        add_usage(&mut turn.usage, &head.usage);
        let mut row = head.clone();
        for (id, block) in blocks {
            row.content = vec![block];
            self.add_block(&id, &row, request_id);
        }
    }

    /// Stores what the model had said, so that it knows where it was stopped.
    fn keep_interrupted(&mut self, turn: &mut Turn, mut draft: Draft) {
        let Some(head) = draft.head else { return };
        if !draft.text.trim().is_empty() {
            let (uuid, mut message) = (MessageId::random(), head.clone());
            message.content = vec![ContentBlock::text(&draft.text)];
            draft.blocks.push((uuid.clone(), ContentBlock::text(draft.text)));
            self.show(turn, record!(AssistantMessage { uuid, message, aborted: Some(true) }));
        }
        // The API refuses a call of its own tools that has no result.
        draft.blocks.retain(|(_, block)| {
            !matches!(block, ContentBlock::ServerToolUse(_) | ContentBlock::McpToolUse(_))
        });
        let content: Vec<_> = draft.blocks.iter().map(|(_, block)| block.clone()).collect();
        self.keep(turn, &head, draft.blocks, None);
        self.scope.session.ledger.lock().charge(&self.scope.model(), &head.usage);
        for call in calls(&content) {
            self.add_result(Some(turn), &call.id, Output::error(NOT_RUN));
        }
    }

    /// Tells the host of a failure, in place of a reply. The model is never sent it.
    pub(super) fn report_failure(&mut self, turn: &mut Turn, failure: &Failure) {
        let (uuid, message) = synthetic(&failure.message);
        if turn.stop_reason != Some(StopReason::Refusal) {
            turn.stop_reason.clone_from(&message.stop_reason);
        }
        let row = AssistantRow { message: &message, request_id: None, is_api_error_message: true };
        self.log.append(&uuid, row);
        self.show(
            turn,
            record!(AssistantMessage {
                uuid,
                message,
                error: Some(failure.kind.clone()),
                api_error_status: failure.status()
            }),
        );
    }

    /// Tells the host why a command was not expanded, if that is what the turn's text is.
    pub(crate) fn report_refusal(&self, turn: &mut Turn) {
        if !turn.text.is_empty() {
            let (uuid, message) = synthetic(&turn.text);
            self.show(turn, record!(AssistantMessage { uuid, message }));
        }
    }

    fn show(&self, turn: &mut Turn, mut message: AssistantMessage) {
        let session = &self.scope.session;
        if turn.first_block_after.is_none() {
            turn.first_block_after = Some(turn.began.elapsed());
            message.user_message_uuid = turn.prompts.first().cloned();
            message.user_message_uuids = Some(turn.prompts.clone()).filter(|ids| !ids.is_empty());
        }
        (message.session_id, message.timestamp) = (session.id(), Some(timestamp()));
        if let Some(subagent) = &self.scope.subagent {
            let shows_text = session.config.forward_subagent_text || subagent.is_in_background();
            if message.tool_uses().next().is_none() && !shows_text {
                return;
            }
            message.parent_tool_use_id = Some(subagent.call.clone());
            message.agent_id = Some(subagent.id.clone());
            message.subagent_type = Some(subagent.kind.clone());
            message.task_description = Some(subagent.description.clone());
        }
        session.host.message(Message::Assistant(Box::new(message)));
    }
}

impl Draft {
    fn restart(&mut self) {
        self.superseded.extend(self.blocks.drain(..).map(|(id, _)| id));
        (self.head, self.text) = Default::default();
    }
}

/// A reply that comes from the engine.
pub(crate) fn synthetic(text: &str) -> (MessageId, ApiMessage) {
    let uuid = MessageId::random();
    let mut message = record!(ApiMessage {
        id: uuid.to_string(),
        model: "<synthetic>".to_owned(),
        role: Role::Assistant,
        content: vec![ContentBlock::text(text)],
        stop_reason: Some(StopReason::StopSequence),
    });
    message.extra.insert("type", "message");
    message.usage.input_tokens = Some(0);
    (uuid, message)
}
