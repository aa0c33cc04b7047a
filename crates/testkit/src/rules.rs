//! What the real API refuses with status 400.
//!
//! The messages follow the real ones, since engines match on them to decide how to recover.

use std::collections::HashSet;

use serde_json::Value;

use crate::conversation::{Turn, items, text, turns};
use crate::message::signature;

const MAX_CACHE_MARKS: usize = 4;

type Verdict = Result<(), String>;

pub(crate) fn check(body: &Value) -> Verdict {
    required_fields(body)?;
    no_empty_content(body)?;
    cache_marks(body)?;
    tools_are_well_formed(body)?;
    let turns = turns(body);
    unique_calls(&turns)?;
    for (at, turn) in turns.iter().enumerate() {
        results_have_calls(turns[..at].last(), turn)?;
        calls_have_results(turn, turns.get(at + 1))?;
        server_calls_have_results(turn, at + 1 == turns.len())?;
        thinking_is_signed(turn)?;
    }
    Ok(())
}

fn required_fields(body: &Value) -> Verdict {
    if let Some(name) = ["model", "max_tokens", "messages"].iter().find(|name| body[name].is_null())
    {
        return Err(format!("{name}: Field required"));
    }
    if body["messages"].as_array().is_none_or(Vec::is_empty) {
        return Err("messages: at least one message is required".into());
    }
    Ok(())
}

fn no_empty_content(body: &Value) -> Verdict {
    let is_empty_block = |block: &Value| block.is_object() && text(block) == Some("");
    if items(&body["system"]).iter().any(is_empty_block) {
        return Err("system: text content blocks must be non-empty".into());
    }
    let messages = items(&body["messages"]);
    for (at, message) in messages.iter().enumerate() {
        let (role, content) = (&message["role"], &message["content"]);
        let may_be_empty = role == "system" || (role == "assistant" && at + 1 == messages.len());
        if !may_be_empty && (content == "" || items(content).is_empty()) {
            return Err(format!(
                "messages.{at}: all messages must have non-empty content except for the optional \
                 final assistant message"
            ));
        }
        if items(content).iter().any(is_empty_block) {
            return Err("messages: text content blocks must be non-empty".into());
        }
    }
    Ok(())
}

fn cache_marks(body: &Value) -> Verdict {
    fn marks(item: &Value) -> usize {
        let nested: usize =
            items(&item["content"]).iter().filter(|b| b.is_object()).map(marks).sum();
        nested + usize::from(item["cache_control"].is_object())
    }
    let parts = ["tools", "system", "messages"].iter().flat_map(|part| items(&body[part]));
    // A mark on the request itself takes one of the places too.
    let found = marks(body) + parts.map(marks).sum::<usize>();
    if found > MAX_CACHE_MARKS {
        return Err(format!(
            "A maximum of {MAX_CACHE_MARKS} blocks with cache_control may be provided. \
             Found {found}."
        ));
    }
    Ok(())
}

fn tools_are_well_formed(body: &Value) -> Verdict {
    let fits = |name: &str, marks: &str, longest| {
        (1..=longest).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let mut names = HashSet::new();
    for (at, tool) in items(&body["tools"]).iter().enumerate() {
        let (Some(name), schema) = (tool["name"].as_str(), &tool["input_schema"]) else { continue };
        let mut keys = schema["properties"].as_object().into_iter().flat_map(|all| all.keys());
        let fault = if !names.insert(name) {
            return Err("tools: Tool names must be unique.".into());
        } else if !fits(name, "_-", 128) {
            "name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'"
        } else if !keys.all(|key| fits(key, "_.-", 64)) {
            "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
        } else if ["oneOf", "allOf", "anyOf"].iter().any(|keyword| !schema[keyword].is_null()) {
            "input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level"
        } else {
            continue;
        };
        return Err(format!("tools.{at}.custom.{fault}"));
    }
    Ok(())
}

/// The API takes up its own call from a paused turn, or from one that also calls the client's tools.
fn server_calls_have_results(turn: &Turn, is_last: bool) -> Verdict {
    let may_wait = is_last || turn.blocks_of("tool_use").next().is_some();
    let is_answered = |id| turn.blocks.iter().any(|block| block.field("tool_use_id") == id);
    let mut calls = turn.blocks_of("server_tool_use");
    match calls.find(|call| !may_wait && !is_answered(call.field("id"))) {
        Some(call) => {
            Err(format!("{call}: tool use was found without a corresponding result block"))
        }
        None => Ok(()),
    }
}

fn unique_calls(turns: &[Turn]) -> Verdict {
    let mut seen = HashSet::new();
    let mut calls = turns.iter().flat_map(|turn| turn.blocks_of("tool_use"));
    match calls.find(|call| !seen.insert(call.field("id"))) {
        Some(call) => Err(format!("{call}: `tool_use` ids must be unique")),
        None => Ok(()),
    }
}

fn results_have_calls(previous: Option<&Turn>, turn: &Turn) -> Verdict {
    let calls = previous.into_iter().flat_map(|turn| turn.blocks_of("tool_use"));
    let calls: HashSet<_> = calls.map(|call| call.field("id")).collect();
    let mut answered = HashSet::new();
    for result in turn.blocks_of("tool_result") {
        let id = result.field("tool_use_id");
        if !calls.contains(id) {
            return Err(format!(
                "{result}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. Each \
                 `tool_result` block must have a corresponding `tool_use` block in the previous \
                 message."
            ));
        }
        if !answered.insert(id) {
            return Err(format!(
                "{result}: each tool_use must have a single result. Found multiple `tool_result` \
                 blocks with id: {id}"
            ));
        }
    }
    Ok(())
}

fn calls_have_results(turn: &Turn, next: Option<&Turn>) -> Verdict {
    // Results count only at the start of the turn, before any other block.
    let answered: HashSet<_> = next
        .into_iter()
        .flat_map(|turn| &turn.blocks)
        .take_while(|block| block.kind() == "tool_result")
        .map(|result| result.field("tool_use_id"))
        .collect();
    let open: Vec<_> =
        turn.blocks_of("tool_use").filter(|call| !answered.contains(call.field("id"))).collect();
    let Some(first) = open.first() else { return Ok(()) };
    let ids: Vec<_> = open.iter().map(|call| call.field("id")).collect();
    Err(format!(
        "messages.{}: `tool_use` ids were found without `tool_result` blocks immediately after: \
         {}. Each `tool_use` block must have a corresponding `tool_result` block in the next \
         message.",
        first.message,
        ids.join(", ")
    ))
}

fn thinking_is_signed(turn: &Turn) -> Verdict {
    let mut thoughts = turn.blocks_of("thinking");
    match thoughts.find(|block| block.field("signature") != signature(block.field("thinking"))) {
        Some(block) => Err(format!("{block}: Invalid `signature` in `thinking` block")),
        None => Ok(()),
    }
}
