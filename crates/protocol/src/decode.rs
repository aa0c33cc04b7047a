//! From a line of stream-json to a frame.

use serde::Deserialize;

use crate::{
    BlockDelta, Delta, EngineFrame, InputJsonDelta, Message, MessageId, PartialMessage, SessionId,
    StreamEvent, TextDelta, ThinkingDelta, ToolUseId, parse_json,
};

impl EngineFrame {
    /// Decodes one line of an engine's output.
    ///
    /// Any JSON object decodes, if only to [`Message::Unknown`]. Half of a surrogate pair becomes
    /// U+FFFD.
    pub fn decode(line: &str) -> serde_json::Result<Self> {
        if let Some(delta) = decode_delta(line) {
            return Ok(Self::Message(Message::StreamEvent(delta)));
        }
        match parse_json(line)? {
            Self::Message(Message::Unknown(value)) if !value.is_object() => {
                Err(serde::de::Error::custom("a frame must be a JSON object"))
            }
            frame => Ok(frame),
        }
    }
}

/// Deltas are nearly all of a stream, and each tagged enum on the way to one would buffer it
/// again. These structs read the usual delta in one pass; any other line takes the general way.
fn decode_delta(line: &str) -> Option<PartialMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Line<'a> {
        r#type: &'a str,
        event: Event<'a>,
        session_id: SessionId,
        parent_tool_use_id: Option<ToolUseId>,
        uuid: MessageId,
        api_message_id: Option<String>,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Event<'a> {
        r#type: &'a str,
        index: u32,
        delta: Piece<'a>,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Piece<'a> {
        r#type: &'a str,
        text: Option<String>,
        thinking: Option<String>,
        partial_json: Option<String>,
    }

    let Line {
        r#type: "stream_event",
        event,
        session_id,
        parent_tool_use_id,
        uuid,
        api_message_id,
    } = serde_json::from_str(line).ok()?
    else {
        return None;
    };
    let Event { r#type: "content_block_delta", index, delta } = event else { return None };
    let delta = match (delta.r#type, delta.text, delta.thinking, delta.partial_json) {
        ("text_delta", Some(text), None, None) => {
            Delta::Text(TextDelta { text, ..Default::default() })
        }
        ("thinking_delta", None, Some(thinking), None) => {
            Delta::Thinking(ThinkingDelta { thinking, ..Default::default() })
        }
        ("input_json_delta", None, None, Some(partial_json)) => {
            Delta::InputJson(InputJsonDelta { partial_json, ..Default::default() })
        }
        _ => return None,
    };
    let event = StreamEvent::ContentBlockDelta(BlockDelta { index, delta, ..Default::default() });
    let rest = PartialMessage::default();
    Some(PartialMessage { event, parent_tool_use_id, api_message_id, uuid, session_id, ..rest })
}
