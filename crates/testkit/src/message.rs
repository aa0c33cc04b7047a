//! A reply in the API's two forms: one JSON message, or server-sent events.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::Reply;
use crate::conversation::items;
use crate::reply::Part;

/// A new identifier, such as `msg_…`.
pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::new_v4().simple())
}

/// Depends on the text alone, so that a server can check what another one signed.
pub(crate) fn signature(thinking: &str) -> String {
    let mut hasher = DefaultHasher::new();
    thinking.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The reply to a request that is not streamed.
pub(crate) fn whole(reply: &Reply, model: &str) -> Value {
    let content = reply.parts.iter().map(|part| match part {
        Part::Block(block) => identified(block),
        Part::Deltas { count, chunk } => json!({ "type": "text", "text": chunk.repeat(*count) }),
    });
    let mut message = opening(reply, model);
    message["content"] = content.collect();
    message["stop_reason"] = stop_reason(reply).into();
    for (name, count) in final_usage(reply).as_object().into_iter().flatten() {
        message["usage"][name] = count.clone();
    }
    message
}

/// The part of the usage that is known only at the end.
fn final_usage(reply: &Reply) -> Value {
    let mut usage = json!({ "output_tokens": reply.usage.unwrap_or_default().output_tokens });
    let is_search = |part: &&Part| matches!(part, Part::Block(block) if block["type"] == "web_search_tool_result");
    if let searches @ 1.. = reply.parts.iter().filter(is_search).count() {
        usage["server_tool_use"] = json!({ "web_search_requests": searches });
    }
    usage
}

/// A streamed reply.
pub(crate) struct Events {
    pub(crate) text: String,
    /// Where a fault breaks the stream.
    pub(crate) break_at: usize,
    /// Where `message_start` ends, and for how many seconds only pings follow it.
    pub(crate) keep_alive: (usize, u64),
}

pub(crate) fn events(reply: &Reply, model: &str) -> Events {
    let mut text = event(&json!({ "type": "message_start", "message": opening(reply, model) }));
    let keep_alive = (text.len(), reply.keep_alive.as_secs());
    if reply.ping {
        text += &event(&json!({ "type": "ping" }));
    }
    let broken = reply.parts.iter().position(|part| part.kind() == "text").unwrap_or(0);
    let mut break_at = text.len();
    for (index, part) in reply.parts.iter().enumerate() {
        let (start, deltas, times) = match part {
            Part::Block(block) => {
                let (start, deltas) = split(identified(block));
                (start, deltas, 1)
            }
            Part::Deltas { count, chunk } => {
                let (start, deltas) = split(json!({ "type": "text", "text": chunk }));
                (start, deltas, *count)
            }
        };
        let deltas: Vec<_> = deltas
            .iter()
            .map(|d| event(&json!({ "type": "content_block_delta", "index": index, "delta": d })))
            .collect();
        text += &event(
            &json!({ "type": "content_block_start", "index": index, "content_block": start }),
        );
        let mut deltas = std::iter::repeat_n(&deltas, times).flatten().map(String::as_str);
        text.extend(deltas.next());
        if index == broken {
            break_at = text.len();
        }
        text.extend(deltas);
        text += &event(&json!({ "type": "content_block_stop", "index": index }));
    }
    text += &event(&json!({
        "type": "message_delta",
        "delta": { "stop_reason": stop_reason(reply), "stop_sequence": null },
        "usage": final_usage(reply),
    }));
    text += &event(&json!({ "type": "message_stop" }));
    Events { text, break_at, keep_alive }
}

/// One server-sent event, named after the `type` of its data.
pub(crate) fn event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
}

fn opening(reply: &Reply, model: &str) -> Value {
    json!({
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {
            "input_tokens": reply.usage.unwrap_or_default().input_tokens,
            "cache_creation_input_tokens": reply.cached.map_or(0, |(_, written)| written),
            "cache_read_input_tokens": reply.cached.map_or(0, |(read, _)| read),
            "output_tokens": 1,
        },
    })
}

fn stop_reason(reply: &Reply) -> &str {
    match &reply.stop_reason {
        Some(reason) => reason,
        None if reply.parts.iter().any(|part| part.kind() == "tool_use") => "tool_use",
        None => "end_turn",
    }
}

fn identified(block: &Value) -> Value {
    let mut block = block.clone();
    if block["type"] == "tool_use" && block["id"].is_null() {
        block["id"] = new_id("toolu").into();
    }
    block
}

/// The form in which a block starts, and the deltas that complete it.
fn split(mut block: Value) -> (Value, Vec<Value>) {
    let kind = block["type"].as_str().unwrap_or_default().to_owned();
    let mut take = |field: &str, empty: Value| {
        block.get_mut(field).map(|value| std::mem::replace(value, empty)).unwrap_or_default()
    };
    let deltas = match &*kind {
        "text" => items(&take("citations", json!([])))
            .iter()
            .map(|citation| json!({ "type": "citations_delta", "citation": citation }))
            .chain([json!({ "type": "text_delta", "text": take("text", json!("")) })])
            .collect(),
        "thinking" => vec![
            json!({ "type": "thinking_delta", "thinking": take("thinking", json!("")) }),
            json!({ "type": "signature_delta", "signature": take("signature", json!("")) }),
        ],
        "tool_use" | "server_tool_use" | "mcp_tool_use" => {
            let input = take("input", json!({})).to_string();
            vec![json!({ "type": "input_json_delta", "partial_json": input })]
        }
        _ => Vec::new(),
    };
    (block, deltas)
}

impl Part {
    fn kind(&self) -> &str {
        match self {
            Self::Block(block) => block["type"].as_str().unwrap_or_default(),
            Self::Deltas { .. } => "text",
        }
    }
}
