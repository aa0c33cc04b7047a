//! A conversation as the API will take it.

mod block;
mod calls;
mod images;
mod log;
mod refused;

use std::mem;

use longrein_protocol::{Content, ContentBlock, ToolResultBlock, ToolUseBlock, ToolUseId};

use calls::{Ids, ServerCalls};
use images::Images;
pub(crate) use log::Snapshot;
use log::{Log, Speaker};
pub(crate) use refused::Culprit;

use crate::Error;

const NO_CONTENT: &str = "(no content)";
const NO_RESULT: &str = "The session stopped before this call's result was recorded. The call may \
    or may not have taken effect, so check before you repeat it.";
const STRAY_RESULT: &str = "This is the result of an earlier tool call:";

/// The messages that are sent to the model, kept only as the JSON that is sent.
///
/// Unless the API refuses a part of it, it only grows at its end, so each request repeats the one
/// before it byte for byte, apart from the cache marks.
/// A clone shares the bytes until either side grows.
///
/// Whatever the API would refuse is repaired once, on the way in. The repairs depend only on what
/// was pushed, so a resumed session sends what the first one sent.
///
/// | Found | Sent |
/// |---|---|
/// | Messages of one role in a row | One message, with its tool results first |
/// | A tool call with no result | An error result that says so |
/// | A result with no call, or a second result | Its content, as ordinary blocks |
/// | A call whose id is taken, or is not one that the API takes | The call and its result, under another id |
/// | A call of one of the API's own tools with no result, before a user message | Text that says so |
/// | The result of such a tool with no call | Nothing |
/// | Blank text | Nothing, or `(no content)` where a user message would be missing |
/// | An image past the [`limits`](crate::limits), or unreadable | Text that says why it is missing |
/// | An image with the wrong media type | The right type |
/// | Thinking with no signature, or with nothing after it | Nothing |
/// | A block's own cache mark | The block without it |
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    log: Log,
    images: Images,
    ids: Ids,
    server_calls: ServerCalls,
    /// The last assistant message's calls that have no result yet.
    open_calls: Vec<ToolUseId>,
    /// User blocks that came before those results, and must follow them.
    after_results: Vec<Vec<u8>>,
    /// Thinking that is sent only if the assistant goes on to say something.
    thoughts: Vec<Vec<u8>>,
}

impl Conversation {
    /// Adds a prompt, tool results, or anything else on the user's side.
    pub fn push_user(&mut self, content: &Content) {
        self.thoughts.clear();
        self.server_calls.abandon(&mut self.log);
        match content {
            Content::Text(text) => self.push_input(&ContentBlock::text(text)),
            Content::Blocks(blocks) => blocks.iter().for_each(|block| self.push_user_block(block)),
        }
        if self.open_calls.is_empty() && self.log.speaker() != Some(Speaker::User) {
            self.push_input(&ContentBlock::text(NO_CONTENT));
        }
    }

    /// Adds a reply, or some of its blocks.
    pub fn push_assistant(&mut self, blocks: &[ContentBlock]) {
        if self.log.speaker() == Some(Speaker::User) || !self.after_results.is_empty() {
            self.close_calls();
        }
        for block in blocks {
            let json = match block {
                ContentBlock::ToolUse(call) => self.open_call(block, call),
                _ if !self.server_calls.admit(block) => continue,
                _ => block::encode(block, &mut self.images),
            };
            let Some(json) = json else { continue };
            if matches!(block, ContentBlock::Thinking(_) | ContentBlock::RedactedThinking(_)) {
                self.thoughts.push(json);
                continue;
            }
            for json in mem::take(&mut self.thoughts).iter().chain([&json]) {
                self.log.append(Speaker::Assistant, json);
            }
        }
    }

    /// The tool calls that still wait for a result, in order.
    pub fn open_calls(&self) -> &[ToolUseId] {
        &self.open_calls
    }

    /// Takes out the image, PDF or thinking for which the API has refused a request. Returns whether
    /// there was any, so that it is worth asking again.
    pub fn leave_out_refused(&mut self, error: &Error) -> bool {
        let Some(culprit) = error.culprit() else { return false };
        self.log.rewrite(|messages| culprit.remove(messages, error.message()))
    }

    /// The messages, as a JSON array.
    pub fn to_json(&self) -> Vec<u8> {
        self.log.to_json()
    }

    pub(crate) fn snapshot(&mut self) -> Snapshot {
        self.close_calls();
        self.log.snapshot()
    }

    /// `None` if the reply has a call with this id already.
    fn open_call(&mut self, block: &ContentBlock, call: &ToolUseBlock) -> Option<Vec<u8>> {
        if self.open_calls.contains(&call.id) {
            return None;
        }
        self.open_calls.push(call.id.clone());
        let renamed = self.ids.open(&call.id).map(|id| {
            let mut call = call.clone();
            call.id = id;
            ContentBlock::ToolUse(call)
        });
        block::encode(renamed.as_ref().unwrap_or(block), &mut self.images)
    }

    fn push_user_block(&mut self, block: &ContentBlock) {
        let ContentBlock::ToolResult(result) = block else { return self.push_input(block) };
        let Some(at) = self.open_calls.iter().position(|id| *id == result.tool_use_id) else {
            return self.push_stray(result);
        };
        self.open_calls.remove(at);
        let renamed = self.ids.close(&result.tool_use_id).map(|id| {
            let mut result = result.clone();
            result.tool_use_id = id;
            ContentBlock::ToolResult(result)
        });
        if let Some(json) = block::encode(renamed.as_ref().unwrap_or(block), &mut self.images) {
            self.log.append(Speaker::User, &json);
        }
        self.release_input();
    }

    fn push_stray(&mut self, result: &ToolResultBlock) {
        self.push_input(&ContentBlock::text(format!("{STRAY_RESULT}\n{}", result.text())));
        for block in result.content.iter().flat_map(Content::blocks) {
            if matches!(block, ContentBlock::Image(_) | ContentBlock::Document(_)) {
                self.push_input(block);
            }
        }
    }

    fn push_input(&mut self, block: &ContentBlock) {
        self.after_results.extend(block::encode(block, &mut self.images));
        self.release_input();
    }

    fn release_input(&mut self) {
        if self.open_calls.is_empty() {
            for json in mem::take(&mut self.after_results) {
                self.log.append(Speaker::User, &json);
            }
        }
    }

    fn close_calls(&mut self) {
        for id in self.open_calls.clone() {
            tracing::debug!(%id, "a tool call has no result");
            let mut result = ToolResultBlock::default();
            result.tool_use_id = id;
            result.content = Some(Content::Text(NO_RESULT.to_owned()));
            result.is_error = Some(true);
            self.push_user(&Content::Blocks(vec![ContentBlock::ToolResult(result)]));
        }
    }
}
