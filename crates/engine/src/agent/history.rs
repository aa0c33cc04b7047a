//! Every change to a conversation, made to the transcript and to what the model is sent at once.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use longrein_api::Conversation;
use longrein_protocol::{
    ApiMessage, Content, ContentBlock, Message, MessageId, ToolResultBlock, ToolUseBlock,
    ToolUseId, UserMessage, UserTurn,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Agent, Turn};
use crate::context::Side;
use crate::prompt;
use crate::tool::Output;
use crate::transcript::{AssistantRow, AttachmentRow, Stored, StoredAttachment, UserRow};
use crate::wire::{into_blocks, record, timestamp};

const STEERING: &str = "queued_command";

/// Claude Code's attachments that belong to the conversation. The rest describe Claude Code itself.
const KEPT_ATTACHMENTS: [&str; 5] =
    ["hook_additional_context", "hook_blocking_error", "file", "directory", "nested_memory"];

impl Agent {
    pub(crate) fn add_prompt(&mut self, id: &MessageId, content: Content) {
        self.add_user(id, UserRow::new(&record!(UserTurn { content })));
    }

    /// Adds a prompt that joins a running turn.
    pub(crate) fn add_steering(&mut self, id: &MessageId, content: Content) {
        let attachment = json!({
            "type": STEERING,
            "prompt": content,
            "source_uuid": id,
            "commandMode": "prompt",
        });
        self.log.append(&MessageId::random(), AttachmentRow { attachment });
        self.unanswered.inputs.push((content.clone(), false));
        self.push_steering(content);
    }

    /// Adds content for the model alone.
    pub(crate) fn add_hidden(&mut self, content: Content) {
        let message = record!(UserTurn { content });
        self.add_user(&MessageId::random(), UserRow { is_meta: true, ..UserRow::new(&message) });
    }

    /// Tells the model something, in the engine's voice.
    pub(crate) fn add_note(&mut self, text: &str) {
        self.add_hidden(Content::Text(prompt::note(text)));
    }

    /// Like [`add_note`](Self::add_note), unless that is what it was last told on `topic`.
    pub(crate) fn keep_informed(&mut self, topic: &str, text: &str) -> bool {
        let message = record!(UserTurn { content: Content::Text(prompt::note(text)) });
        let is_news = self.learn(topic, &message.content);
        if is_news {
            let row =
                UserRow { is_meta: true, longrein_topic: Some(topic), ..UserRow::new(&message) };
            self.add_user(&MessageId::random(), row);
        }
        is_news
    }

    pub(super) fn has_heard_of(&self, topic: &str) -> bool {
        self.topics.contains_key(topic)
    }

    /// Adds a message from the engine that the host sees too. A `synthetic` one is no part of the
    /// history that is shown later.
    pub(crate) fn add_announced(&mut self, turn: &mut Turn, text: String, synthetic: bool) {
        let content = Content::Blocks(vec![ContentBlock::text(text)]);
        let (id, message) = (MessageId::random(), record!(UserTurn { content }));
        self.add_user(&id, UserRow { is_meta: synthetic, ..UserRow::new(&message) });
        self.announce(
            turn,
            id,
            record!(UserMessage { message, is_synthetic: synthetic.then_some(true) }),
        );
    }

    /// Adds a call's result. With a `turn`, the host sees it too.
    pub(super) fn add_result(&mut self, turn: Option<&mut Turn>, call: &ToolUseId, output: Output) {
        let result = record!(ToolResultBlock {
            tool_use_id: call.clone(),
            content: Some(output.content),
            is_error: output.is_error.then_some(true),
        });
        let content = Content::Blocks(vec![ContentBlock::ToolResult(result)]);
        let (id, message) = (MessageId::random(), record!(UserTurn { content }));
        let (tool_use_result, call_row) = (Some(&output.data), self.call_rows.remove(call));
        self.add_user(&id, UserRow { tool_use_result, call_row, ..UserRow::new(&message) });
        if let Some(turn) = turn {
            self.announce(
                turn,
                id,
                record!(UserMessage { message, tool_use_result: Some(output.data) }),
            );
        }
    }

    pub(super) fn add_deferral(&mut self, call: ToolUseBlock) {
        let attachment = json!({
            "type": Stored::DEFERRAL,
            "toolUseID": call.id,
            "toolName": call.name,
            "toolInput": call.input,
            "hookName": "settings",
            "hookEvent": "PreToolUse",
            "permissionMode": self.scope.policy.mode(),
        });
        self.log.append(&MessageId::random(), AttachmentRow { attachment });
        self.deferred.push(call);
    }

    /// Adds one block of a reply.
    pub(super) fn add_block(
        &mut self,
        id: &MessageId,
        message: &ApiMessage,
        request_id: Option<&str>,
    ) {
        self.log.append(id, AssistantRow { message, request_id, is_api_error_message: false });
        self.push_assistant(id, &message.content);
    }

