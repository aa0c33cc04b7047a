//! What servers return, as the model can take it.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use longrein_protocol::{Content, ContentBlock, ImageBlock, InlineSource, Source};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::Scope;
use crate::tool::Output;
use crate::wire::record;

/// What the result of `tools/call` comes to.
pub(super) async fn output(mut result: Value, scope: &Scope) -> Output {
    for part in result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        let (holder, field) = match part["type"].as_str() {
            Some("resource") => (&part["resource"], "blob"),
            _ => (&*part, "data"),
        };
        if !is_viewable(holder)
            && let Some(data) = holder[field].as_str()
        {
            *part = json!({ "type": "text", "text": save(holder, data, scope).await.1 });
        }
    }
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

pub(super) fn content(value: &Value) -> Content {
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
        "image" => return ContentBlock::deserialize(part).unwrap_or_default(),
        "resource" if resource["text"].is_string() => {
            format!("[Resource {}]\n{}", text(&resource["uri"]), text(&resource["text"]))
        }
        "resource" if is_viewable(resource) => return image(resource, "blob"),
        "resource_link" => {
            format!("[Link to the resource {}: {}]", text(&part["name"]), text(&part["uri"]))
        }
        _ => part.to_string(),
    })
}

fn is_viewable(holder: &Value) -> bool {
    let kind = holder["mimeType"].as_str();
    matches!(kind, Some("image/png" | "image/jpeg" | "image/gif" | "image/webp"))
}

/// Puts the Base64 `data` of `holder` in a file. Gives the file, and what to tell the model.
pub(super) async fn save(holder: &Value, data: &str, scope: &Scope) -> (Option<PathBuf>, String) {
    let kind = holder["mimeType"].as_str().unwrap_or("application/octet-stream");
    let what = match holder["uri"].as_str() {
        Some(uri) => format!("The resource {uri} ({kind})"),
        None => format!("Content of the type {kind}"),
    };
    // Read tells a document or an image by its extension.
    let extension = kind.rsplit('/').next().filter(|end| end.chars().all(char::is_alphanumeric));
    let saved = match STANDARD.decode(data) {
        Ok(bytes) => scope.workspace.save_output(bytes, extension.unwrap_or("bin")).await,
        Err(error) => Err(std::io::Error::other(error)),
    };
    match saved {
        Ok(path) => {
            let note = format!("[{what} is saved in {}]", path.display());
            (Some(path), note)
        }
        Err(error) => (None, format!("[{what} could not be saved: {error}]")),
    }
}
