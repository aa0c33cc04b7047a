//! What an engine tells its host.

mod conversation;
mod init;
mod notice;
mod result;
mod system;
mod task;

pub use conversation::*;
pub use init::*;
pub use notice::*;
pub use result::*;
pub use system::*;
pub use task::*;

use crate::macros::{apply, union};
use crate::{BlockDelta, Delta, StreamEvent, ToolUseId};

/// One message of a session.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
#[doc(alias = "SDKMessage")]
pub enum Message {
    /// One block of the model's reply.
    Assistant(Box<AssistantMessage>),
    /// A tool's result, or other input that the engine added or replayed.
    User(Box<UserMessage>),
    /// The end of a turn.
    Result(Box<ResultMessage>),
    /// News about the session itself.
    System(SystemMessage),
    /// A piece of the model's reply, as it streams.
    StreamEvent(PartialMessage),
    /// A tool is still running.
    ToolProgress(Box<ToolProgress>),
    /// A summary of some tool calls.
    ToolUseSummary(ToolUseSummary),
    /// The progress of a sign-in.
    AuthStatus(AuthStatus),
    /// The account's standing against a rate limit changed.
    RateLimitEvent(Box<RateLimitEvent>),
    /// What the user might say next.
    PromptSuggestion(PromptSuggestion),
    /// The conversation was cleared.
    ConversationReset(ConversationReset),
    /// The goal that the session works towards changed.
    ActiveGoal(ActiveGoal),
    /// Context that the engine added to the transcript.
    Attachment(AttachmentMessage),
    /// A line of the engine's output that was not a frame. The host makes this one.
    Garbled(GarbledLine),
}

impl Message {
    /// The text that a stream event adds to the main agent's reply.
    pub fn text_delta(&self) -> Option<&str> {
        match self {
            Self::StreamEvent(PartialMessage {
                event: StreamEvent::ContentBlockDelta(BlockDelta { delta: Delta::Text(delta), .. }),
                parent_tool_use_id: None,
                ..
            }) => Some(&delta.text),
            _ => None,
        }
    }

    /// The call that started the subagent which this message comes from.
    pub fn parent_tool_use_id(&self) -> Option<&ToolUseId> {
        match self {
            Self::Assistant(message) => message.parent_tool_use_id.as_ref(),
            Self::User(message) => message.parent_tool_use_id.as_ref(),
            Self::StreamEvent(message) => message.parent_tool_use_id.as_ref(),
            Self::ToolProgress(message) => message.parent_tool_use_id.as_ref(),
            _ => None,
        }
    }
}