    /// Empties what the model is sent. The log is the caller's to replace or to mark.
    pub(crate) fn forget(&mut self) {
        self.conversation = Conversation::default();
        (self.call_rows, self.topics, self.deferred) = Default::default();
        *self.scope.instructions_seen.lock() = Default::default();
        self.scope.workspace.forget_reads();
        self.scope.meter.lock().clear();
        self.unanswered = Default::default();
    }

    /// Takes up a stored conversation, without writing it again.
    pub(crate) fn restore(&mut self, rows: Vec<Stored>) {
        let mut tools = HashMap::new();
        for row in rows {
            match (row.message.map(|message| message.content), row.attachment) {
                (Some(_), _) if row.is_api_error_message => {}
                (Some(content), _) if row.kind == "assistant" => {
                    let blocks = into_blocks(content);
                    tools.extend(calls(&blocks).map(|call| (call.id.clone(), call.name.clone())));
                    self.push_assistant(&row.uuid, &blocks);
                }
                (Some(content), _) if row.kind == "user" => {
                    for block in content.blocks() {
                        let ContentBlock::ToolResult(result) = block else { continue };
                        self.call_rows.remove(&result.tool_use_id);
                        if let (Some(tool), Some(data), Some(at)) = (
                            tools.remove(&result.tool_use_id),
                            &row.tool_use_result,
                            row.written_at,
                        ) {
                            self.scope.workspace.replay(&tool, data, at);
                        }
                    }
                    row.longrein_topic.iter().for_each(|topic| _ = self.learn(topic, &content));
                    self.push_user(Side::User, &content);
                }
                (_, Some(attachment)) => self.restore_attachment(attachment, &row.rendered),
                _ => {}
            }
            self.log.leaf = Some(row.uuid);
        }
    }

    /// Whether the conversation has this call, and no result for it.
    pub(crate) fn awaits(&self, call: &ToolUseId) -> bool {
        self.conversation.open_calls().contains(call)
    }

    fn restore_attachment(&mut self, attachment: StoredAttachment, rendered: &Value) {
        if attachment.kind == STEERING {
            Content::deserialize(&attachment.prompt)
                .into_iter()
                .for_each(|c| self.push_steering(c));
        } else if KEPT_ATTACHMENTS.contains(&attachment.kind.as_str()) {
            let parts = rendered.as_array().into_iter().flatten();
            for content in parts.flat_map(|part| Content::deserialize(&part["content"])) {
                self.push_user(Side::Engine, &content);
            }
        }
    }

    pub(super) fn add_user(&mut self, id: &MessageId, row: UserRow<'_>) {
        let content = &row.message.content;
        self.push_user(if row.is_meta { Side::Engine } else { Side::User }, content);
        if row.tool_use_result.is_none() && row.longrein_topic.is_none() && !row.is_compact_summary
        {
            self.unanswered.inputs.push((content.clone(), row.is_meta));
        }
        self.log.append(id, row);
    }

    fn push_user(&mut self, side: Side, content: &Content) {
        self.scope.meter.lock().add(side, content);
        self.conversation.push_user(content);
    }

    fn push_steering(&mut self, content: Content) {
        let lead =
            prompt::note("The next message arrived while you were working. Take it into account.");
        self.push_user(Side::Engine, &Content::Text(lead));
        self.push_user(Side::User, &content);
    }

    fn push_assistant(&mut self, row: &MessageId, blocks: &[ContentBlock]) {
        self.call_rows.extend(calls(blocks).map(|call| (call.id.clone(), row.clone())));
        self.scope.meter.lock().add_blocks(Side::Model, blocks);
        self.unanswered.settle();
        self.conversation.push_assistant(blocks);
    }

    /// Returns whether `content` differs from what was last said on `topic`.
    fn learn(&mut self, topic: &str, content: &Content) -> bool {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(content.text());
        self.topics.insert(topic.to_owned(), hash) != Some(hash)
    }

    fn announce(&self, turn: &mut Turn, id: MessageId, mut message: UserMessage) {
        let scope = &self.scope;
        turn.inputs += 1;
        (message.uuid, message.session_id) = (Some(id), Some(scope.session.id()));
        message.timestamp = Some(timestamp());
        if let Some(subagent) = &scope.subagent {
            message.parent_tool_use_id = Some(subagent.call.clone());
            message.agent_id = Some(subagent.id.clone());
            message.subagent_type = Some(subagent.kind.clone());
            message.task_description = Some(subagent.description.clone());
        }
        scope.session.host.message(Message::User(Box::new(message)));
    }
}

/// The calls among `blocks` that the engine runs.
pub(super) fn calls(blocks: &[ContentBlock]) -> impl Iterator<Item = &ToolUseBlock> {
    blocks.iter().filter_map(|block| match block {
        ContentBlock::ToolUse(call) => Some(call),
        _ => None,
    })
}
