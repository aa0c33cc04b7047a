//! The size of one agent's conversation, kept as it grows.

use longrein_api::SystemText;
use longrein_protocol::{Content, ContentBlock, MessageBreakdown, Usage};

const BYTES_PER_TOKEN: usize = 4;

/// About what an image or a page of a PDF takes, whatever its size in bytes.
const MEDIA_TOKENS: u64 = 1_600;

/// Who wrote a part of a conversation.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    User,
    Engine,
    Model,
}

#[derive(Default)]
pub(crate) struct Meter {
    pub(crate) system: Vec<SystemText>,
    /// Estimates.
    pub(super) messages: MessageBreakdown,
    /// What the API counted for the last reply.
    pub(super) usage: Option<Box<Usage>>,
    /// The estimate of what was added after that.
    since_reply: u64,
}

impl Meter {
    pub(crate) fn add(&mut self, side: Side, content: &Content) {
        match content {
            Content::Text(text) => self.add_text(side, tokens_in(text.len())),
            Content::Blocks(blocks) => self.add_blocks(side, blocks),
        }
    }

    pub(crate) fn add_blocks(&mut self, side: Side, blocks: &[ContentBlock]) {
        for block in blocks {
            let tokens = estimate_block(block);
            match block {
                ContentBlock::ToolUse(_) => self.messages.tool_call_tokens += tokens,
                ContentBlock::ToolResult(_) => self.messages.tool_result_tokens += tokens,
                _ => {
                    self.add_text(side, tokens);
                    continue;
                }
            }
            self.since_reply += tokens;
        }
    }

    /// Takes the API's count of all that has been added.
    pub(crate) fn calibrate(&mut self, usage: &Usage) {
        (self.usage, self.since_reply) = (Some(Box::new(usage.clone())), 0);
    }

    pub(crate) fn has_reply(&self) -> bool {
        self.usage.is_some()
    }

    pub(crate) fn clear(&mut self) {
        (self.messages, self.usage, self.since_reply) = Default::default();
    }

    /// The size of the next request. The estimate runs low, so it wins only where there is no
    /// count: after a resume, or behind a gateway that reports none.
    pub(super) fn tokens(&self, tools: u64) -> u64 {
        let counted = self.usage.as_deref().map_or(0, total_tokens);
        let messages = &self.messages;
        let estimated = tools
            + self.system_tokens()
            + messages.user_message_tokens
            + messages.attachment_tokens
            + messages.assistant_message_tokens
            + messages.tool_call_tokens
            + messages.tool_result_tokens;
        estimated.max(counted + self.since_reply)
    }

    fn system_tokens(&self) -> u64 {
        tokens_in(self.system.iter().map(SystemText::byte_len).sum())
    }

    fn add_text(&mut self, side: Side, tokens: u64) {
        self.since_reply += tokens;
        *match side {
            Side::User => &mut self.messages.user_message_tokens,
            Side::Engine => &mut self.messages.attachment_tokens,
            Side::Model => &mut self.messages.assistant_message_tokens,
        } += tokens;
    }
}

/// The size of a request and its reply, by the API's count.
pub(crate) fn total_tokens(usage: &Usage) -> u64 {
    let input =
        [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
    input.into_iter().flatten().sum::<u64>() + usage.output_tokens
}

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// Roughly how many tokens `content` takes.
pub(crate) fn estimate(content: &Content) -> u64 {
    match content {
        Content::Text(text) => tokens_in(text.len()),
        Content::Blocks(blocks) => blocks.iter().map(estimate_block).sum(),
    }
}

fn estimate_block(block: &ContentBlock) -> u64 {
    match block {
        ContentBlock::Text(block) => tokens_in(block.text.len()),
        ContentBlock::ToolResult(result) => result.content.as_ref().map_or(0, estimate),
        ContentBlock::Image(_) | ContentBlock::Document(_) => MEDIA_TOKENS,
        // Whether earlier thinking counts depends on the model.
        ContentBlock::Thinking(_) | ContentBlock::RedactedThinking(_) => 0,
        other => tokens_in(serde_json::to_vec(other).map_or(0, |json| json.len())),
    }
}
