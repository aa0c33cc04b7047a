//! The rows of one agent's conversation.

use std::path::Path;
use std::sync::Arc;

use longrein_protocol::{ApiMessage, MessageId, SessionId, TaskId, UserTurn};
use longrein_sessions::Part;
use serde::Serialize;
use serde_json::Value;

use super::Transcript;
use crate::wire::timestamp;

/// One agent's part of a transcript.
///
/// Each row is the child of the one before, even a tool result, so a reader that follows parents
/// from the last row misses nothing.
pub(crate) struct Log {
    pub(crate) transcript: Arc<Transcript>,
    pub(crate) part: Part,
    /// The subagent whose part it is.
    pub(crate) agent: Option<TaskId>,
    /// The parent of the next row.
    pub(crate) leaf: Option<MessageId>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a, B> {
    parent_uuid: Option<&'a MessageId>,
    is_sidechain: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_id: Option<&'a TaskId>,
    #[serde(flatten)]
    body: B,
    uuid: &'a MessageId,
    timestamp: String,
    user_type: &'a str,
    entrypoint: &'a str,
    cwd: &'a Path,
    session_id: &'a SessionId,
    version: &'a str,
    git_branch: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "user", rename_all = "camelCase")]
pub(crate) struct UserRow<'a> {
    pub(crate) message: &'a UserTurn,
    /// Whether the engine wrote it for the model alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_meta: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_compact_summary: bool,
    /// What it keeps the model up to date on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) longrein_topic: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tool_use_result: Option<&'a Value>,
    #[serde(rename = "sourceToolAssistantUUID", skip_serializing_if = "Option::is_none")]
    pub(crate) call_row: Option<MessageId>,
}

impl<'a> UserRow<'a> {
    pub(crate) fn new(message: &'a UserTurn) -> Self {
        Self {
            message,
            is_meta: false,
            is_compact_summary: false,
            longrein_topic: None,
            tool_use_result: None,
            call_row: None,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "assistant", rename_all = "camelCase")]
pub(crate) struct AssistantRow<'a> {
    pub(crate) message: &'a ApiMessage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) request_id: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_api_error_message: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "attachment")]
pub(crate) struct AttachmentRow {
    pub(crate) attachment: Value,
}

impl Log {
    pub(crate) fn main(transcript: Arc<Transcript>) -> Self {
        Self { transcript, part: Part::MAIN, agent: None, leaf: None }
    }

    /// Queues a row. `body` is an object with the row's `type` and what goes with it.
    pub(crate) fn append(&mut self, uuid: &MessageId, body: impl Serialize) {
        let row = Row {
            parent_uuid: self.leaf.as_ref(),
            is_sidechain: self.agent.is_some(),
            agent_id: self.agent.as_ref(),
            body,
            uuid,
            timestamp: timestamp(),
            user_type: "external",
            entrypoint: "sdk-rust",
            cwd: &self.transcript.cwd,
            session_id: &self.transcript.id,
            version: env!("CARGO_PKG_VERSION"),
            git_branch: self.transcript.branch.as_deref().unwrap_or("HEAD"),
        };
        self.transcript.append(&self.part, &row);
        self.leaf = Some(uuid.clone());
    }
}
