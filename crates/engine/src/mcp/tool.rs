//! A tool of an MCP server.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use longrein_protocol::{
    Content, ContentBlock, ImageBlock, InlineSource, JsonObject, McpProvenance, McpToolHints,
    McpToolInfo, Source,
};
use serde_json::{Value, json};

use super::Server;
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, RESULT_LIMIT, Tool};
use crate::wire::record;

/// The most characters that a tool may ask to keep in the conversation.
const MAX_RESULT_LIMIT: u64 = 500_000;

pub(super) struct McpTool {
    /// As the model calls it.
    name: String,
    definition: longrein_api::Tool,
    server: Arc<Server>,
    result_limit: usize,
    pub(super) info: McpToolInfo,
}

impl McpTool {
    /// `listed` is an item of the server's `tools/list`.
    pub(super) fn new(server: &Arc<Server>, listed: &Value) -> Option<Self> {
        let hint = |name| listed["annotations"][name].as_bool();
        let info = record!(McpToolInfo {
            name: listed["name"].as_str()?.to_owned(),
            description: listed["description"].as_str().map(str::to_owned),
            annotations: Some(record!(McpToolHints {
                read_only: hint("readOnlyHint"),
                destructive: hint("destructiveHint"),
                open_world: hint("openWorldHint"),
            })),
        });
        let name = format!("mcp__{}__{}", server.origin.name, info.name)
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut schema = listed["inputSchema"].as_object().cloned().unwrap_or_default();
        schema.entry("type").or_insert("object".into());
        let description = info.description.as_deref().unwrap_or_default();
        let definition = longrein_api::Tool::new(&name, description, &schema.into());
        let asked = listed["_meta"]["anthropic/maxResultSizeChars"].as_u64();
        let result_limit = asked.map_or(RESULT_LIMIT, |size| size.min(MAX_RESULT_LIMIT) as usize);
        Some(Self { name, definition, result_limit, server: Arc::clone(server), info })
    }
}

impl Tool for McpTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn runs_in_parallel(&self, _: &JsonObject) -> bool {
        self.info.annotations.as_ref().is_some_and(|hints| hints.read_only == Some(true))
    }

    fn result_limit(&self) -> usize {
        self.result_limit
    }

    fn mcp_server(&self) -> Option<McpProvenance> {
        Some(self.server.origin.clone())
    }

    /// The server checks the arguments.
    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        let meta = json!({ "claudecode/toolUseId": call.id });
        let params = json!({ "name": self.info.name, "arguments": input, "_meta": meta });
        let (server, cancel) = (Arc::clone(&self.server), call.cancel.clone());
        Box::pin(ready(Ok(Prepared::new(Access::Tool, async move {
            let limit = server.timeout.unwrap_or(Duration::MAX);
            let request =
                tokio::time::timeout(limit, server.connection.request("tools/call", params));
            match cancel.run_until_cancelled(request).await {
                Some(Ok(Ok(result))) => output(&result),
                Some(Ok(Err(error))) => Output::error(error),
                Some(Err(_)) => Output::error(format!("The call timed out after {limit:?}.")),
                None => Output::error("The call was interrupted."),
            }
        }))))
    }

    fn render(&self, data: &Value) -> Content {
        content(data.get("content").unwrap_or(data))
    }
}

fn output(result: &Value) -> Output {
    let mut content = content(&result["content"]);
    if result["isError"] == true {
        return Output::error(content.text());
    }
    // The text beside structured content only repeats it.
    if let Some(structured) = result.get("structuredContent").filter(|value| !value.is_null()) {
        let media = content.blocks().iter().filter(|block| block.as_text().is_none()).cloned();
        let blocks = media.chain([ContentBlock::text(structured.to_string())]).collect();
        let data = json!({ "content": result["content"], "structuredContent": structured });
        content = Content::Blocks(blocks);
        return Output { content, data, ..Output::default() };
    }
    Output { data: json!(content), content, ..Output::default() }
}

fn content(value: &Value) -> Content {
    match value {
        Value::Null => Content::default(),
        Value::Array(parts) => Content::Blocks(parts.iter().map(block).collect()),
        Value::String(text) => Content::Text(text.clone()),
        other => Content::Text(other.to_string()),
    }
}

fn block(part: &Value) -> ContentBlock {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let image = |holder: &Value, field| {
        let source = record!(InlineSource {
            media_type: text(&holder["mimeType"]),
            data: text(&holder[field])
        });
        ContentBlock::Image(record!(ImageBlock { source: Source::Base64(source) }))
    };
    let resource = &part["resource"];
    ContentBlock::text(match part["type"].as_str().unwrap_or_default() {
        "text" => text(&part["text"]),
        "image" if part["data"].is_string() => return image(part, "data"),
        "image" => return serde_json::from_value(part.clone()).unwrap_or_default(),
        "resource" if resource["text"].is_string() => {
            format!("[Resource {}]\n{}", text(&resource["uri"]), text(&resource["text"]))
        }
        "resource" if text(&resource["mimeType"]).starts_with("image/") => {
            return image(resource, "blob");
        }
        "resource" => {
            format!("[Resource {}, which is binary and cannot be shown]", text(&resource["uri"]))
        }
        "resource_link" => {
            format!("[Link to the resource {}: {}]", text(&part["name"]), text(&part["uri"]))
        }
        "audio" => "[Audio, which cannot be shown]".to_owned(),
        _ => part.to_string(),
    })
}
