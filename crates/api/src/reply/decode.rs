//! From an event's data to a typed event.

use longrein_protocol::{
    BlockDelta, Delta, InputJsonDelta, StreamEvent, TextDelta, ThinkingDelta, parse_json,
};
use serde::Deserialize;

use crate::Error;

/// An `error` event is an `Err`.
pub(super) fn event(data: &str) -> Result<StreamEvent, Error> {
    if let Some(delta) = usual_delta(data) {
        return Ok(StreamEvent::ContentBlockDelta(delta));
    }
    match parse_json(data) {
        Ok(StreamEvent::Unknown(event)) if event["error"].is_object() => {
            Err(Error::from_event(&event))
        }
        Ok(event) => Ok(event),
        Err(error) => Err(Error::broken(format!("an event of the reply is not JSON: {error}"))),
    }
}

/// Reads in one pass what the tagged enums would buffer twice. Anything unusual is left to them.
fn usual_delta(data: &str) -> Option<BlockDelta> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Envelope<'a> {
        r#type: &'a str,
        index: u32,
        delta: Addition<'a>,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Addition<'a> {
        r#type: &'a str,
        text: Option<String>,
        thinking: Option<String>,
        partial_json: Option<String>,
    }

    let Envelope { r#type: "content_block_delta", index, delta } =
        serde_json::from_str(data).ok()?
    else {
        return None;
    };
    let mut event = BlockDelta::default();
    event.index = index;
    event.delta = match (delta.r#type, delta.text, delta.thinking, delta.partial_json) {
        ("text_delta", Some(text), None, None) => {
            let mut delta = TextDelta::default();
            delta.text = text;
            Delta::Text(delta)
        }
        ("thinking_delta", None, Some(thinking), None) => {
            let mut delta = ThinkingDelta::default();
            delta.thinking = thinking;
            Delta::Thinking(delta)
        }
        ("input_json_delta", None, None, Some(json)) => {
            let mut delta = InputJsonDelta::default();
            delta.partial_json = json;
            Delta::InputJson(delta)
        }
        _ => return None,
    };
    Some(event)
}
