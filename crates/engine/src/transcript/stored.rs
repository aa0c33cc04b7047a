//! A row of a conversation, as either engine wrote it.

use std::time::SystemTime;

use longrein_protocol::{Content, MessageId, parse_json};
use longrein_sessions::{Error, SessionMessage};
use serde::Deserialize;
use serde_json::Value;

/// What a resume needs of a row.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stored {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) uuid: MessageId,
    pub(crate) message: Option<StoredMessage>,
    pub(crate) attachment: Option<StoredAttachment>,
    /// What Claude Code showed the model for the attachment.
    #[serde(default)]
    pub(crate) rendered: Value,
    #[serde(default)]
    pub(crate) is_api_error_message: bool,
    pub(crate) longrein_topic: Option<String>,
    pub(crate) tool_use_result: Option<Value>,
    #[serde(skip)]
    pub(crate) written_at: Option<SystemTime>,
}

#[derive(Deserialize)]
pub(crate) struct StoredMessage {
    #[serde(default)]
    pub(crate) content: Content,
}

#[derive(Deserialize)]
pub(crate) struct StoredAttachment {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    /// For a prompt that joined a running turn, its content.
    #[serde(default)]
    pub(crate) prompt: Value,
}

impl Stored {
    /// The `type` of the attachment that leaves a call pending.
    pub(crate) const DEFERRAL: &str = "hook_deferred_tool";

    pub(super) fn is_deferral(&self) -> bool {
        self.attachment.as_ref().is_some_and(|attachment| attachment.kind == Self::DEFERRAL)
    }

    pub(super) fn parse(message: &SessionMessage) -> Result<Self, Error> {
        let row: Self = parse_json(message.entry_json()).map_err(|error| Error::Invalid {
            what: "transcript entry",
            reason: format!("{}: {error}", message.uuid),
        })?;
        Ok(Self { written_at: message.timestamp, ..row })
    }
}
