//! What the session does with each frame from its engine.

use futures_util::{FutureExt, StreamExt};
use longrein_protocol::{
    AssistantError, ControlReply, EngineFrame, EngineInfo, GarbledLine, HostRequest, Message,
    RequestId, ResultMessage, SessionId, StartupFailureReason, SystemMessage,
};
use serde_json::Value;

use super::{Actor, Handshake};
use crate::callback::{Outgoing, refusal};
use crate::connection::requests::answer;
use crate::connection::turns::lost;
use crate::controls::decode;
use crate::{Error, Result};

/// How many frames are taken before commands and replies get their turn.
const BURST: usize = 512;

impl Actor {
    pub(super) fn on_frames(&mut self, mut next: Option<Result<EngineFrame>>) {
        for taken in 1.. {
            let Some(frame) = next else {
                if !self.closing {
                    self.shared.end_with(Error::connection("the engine went away"));
                }
                self.engine_gone = true;
                return;
            };
            if let Err(error) = frame.and_then(|frame| self.on_frame(frame)) {
                self.shared.end_with(error);
                return;
            }
            self.act();
            match (taken < BURST).then(|| self.transport.next().now_or_never()) {
                Some(Some(ready)) => next = ready,
                _ => return,
            }
        }
    }

    pub(super) fn on_outgoing(&mut self, outgoing: Outgoing) {
        match outgoing {
            Outgoing::Reply(frame) => self.transport.send(frame),
            Outgoing::Last(frame, error) => {
                self.transport.send(frame);
                self.shared.end_with(error);
            }
            Outgoing::FromServer(server_name, message) => {
                self.request(HostRequest::McpMessage { server_name, message }, None);
            }
        }
    }

    fn on_frame(&mut self, mut frame: EngineFrame) -> Result<()> {
        self.frames_since_damage.iter_mut().for_each(|count| *count += 1);
        self.dispatcher.sanitise(&mut frame);
        match frame {
            EngineFrame::Message(message) => return self.on_message(message),
            EngineFrame::ControlResponse(frame) => return self.on_reply(frame.response),
            EngineFrame::TranscriptMirror(entries) => return self.transcript.push(&entries),
            EngineFrame::ControlRequest(_) if self.closing => {}
            EngineFrame::ControlRequest(request) => {
                self.trace.span_for(&request.request).in_scope(|| self.dispatcher.start(*request))
            }
            EngineFrame::ControlCancelRequest(cancel) => self.dispatcher.cancel(&cancel.request_id),
            EngineFrame::CommandLifecycle(command) => {
                self.turns.on_lifecycle(&command.command_uuid, &command.state)
            }
            _ => {}
        }
        Ok(())
    }

    fn on_reply(&mut self, reply: ControlReply) -> Result<()> {
        let id = reply.request_id.clone();
        self.on_answer(&id, answer(reply))
    }

    fn on_answer(&mut self, id: &RequestId, answer: Result<Value>) -> Result<()> {
        let Some(Handshake { ready, replay_owner, .. }) =
            self.handshake.take_if(|handshake| handshake.request == *id)
        else {
            self.requests.settle(id, answer);
            return Ok(());
        };
        let info: EngineInfo = decode(answer?)?;
        self.transport.accept(&info)?;
        let applied = [
            ("settings", info.settings_applied),
            ("hooks", info.hooks_applied),
            ("MCP servers", info.mcp_servers_applied),
        ];
        if let Some((what, _)) = applied.iter().find(|(_, applied)| *applied == Some(false)) {
            return Err(Error::Refused {
                message: format!("it did not take the session's {what}"),
                code: None,
            });
        }
        if info.resumes_deferred_tool == Some(true) {
            self.turns.expect_replay(replay_owner);
        }
        self.shared.update_info(|known| *known = info);
        _ = ready.send(());
        Ok(())
    }

