//! From events to blocks, and from blocks to a message.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use longrein_protocol::{
    ApiMessage, ContentBlock, Delta, JsonObject, MessageDelta, StopReason, StreamEvent,
    ToolUseBlock, Usage, parse_json,
};
use serde_json::Value;

use super::{BrokenCall, Event};
use crate::Error;
use crate::limits::MAX_INPUT_DEPTH;

const BYTES_PER_TOKEN: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Assembler {
    /// The reply without its content.
    head: Option<ApiMessage>,
    open: BTreeMap<u32, OpenBlock>,
    closed: BTreeMap<u32, ContentBlock>,
    broken_calls: Vec<BrokenCall>,
    /// The last block, if it is a call for which no input came.
    inputless_call: Option<BrokenCall>,
    stopped: bool,
}

#[derive(Debug)]
struct OpenBlock {
    block: ContentBlock,
    input_json: String,
}

impl Assembler {
    pub(super) fn is_complete(&self) -> bool {
        self.stopped
    }

    /// Queues `event`, after any blocks that it completes.
    pub(super) fn accept(
        &mut self,
        event: StreamEvent,
        queue: &mut VecDeque<Event>,
    ) -> Result<(), Error> {
        match &event {
            StreamEvent::MessageStart(_) if self.head.is_some() => {
                return Err(Error::broken("the reply began twice"));
            }
            StreamEvent::MessageStart(start) => {
                self.head.insert(start.message.clone()).content.clear();
            }
            StreamEvent::ContentBlockStart(start) => {
                if self.open.contains_key(&start.index) || self.closed.contains_key(&start.index) {
                    return Err(out_of_order());
                }
                let block = start.content_block.clone();
                self.open.insert(start.index, OpenBlock { block, input_json: String::new() });
            }
            StreamEvent::ContentBlockDelta(event) => {
                self.open.get_mut(&event.index).ok_or_else(out_of_order)?.grow(&event.delta);
            }
            StreamEvent::ContentBlockStop(stop) => {
                let block = self.open.remove(&stop.index).ok_or_else(out_of_order)?;
                queue.push_back(self.close(stop.index, block)?);
            }
            StreamEvent::MessageDelta(end) => {
                conclude(self.head.as_mut().ok_or_else(out_of_order)?, end);
            }
            StreamEvent::MessageStop(_) => {
                // A reply that reaches its output limit may never close its last block.
                for (index, block) in mem::take(&mut self.open) {
                    queue.push_back(self.close(index, block)?);
                }
                self.stopped = true;
            }
            _ => {}
        }
        queue.push_back(Event::Stream(event));
        Ok(())
    }

    /// The tokens of a reply that will not be finished, if it had begun.
    pub(super) fn usage_so_far(&self) -> Option<Usage> {
        let head = self.head.as_ref()?;
        let mut usage = head.usage.clone();
        if head.stop_reason.is_none() {
            let size =
                |block: &ContentBlock| serde_json::to_vec(block).map_or(0, |json| json.len());
            let open = self.open.values().map(|open| size(&open.block) + open.input_json.len());
            let bytes: usize = self.closed.values().map(size).chain(open).sum();
            usage.output_tokens = usage.output_tokens.max((bytes / BYTES_PER_TOKEN) as u64);
        }
        Some(usage)
    }

    pub(super) fn finish(&mut self) -> Result<(ApiMessage, Vec<BrokenCall>), Error> {
        let mut message = self.head.take().ok_or_else(out_of_order)?;
        message.content = mem::take(&mut self.closed).into_values().collect();
        // Only the stop reason tells a call that takes no input from one that was cut before it.
        if !matches!(message.stop_reason, Some(StopReason::ToolUse | StopReason::EndTurn)) {
            self.broken_calls.extend(self.inputless_call.take());
        }
        Ok((message, mem::take(&mut self.broken_calls)))
    }

