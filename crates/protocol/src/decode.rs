//! From a line of stream-json to a frame, and from the API's JSON to an event.

use std::sync::Arc;

use serde::Deserialize;

use crate::{
    BlockDelta, Delta, EngineFrame, InputJsonDelta, Message, MessageId, PartialMessage, SessionId,
    StreamEvent, TextDelta, ThinkingDelta, ThinkingDisplay, ToolUseId, parse_json,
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

impl StreamEvent {
    /// Decodes the data of one server-sent event. Half of a surrogate pair becomes U+FFFD.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub fn decode(data: &str) -> serde_json::Result<Self> {
        let delta = serde_json::from_str(data).ok().and_then(UsualDelta::into_event);
        delta.map_or_else(|| parse_json(data), Ok)
    }
}

/// Deltas are nearly all of a stream, and each tagged enum on the way to one would buffer it
/// again. This reads the usual delta in one pass; any other event takes the general way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UsualDelta<'a> {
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
    estimated_tokens: Option<u64>,
    partial_json: Option<String>,
}

impl UsualDelta<'_> {
    fn into_event(self) -> Option<StreamEvent> {
        let Self { r#type: "content_block_delta", index, delta } = self else { return None };
        let Piece { r#type, text, thinking, estimated_tokens, partial_json } = delta;
        let delta = match (r#type, text, thinking, estimated_tokens, partial_json) {
            ("text_delta", Some(text), None, None, None) => {
                Delta::Text(TextDelta { text, ..Default::default() })
            }
            ("thinking_delta", None, Some(thinking), estimated_tokens, None) => {
                Delta::Thinking(ThinkingDelta { thinking, estimated_tokens, ..Default::default() })
            }
            ("input_json_delta", None, None, None, Some(partial_json)) => {
                Delta::InputJson(InputJsonDelta { partial_json, ..Default::default() })
            }
            _ => return None,
        };
        Some(StreamEvent::ContentBlockDelta(BlockDelta { index, delta, ..Default::default() }))
    }
}

fn decode_delta(line: &str) -> Option<PartialMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Line<'a> {
        r#type: &'a str,
        event: UsualDelta<'a>,
        session_id: SessionId,
        parent_tool_use_id: Option<ToolUseId>,
        uuid: MessageId,
        api_message_id: Option<Arc<str>>,
        thinking_display: Option<ThinkingDisplay>,
    }

    let Line {
        r#type: "stream_event",
        event,
        session_id,
        parent_tool_use_id,
        uuid,
        api_message_id,
        thinking_display,
    } = serde_json::from_str(line).ok()?
    else {
        return None;
    };
    let rest = PartialMessage::default();
    Some(PartialMessage {
        event: event.into_event()?,
        parent_tool_use_id,
        api_message_id,
        thinking_display,
        uuid,
        session_id,
        ..rest
    })
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
    use serde_json::json;

    use super::*;

    /// One new field in the CLI's deltas would send them all the slow way, with no other sign.
    #[tokio::test]
    async fn the_real_clis_deltas_are_read_in_one_pass() {
        let call = Reply::tool("Glob", json!({ "pattern": "*.rs" }));
        let reply = Reply::thinking("Hm.").and(Reply::deltas(3, "\"é\"\n")).and(call);
        let api = ScriptedApi::start([reply]).await.unwrap();
        let sealed = Sealed::new(&api).unwrap();
        let prompt = r#"{"type":"user","uuid":"7d1c2a52-58d4-4f0b-9c3e-2b6f1e0a9d47","message":{"role":"user","content":"go"}}"#;
        let output = tokio::process::Command::from(sealed.command(pinned_cli().unwrap()))
            .args(["--input-format=stream-json", "--output-format=stream-json"])
            .args(["--verbose", "--include-partial-messages"])
            .stdin(File::open(sealed.write("input", format!("{prompt}\n")).unwrap()).unwrap())
            .output();
        let output = String::from_utf8(output.await.unwrap().stdout).unwrap();

        for kind in ["text_delta", "thinking_delta", "input_json_delta"] {
            let lines: Vec<_> = output.lines().filter(|line| line.contains(kind)).collect();
            assert!(!lines.is_empty(), "no {kind} in {output}");
            for line in lines {
                let quick = decode_delta(line).map(Message::StreamEvent);
                assert_eq!(quick, parse_json(line).ok(), "{line}");
            }
        }
    }
}
