//! One block, as JSON that the API will take.

use longrein_protocol::ContentBlock;
use serde_json::Value;

use super::images::Images;

const NO_DETAILS: &str = "The tool failed and gave no details.";

/// `None` if the block is to be left out.
pub(super) fn encode(block: &ContentBlock, images: &mut Images) -> Option<Vec<u8>> {
    let mut value = serde_json::to_value(block).ok()?;
    if !repair(&mut value, images) {
        return None;
    }
    serde_json::to_vec(&value).ok()
}

/// Returns whether the block is worth sending.
///
/// This works on JSON so that it also reaches blocks of kinds and shapes that are not known.
fn repair(block: &mut Value, images: &mut Images) -> bool {
    let Some(fields) = block.as_object_mut() else { return false };
    fields.shift_remove("cache_control");
    match block["type"].as_str() {
        None => return false,
        Some("text") => return !is_blank(&block["text"]),
        Some("thinking") => return !is_blank(&block["signature"]),
        Some("image") => images.admit(block),
        Some("tool_result" | "search_result") => repair_content(block, images),
        Some(_) => {}
    }
    true
}

fn repair_content(block: &mut Value, images: &mut Images) {
    let is_empty = match block.get_mut("content") {
        Some(Value::Array(blocks)) => {
            blocks.retain_mut(|block| repair(block, images));
            blocks.is_empty()
        }
        content => content.is_none_or(|text| is_blank(text)),
    };
    // The API takes an empty result, but not an empty error.
    if is_empty && block["is_error"] == true {
        block["content"] = NO_DETAILS.into();
    }
}

fn is_blank(text: &Value) -> bool {
    text.as_str().is_none_or(|text| text.trim().is_empty())
}