    fn close(&mut self, index: u32, open: OpenBlock) -> Result<Event, Error> {
        let OpenBlock { mut block, input_json } = open;
        self.inputless_call = None;
        match &mut block {
            ContentBlock::ToolUse(call) if input_json.is_empty() && call.input.is_empty() => {
                self.inputless_call = read_input(call, input_json).err();
            }
            _ if input_json.is_empty() => {}
            ContentBlock::ToolUse(call) => {
                self.broken_calls.extend(read_input(call, input_json).err())
            }
            // The API runs these itself, and reports on their input in their results.
            ContentBlock::ServerToolUse(call) | ContentBlock::McpToolUse(call) => {
                call.input = parse_input(&input_json).unwrap_or_default();
            }
            ContentBlock::Unknown(Value::Object(fields)) => {
                let input = parse_input(&input_json).unwrap_or_default();
                fields.insert("input".to_owned(), input.into());
            }
            _ => {}
        }
        let mut message = self.head.clone().ok_or_else(out_of_order)?;
        message.content.push(block.clone());
        self.closed.insert(index, block);
        Ok(Event::Block(Box::new(message)))
    }
}

impl OpenBlock {
    fn grow(&mut self, delta: &Delta) {
        match (&mut self.block, delta) {
            (ContentBlock::Text(block), Delta::Text(delta)) => block.text += &delta.text,
            (ContentBlock::Text(block), Delta::Citations(delta)) => {
                block.citations.get_or_insert_default().push(delta.citation.clone());
            }
            (ContentBlock::Thinking(block), Delta::Thinking(delta)) => {
                block.thinking += &delta.thinking;
            }
            (ContentBlock::Thinking(block), Delta::Signature(delta)) => {
                block.signature = Some(delta.signature.clone());
            }
            (ContentBlock::Compaction(block), Delta::Compaction(delta)) => *block = delta.clone(),
            (_, Delta::InputJson(delta)) => self.input_json += &delta.partial_json,
            _ => {}
        }
    }
}

fn read_input(call: &mut ToolUseBlock, json: String) -> Result<(), BrokenCall> {
    call.input = parse_input(&json).map_err(|error| BrokenCall {
        id: call.id.clone(),
        json,
        cut_short: error.is_eof(),
        reason: error.to_string(),
    })?;
    Ok(())
}

fn parse_input(json: &str) -> serde_json::Result<JsonObject> {
    let input: JsonObject = parse_json(json)?;
    if input.values().any(|value| depth(value) >= MAX_INPUT_DEPTH) {
        return Err(serde::de::Error::custom(format!("it nests over {MAX_INPUT_DEPTH} deep")));
    }
    Ok(input)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or_default(),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or_default(),
        _ => 0,
    }
}

fn conclude(message: &mut ApiMessage, end: &MessageDelta) {
    message.stop_reason.clone_from(&end.delta.stop_reason);
    message.stop_sequence.clone_from(&end.delta.stop_sequence);
    message.stop_details.clone_from(&end.delta.stop_details);
    for (name, value) in end.extra.iter().chain(end.delta.extra.iter()) {
        message.extra.insert(name, value.clone());
    }
    update_usage(&mut message.usage, end.usage.clone());
}

/// The later counts are totals, and one that is absent has not changed.
fn update_usage(usage: &mut Usage, later: Usage) {
    fn update<T>(field: &mut Option<T>, later: Option<T>) {
        *field = later.or(field.take());
    }
    usage.output_tokens = later.output_tokens;
    update(&mut usage.input_tokens, later.input_tokens);
    update(&mut usage.cache_creation_input_tokens, later.cache_creation_input_tokens);
    update(&mut usage.cache_read_input_tokens, later.cache_read_input_tokens);
    update(&mut usage.cache_creation, later.cache_creation);
    update(&mut usage.output_tokens_details, later.output_tokens_details);
    update(&mut usage.server_tool_use, later.server_tool_use);
    update(&mut usage.service_tier, later.service_tier);
    update(&mut usage.speed, later.speed);
    update(&mut usage.inference_geo, later.inference_geo);
    update(&mut usage.iterations, later.iterations);
    for (name, value) in later.extra.iter() {
        usage.extra.insert(name, value.clone());
    }
}

fn out_of_order() -> Error {
    Error::broken("the events of the reply are incomplete or out of order")
}
