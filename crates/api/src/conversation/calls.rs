//! Keeps the ids of tool calls unique, and the API's own calls paired with their results.

use std::collections::{HashMap, HashSet};

use longrein_protocol::{ContentBlock, ToolUseId};

use super::log::Log;
use super::refused::{contents, note};

const NO_SERVER_RESULT: &str = "[A call of one of the API's tools was cut off here.]";

/// The ids under which calls are sent. Some gateways repeat an id, or make ones that the API refuses.
#[derive(Debug, Clone, Default)]
pub(super) struct Ids {
    sent: HashSet<ToolUseId>,
    /// For the calls that have no result yet.
    replaced: HashMap<ToolUseId, ToolUseId>,
}

impl Ids {
    /// The id to send a call under, if its own will not do.
    pub(super) fn open(&mut self, own: &ToolUseId) -> Option<ToolUseId> {
        let mut id = own.as_str().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        while id.is_empty() || !self.sent.insert(id.as_str().into()) {
            id = format!("{id}_{}", self.sent.len());
        }
        let other = (id != own.as_str()).then(|| ToolUseId::from(id))?;
        self.replaced.insert(own.clone(), other.clone());
        Some(other)
    }

    /// The same, for the call's result.
    pub(super) fn close(&mut self, own: &ToolUseId) -> Option<ToolUseId> {
        self.replaced.remove(own)
    }
}

/// The calls that the API runs itself, and that have no result yet.
#[derive(Debug, Clone, Default)]
pub(super) struct ServerCalls(Vec<ToolUseId>);

impl ServerCalls {
    /// Follows the assistant's blocks. Returns false for a result whose call is not open.
    pub(super) fn admit(&mut self, block: &ContentBlock) -> bool {
        use ContentBlock::*;
        let answered = match block {
            ServerToolUse(call) | McpToolUse(call) => {
                self.0.push(call.id.clone());
                return true;
            }
            WebSearchToolResult(result)
            | WebFetchToolResult(result)
            | AdvisorToolResult(result)
            | CodeExecutionToolResult(result)
            | BashCodeExecutionToolResult(result)
            | TextEditorCodeExecutionToolResult(result)
            | ToolSearchToolResult(result) => &result.tool_use_id,
            McpToolResult(result) => &result.tool_use_id,
            Unknown(block) => match block["tool_use_id"].as_str() {
                Some(id) => &ToolUseId::from(id),
                None => return true,
            },
            _ => return true,
        };
        self.0.iter().position(|id| id == answered).map(|at| self.0.remove(at)).is_some()
    }

    /// Replaces them with notes. The API takes them up only from the end of a request.
    pub(super) fn abandon(&mut self, log: &mut Log) {
        if self.0.is_empty() {
            return;
        }
        log.rewrite(|messages| {
            for block in contents(messages).next_back().into_iter().flatten() {
                if block["type"] != "tool_use" && self.0.iter().any(|id| block["id"] == id.as_str())
                {
                    *block = note(NO_SERVER_RESULT);
                }
            }
            true
        });
        self.0.clear();
    }
}
