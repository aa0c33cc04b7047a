//! One request, ready to be sent to any model any number of times.

use bytes::Bytes;
use serde_json::json;

use crate::body::Body;
use crate::conversation::Snapshot;
use crate::{Conversation, Model, ModelOptions, SystemText, Tool};

/// A request for the next reply in a conversation. It shares the bytes that it is made of.
///
/// It has at most four cache marks: after the tools, after the system prompt, and after each of
/// the last two user messages. The earlier of those two is where the previous request ended, so
/// its cache entry is found however many blocks have been added since.
#[derive(Debug, Clone)]
pub struct Request {
    pub(crate) options: ModelOptions,
    tools: Vec<Bytes>,
    system: Vec<Bytes>,
    messages: Snapshot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Stream,
    Count,
}

impl Request {
    /// Takes the conversation as it stands.
    ///
    /// A tool call that has no result yet gets an error result, for good. To look at a
    /// conversation while its tools run, pass a clone.
    pub fn new(
        options: &ModelOptions,
        system: &[SystemText],
        tools: &[Tool],
        conversation: &mut Conversation,
    ) -> Self {
        Self {
            options: options.clone(),
            tools: tools.iter().map(|tool| tool.0.clone()).collect(),
            system: system.iter().filter_map(|text| text.0.clone()).collect(),
            messages: conversation.snapshot(),
        }
    }

    /// The body for `model`, and the betas that go with it.
    pub(crate) fn render(&self, model: &Model, purpose: Purpose) -> (Body, Vec<&str>) {
        let (mut fields, betas) = self.options.fields_for(model);
        if purpose == Purpose::Stream {
            fields["max_tokens"] = self.options.max_tokens_for(model).into();
            fields["stream"] = true.into();
        }
        if self.options.forbid_tool_calls && !self.tools.is_empty() {
            fields["tool_choice"] = json!({ "type": "none" });
        }
        let mut head = fields.to_string();
        head.pop();

        let cache = purpose == Purpose::Stream && !self.options.skip_cache;
        let mut body = Body::default();
        body.push(head);
        push_list(&mut body, r#","tools":["#, &self.tools, cache);
        push_list(&mut body, r#","system":["#, &self.system, cache);
        body.push(r#","messages":["#);
        self.messages.write(&mut body, cache);
        body.push("]}");
        (body, betas)
    }
}

fn push_list(body: &mut Body, opening: &'static str, items: &[Bytes], cache: bool) {
    let Some((last, others)) = items.split_last() else { return };
    body.push(opening);
    for item in others {
        body.push(item.clone());
        body.push(",");
    }
    body.push_marked(last, cache.then_some(last.len()));
    body.push("]");
}
