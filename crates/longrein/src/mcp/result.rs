//! What an in-process tool returns.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use crate::BoxError;

/// A tool's result, for when text or JSON is not enough.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "CallToolResult")]
pub struct ToolResult {
    content: Vec<Value>,
    structured: Option<Value>,
    is_error: bool,
}

impl ToolResult {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        let mut block = json!({ "type": "text" });
        block["text"] = text.into().into();
        Self::of(block)
    }

    /// Text that says why the call failed.
    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }

    /// A picture, from the bytes of a file of this media type.
    pub fn image(media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self::of(json!({ "type": "image", "mimeType": media_type, "data": STANDARD.encode(bytes) }))
    }

    /// The text of the resource at `uri`.
    pub fn resource(uri: &str, media_type: &str, text: &str) -> Self {
        Self::of(
            json!({ "type": "resource", "resource": { "uri": uri, "mimeType": media_type, "text": text } }),
        )
    }

    /// The bytes of the resource at `uri`.
    pub fn binary_resource(uri: &str, media_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        let blob = STANDARD.encode(bytes);
        Self::of(
            json!({ "type": "resource", "resource": { "uri": uri, "mimeType": media_type, "blob": blob } }),
        )
    }

    /// A pointer to the resource at `uri`.
    pub fn resource_link(uri: &str, name: &str) -> Self {
        Self::of(json!({ "type": "resource_link", "uri": uri, "name": name }))
    }

    /// Data that serializes as a JSON object. The model is shown it in place of any text, and it
    /// reaches hooks and [`UserMessage::tool_use_result`](crate::UserMessage::tool_use_result).
    pub fn structured(data: impl Serialize) -> Result<Self, BoxError> {
        match serde_json::to_value(data)? {
            data @ Value::Object(_) => {
                Ok(Self { structured: Some(data.clone()), ..Self::text(data.to_string()) })
            }
            _ => Err("a structured result must be a JSON object".into()),
        }
    }

    /// Both results, one after the other.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.content.extend(other.content);
        Self {
            structured: other.structured.or(self.structured),
            is_error: self.is_error || other.is_error,
            ..self
        }
    }

    fn of(block: Value) -> Self {
        Self { content: vec![block], structured: None, is_error: false }
    }

    pub(super) fn into_json(self) -> Value {
        let mut result = json!({ "isError": self.is_error });
        result["content"] = self.content.into();
        if let Some(data) = self.structured {
            result["structuredContent"] = data;
        }
        result
    }
}

/// What a tool can return: a [`ToolResult`], a string, which is its text, or anything else that
/// serializes, which the model sees as JSON.
pub trait IntoToolResult {
    /// Makes the result.
    fn into_tool_result(self) -> Result<ToolResult, BoxError>;
}

impl IntoToolResult for ToolResult {
    fn into_tool_result(self) -> Result<ToolResult, BoxError> {
        Ok(self)
    }
}

impl<T: Serialize> IntoToolResult for T {
    fn into_tool_result(self) -> Result<ToolResult, BoxError> {
        Ok(match serde_json::to_value(self)? {
            Value::String(text) => ToolResult::text(text),
            data => ToolResult::text(data.to_string()),
        })
    }
}
