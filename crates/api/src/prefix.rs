//! What comes before the messages: tools and the system prompt.

use bytes::Bytes;
use longrein_protocol::refused_property;
use serde_json::{Value, json};

/// A tool that the model is offered. It is serialised once, and clones share the bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool(pub(crate) Bytes);

impl Tool {
    /// A tool that the engine runs.
    ///
    /// The API refuses the whole request if a schema has alternatives at its top, or a property
    /// there with an unusual name. What it would refuse moves to the description.
    pub fn new(name: &str, description: &str, input_schema: &Value) -> Self {
        if refused_property(input_schema).is_some() {
            return Self::described(name, description, input_schema);
        }
        let mut description = description.to_owned();
        let mut schema = input_schema.as_object().cloned().unwrap_or_default();
        schema.insert("type".to_owned(), "object".into());
        for keyword in ["allOf", "anyOf", "oneOf"] {
            if let Some(branches) = schema.shift_remove(keyword) {
                description +=
                    &format!("\n\nThe input must also fit {}", json!({ keyword: branches }));
            }
        }
        let tool = json!({ "name": name, "description": description, "input_schema": schema });
        Self(tool.to_string().into())
    }

    /// A tool whose schema the API would refuse, so that the model reads it in the description.
    pub fn described(name: &str, description: &str, input_schema: &Value) -> Self {
        let description = format!("{description}\n\nThe input must fit {input_schema}");
        Self::new(name, &description, &json!({}))
    }

    /// Its size as JSON, in bytes.
    pub fn byte_len(&self) -> usize {
        self.0.len()
    }

    /// The API's own web search, which the model calls `web_search`.
    pub fn web_search(search: &WebSearch) -> Self {
        let mut tool = json!({ "type": "web_search_20250305", "name": "web_search" });
        if let Some(max_uses) = search.max_uses {
            tool["max_uses"] = max_uses.into();
        }
        for (name, domains) in [
            ("allowed_domains", &search.allowed_domains),
            ("blocked_domains", &search.blocked_domains),
        ] {
            if !domains.is_empty() {
                tool[name] = domains.as_slice().into();
            }
        }
        Self(tool.to_string().into())
    }
}

/// Bounds on the API's web search. The API takes one of the two lists, not both.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WebSearch {
    /// The most searches in one request.
    pub max_uses: Option<u32>,
    /// The only domains to search. Empty means all.
    pub allowed_domains: Vec<String>,
    /// Domains to leave out.
    pub blocked_domains: Vec<String>,
}

/// One part of a system prompt. It is serialised once, and clones share the bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SystemText(pub(crate) Option<Bytes>);

impl SystemText {
    /// A part that says `text`. A blank one is never sent, since the API would refuse it.
    pub fn new(text: &str) -> Self {
        let block = || json!({ "type": "text", "text": text }).to_string().into();
        Self((!text.trim().is_empty()).then(block))
    }

    /// Its size as JSON, in bytes.
    pub fn byte_len(&self) -> usize {
        self.0.as_ref().map_or(0, Bytes::len)
    }
}
