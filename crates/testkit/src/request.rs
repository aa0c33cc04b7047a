//! What an engine sent.

use std::sync::Arc;
use std::time::Instant;

use hyper::HeaderMap;
use serde_json::{Value, json};

use crate::conversation::{items, joined_text, turns};
use crate::outline::Outline;
use crate::rules;

/// A recorded request for a message. Cloning it is cheap.
#[derive(Debug, Clone)]
pub struct Request(Arc<Received>);

#[derive(Debug)]
struct Received {
    at: Instant,
    headers: HeaderMap,
    body: Value,
    rejection: Option<String>,
}

/// What the model was told about one tool call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolResult {
    /// The call that it answers.
    pub tool_use_id: String,
    /// Its text blocks, joined by newlines. Other blocks are in [`Request::body`].
    pub text: String,
    /// Whether the call failed or was denied.
    pub is_error: bool,
}

impl Request {
    pub(crate) fn receive(headers: HeaderMap, body: &[u8]) -> Self {
        let at = Instant::now();
        let (rejection, body) = match serde_json::from_slice(body) {
            Ok(body) => (rules::check(&body).err(), body),
            Err(error) => {
                (Some(format!("The request body is not valid JSON: {error}")), Value::Null)
            }
        };
        Self(Arc::new(Received { at, headers, body, rejection }))
    }

    pub(crate) fn skimmed(headers: HeaderMap, outline: &Outline) -> Self {
        let body = json!({ "model": outline.model, "stream": outline.stream });
        Self(Arc::new(Received { at: Instant::now(), headers, body, rejection: None }))
    }

    pub(crate) fn rejection(&self) -> Option<&str> {
        self.0.rejection.as_deref()
    }

    /// The whole body, or null if it was not JSON.
    pub fn body(&self) -> &Value {
        &self.0.body
    }

    /// The first header called `name`, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.0.headers.get(name)?.as_bytes()).ok()
    }

    /// The model that was asked for.
    pub fn model(&self) -> &str {
        self.body()["model"].as_str().unwrap_or_default()
    }

    /// The system prompt, with its blocks joined by newlines.
    ///
    /// Messages with the `system` role are not part of it: [`mentions`](Self::mentions) sees those.
    pub fn system(&self) -> String {
        joined_text(&self.body()["system"])
    }

    /// The names of the tools that the model was offered, in order.
    pub fn tool_names(&self) -> Vec<&str> {
        items(&self.body()["tools"]).iter().filter_map(|tool| tool["name"].as_str()).collect()
    }

    /// Whether any string inside `messages` contains `text`.
    pub fn mentions(&self, text: impl AsRef<str>) -> bool {
        contains(&self.body()["messages"], text.as_ref())
    }

    /// Every tool result in the conversation, oldest first.
    pub fn tool_results(&self) -> Vec<ToolResult> {
        turns(self.body())
            .iter()
            .flat_map(|turn| turn.blocks_of("tool_result"))
            .map(|block| ToolResult {
                tool_use_id: block.field("tool_use_id").to_owned(),
                text: joined_text(&block.value["content"]),
                is_error: block.value["is_error"] == true,
            })
            .collect()
    }

    /// When the last byte of the request arrived.
    pub fn received_at(&self) -> Instant {
        self.0.at
    }
}

fn contains(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| contains(item, text)),
        Value::Object(fields) => fields.values().any(|field| contains(field, text)),
        _ => false,
    }
}