    fn on_message(&mut self, message: Message) -> Result<()> {
        self.trace.on_message(&message);
        match &message {
            _ if self.trace.hides(&message) => return Ok(()),
            Message::System(SystemMessage::SessionStateChanged(change)) => {
                self.turns.on_state(change.state.clone());
                if change.sdk_host_only == Some(true) {
                    return Ok(());
                }
            }
            Message::System(system) => self.on_system(system)?,
            Message::Result(result) => {
                let result = self.dispatcher.end_turn(result);
                return self.on_result(Message::Result(Box::new(result.clone())), result);
            }
            Message::Unknown(raw) if raw["type"] == "result" => {
                let result = self.dispatcher.end_turn(&ResultMessage::salvage(raw));
                return self.on_result(message, result);
            }
            Message::Unknown(raw) => self.on_unknown(raw)?,
            Message::Garbled(line) => self.on_garbled(line),
            _ => {}
        }
        let is_prompts = self.turns.on_message(&message);
        let owner = self.turns.current().filter(|_| is_prompts);
        owner.and_then(|id| self.outboxes.get(id)).unwrap_or(&self.background).push(message)
    }

    fn on_system(&mut self, message: &SystemMessage) -> Result<()> {
        match message {
            SystemMessage::Init(init) => {
                self.dispatcher.begin_turn();
                self.on_session_id(&init.session_id)?;
                if let Some(wanted) = self.wanted.take() {
                    wanted.report_missing(init);
                }
                // Claude Code drops a schema that it cannot compile, and says nothing.
                if self.expects_structured_output
                    && !init.tools.iter().any(|tool| tool == "StructuredOutput")
                {
                    return Err(Error::invalid(
                        "the engine did not accept `output_schema`; use only the keywords of JSON Schema draft 7",
                    ));
                }
            }
            SystemMessage::CommandsChanged(now) => {
                self.shared.update_info(|info| info.commands.clone_from(&now.commands))
            }
            // One retry may bring a fresh token. The engine would go on for minutes.
            SystemMessage::ApiRetry(retry)
                if retry.error == AssistantError::AuthenticationFailed && retry.attempt > 1 =>
            {
                self.turns.abort(Error::Authentication);
            }
            _ => {}
        }
        Ok(())
    }

    fn on_session_id(&mut self, id: &SessionId) -> Result<()> {
        if self.session_id.as_ref() != Some(id) {
            self.session_id = Some(id.clone());
            self.shared.set_session_id(id);
            self.transcript.observe(id)?;
        }
        Ok(())
    }

    fn on_result(&mut self, message: Message, result: ResultMessage) -> Result<()> {
        match (&result.startup_failure_reason, &self.resume) {
            (Some(StartupFailureReason::ResumeTargetNotFound), Some(id)) => {
                return Err(Error::SessionNotFound(id.clone()));
            }
            (None, _) if self.handshake.is_none() => {}
            _ => return Err(Error::Startup(Box::new(result))),
        }
        let current = self.turns.current().cloned();
        let outcome = self.dispatcher.outcome(result);
        let is_prompts = self.turns.on_result(outcome);
        let owner = current.filter(|_| is_prompts);
        owner.and_then(|id| self.outboxes.get(&id)).unwrap_or(&self.background).push(message)
    }

    /// A frame in a shape that this release does not know may still be one that is waited for.
    fn on_unknown(&mut self, raw: &Value) -> Result<()> {
        match raw["type"].as_str() {
            Some("control_request") => self.transport.send(refusal(&raw["request_id"])),
            Some("control_response") => {
                let id = raw["response"]["request_id"].as_str().unwrap_or_default().into();
                self.on_answer(&id, Err(lost("the engine's reply")))?;
            }
            Some("transcript_mirror") => return Err(lost("a part of the transcript")),
            Some("command_lifecycle") => self.note_damage(),
            Some("system") if raw["subtype"] == "session_state_changed" => self.note_damage(),
            Some("system") if raw["subtype"] == "init" => self.dispatcher.begin_turn(),
            _ => {}
        }
        Ok(())
    }

    fn on_garbled(&mut self, line: &GarbledLine) {
        tracing::warn!(reason = line.reason, "the engine wrote a line that is not a frame");
        self.note_damage();
        if line.excerpt.contains(r#""control_request""#) {
            let id = line
                .excerpt
                .split_once(r#""request_id":""#)
                .and_then(|(_, rest)| rest.split_once('"'));
            match id {
                Some((id, _)) => self.transport.send(refusal(&id.into())),
                None => self.turns.abort(lost("a request from the engine")),
            }
        } else if line.excerpt.contains(r#""transcript_mirror""#) {
            self.shared.end_with(lost("a part of the transcript"));
        }
    }

    fn note_damage(&mut self) {
        self.frames_since_damage.get_or_insert(0);
    }
}
