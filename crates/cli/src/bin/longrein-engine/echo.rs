//! `--replay-user-messages`, by which the official SDKs learn the ids that `rewind_files` takes.

use std::collections::HashMap;

use longrein_protocol::{CommandState, EngineFrame, Message, MessageId, SessionId, UserMessage};

/// Gives each prompt back to the host, with its id, just before the first answer to it.
#[derive(Default)]
pub(crate) struct Echo {
    queued: HashMap<MessageId, UserMessage>,
    started: Vec<UserMessage>,
}

impl Echo {
    pub(crate) fn note(&mut self, prompt: &mut UserMessage) {
        let id = prompt.uuid.get_or_insert_with(MessageId::random).clone();
        self.queued.insert(id, prompt.clone());
    }

    /// The echoes that go before `frame`.
    pub(crate) fn before(&mut self, frame: &EngineFrame) -> Vec<EngineFrame> {
        match frame {
            EngineFrame::CommandLifecycle(news) if news.state != CommandState::Queued => {
                let prompt = self.queued.remove(&news.command_uuid);
                self.started.extend(prompt.filter(|_| news.state == CommandState::Started));
                Vec::new()
            }
            EngineFrame::Message(Message::StreamEvent(event)) => self.release(&event.session_id),
            EngineFrame::Message(Message::Assistant(reply)) => self.release(&reply.session_id),
            EngineFrame::Message(Message::Result(result)) => self.release(&result.session_id),
            _ => Vec::new(),
        }
    }

    fn release(&mut self, session: &SessionId) -> Vec<EngineFrame> {
        let echo = |mut prompt: UserMessage| {
            (prompt.is_replay, prompt.session_id) = (Some(true), Some(session.clone()));
            EngineFrame::Message(Message::User(Box::new(prompt)))
        };
        self.started.drain(..).map(echo).collect()
    }
}
