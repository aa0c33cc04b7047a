//! Everything that crosses a transport.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::macros::{apply, keyword, record, union};
use crate::{EngineRequest, Extra, HostRequest, Message, MessageId, RequestId, UserMessage};

/// What an engine sends to its host.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EngineFrame {
    /// A question that the host must answer.
    ControlRequest(Box<ControlRequest<EngineRequest>>),
    /// The answer to one of the host's requests.
    ControlResponse(ControlResponse),
    /// The engine no longer wants an answer.
    ControlCancelRequest(ControlCancel),
    /// A prompt moved through the engine's queue.
    CommandLifecycle(CommandLifecycle),
    /// Entries were added to a transcript.
    TranscriptMirror(TranscriptMirror),
    /// The engine is alive.
    KeepAlive(Extra),
    /// A message for the host's user.
    #[serde(untagged)]
    Message(Message),
}

/// What a host sends to its engine.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum HostFrame {
    /// A prompt.
    User(Box<UserMessage>),
    /// A request that the engine must answer.
    ControlRequest(Box<ControlRequest<HostRequest>>),
    /// The answer to one of the engine's requests.
    ControlResponse(ControlResponse),
    /// The host no longer wants an answer.
    ControlCancelRequest(ControlCancel),
}

/// A request that gets exactly one [`ControlResponse`], unless it is cancelled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ControlRequest<R> {
    /// Pairs the request with its response.
    pub request_id: RequestId,
    /// What is asked.
    pub request: R,
    /// Fields that this release does not know.
    #[serde(flatten)]
    pub extra: Extra,
}

impl<R> ControlRequest<R> {
    /// `request`, under the id `request_id`.
    pub fn new(request_id: RequestId, request: R) -> Self {
        Self { request_id, request, extra: Extra::default() }
    }
}

/// The answer to a [`ControlRequest`].
#[apply(record)]
pub struct ControlResponse {
    /// The answer.
    pub response: ControlReply,
}

impl ControlResponse {
    /// The answer to `request_id`: its payload, or why there is none.
    pub fn new(request_id: RequestId, answer: Result<Value, String>) -> Self {
        let (subtype, response, error) = match answer {
            Ok(payload) => (ReplyKind::Success, Some(payload), None),
            Err(error) => (ReplyKind::Error, None, Some(error)),
        };
        let response = ControlReply { subtype, request_id, response, error, ..Default::default() };
        Self { response, ..Self::default() }
    }
}

/// The body of a [`ControlResponse`].
#[apply(record)]
pub struct ControlReply {
    /// Whether the request was carried out.
    pub subtype: ReplyKind,
    /// The request.
    pub request_id: RequestId,
    /// The payload, whose type depends on the request.
    pub response: Option<Value>,
    /// Why it was refused.
    pub error: Option<String>,
    /// The same, for programs, such as `unsupported_request`.
    pub error_code: Option<String>,
}

/// Whether a request was carried out.
#[apply(keyword)]
pub enum ReplyKind {
    /// It was not.
    Error = "error",
    /// It was.
    Success = "success",
}

/// The sender of a request no longer wants an answer.
#[apply(record)]
pub struct ControlCancel {
    /// The request.
    pub request_id: RequestId,
}

/// A prompt moved through the engine's queue.
#[apply(record)]
pub struct CommandLifecycle {
    /// The prompt.
    pub command_uuid: MessageId,
    /// Where it is now.
    pub state: CommandState,
}

/// Where a prompt is.
#[apply(keyword)]
pub enum CommandState {
    /// Waiting.
    Queued = "queued",
    /// In a turn.
    Started = "started",
    /// Done. Its result may still be on the way.
    Completed = "completed",
    /// Interrupted, or dropped from the queue.
    Cancelled = "cancelled",
}

/// Entries that were added to a transcript.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptMirror {
    /// The transcript's file, on the engine's machine.
    pub file_path: PathBuf,
    /// The entries.
    pub entries: Vec<Value>,
}
