//! The fields of an entry that this crate acts on, borrowed and decoded only when asked for.

use std::borrow::Cow;

use longrein_protocol::parse_json;
use memchr::memmem;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// The `type` of entries that label a session or record something about it.
pub(crate) mod kind {
    pub(crate) const TITLE: &str = "custom-title";
    pub(crate) const AI_TITLE: &str = "ai-title";
    pub(crate) const TAG: &str = "tag";
    pub(crate) const SUMMARY: &str = "summary";
    pub(crate) const LAST_PROMPT: &str = "last-prompt";
    pub(crate) const RELOCATED: &str = "relocated";
    pub(crate) const COST: &str = "cost-state";
    // These two are longrein's own. Claude Code skips types that it does not know.
    pub(crate) const ARCHIVED: &str = "longrein-archived";
    pub(crate) const RELEASED: &str = "longrein-call-released";

    /// Those that a [`Summary`](crate::Summary) reads.
    pub(crate) const SUMMARISED: [&str; 9] =
        [TITLE, AI_TITLE, TAG, SUMMARY, LAST_PROMPT, RELOCATED, COST, ARCHIVED, RELEASED];

    /// Those that have a `uuid` and a parent, and so make up the conversation.
    pub(crate) const CONVERSATION: [&str; 5] =
        ["user", "assistant", "system", "attachment", "progress"];
}

/// The `type` of the attachment that makes Claude Code run a call when the session is resumed.
pub(crate) const DEFERRAL: &str = "hook_deferred_tool";

/// A field of any JSON type, so that an entry of an unknown shape is never taken for damage.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(transparent)]
pub(crate) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub(crate) fn json(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    /// A string that needs no escapes, such as an id or a type.
    pub(crate) fn name(self) -> Option<&'a str> {
        self.json()?.strip_prefix('"')?.strip_suffix('"')
    }

    /// A string, unless it is empty.
    pub(crate) fn text(self) -> Option<String> {
        self.decode().filter(|text: &String| !text.is_empty())
    }

    pub(crate) fn is_true(self) -> bool {
        self.json() == Some("true")
    }

    pub(crate) fn decode<T: DeserializeOwned>(self) -> Option<T> {
        parse_json(self.json()?).ok()
    }

    pub(crate) fn view<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.json()?).ok()
    }

    /// Whether `token` occurs. One with quotes in it cannot match inside a string.
    pub(crate) fn mentions(self, token: &str) -> bool {
        self.json().is_some_and(|json| memmem::find(json.as_bytes(), token.as_bytes()).is_some())
    }

    /// The string under `key`, found without a parse where it comes first, as it nearly always does.
    fn leading(self, key: &str) -> Option<Cow<'a, str>> {
        let first = self.json()?.strip_prefix("{\"").and_then(|rest| rest.strip_prefix(key));
        match first.and_then(|rest| rest.strip_prefix("\":\"")) {
            Some(rest) => Some(rest.split_once('"')?.0.into()),
            None => Some(self.decode::<serde_json::Value>()?.get(key)?.as_str()?.to_owned().into()),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Row<'a> {
    #[serde(borrow)]
    r#type: Field<'a>,
    pub(crate) uuid: Field<'a>,
    pub(crate) parent_uuid: Field<'a>,
    pub(crate) timestamp: Field<'a>,
    pub(crate) message: Field<'a>,
    pub(crate) attachment: Field<'a>,
    pub(crate) compact_metadata: Field<'a>,
    pub(crate) is_sidechain: Field<'a>,
    pub(crate) is_meta: Field<'a>,
    pub(crate) is_compact_summary: Field<'a>,
    pub(crate) cwd: Field<'a>,
    pub(crate) git_branch: Field<'a>,
    pub(crate) entrypoint: Field<'a>,
    pub(crate) session_kind: Field<'a>,
    pub(crate) custom_title: Field<'a>,
    pub(crate) ai_title: Field<'a>,
    pub(crate) summary: Field<'a>,
    pub(crate) last_prompt: Field<'a>,
    pub(crate) tag: Field<'a>,
    pub(crate) relocated_cwd: Field<'a>,
    #[serde(rename = "totalCostUSD")]
    pub(crate) total_cost_usd: Field<'a>,
    pub(crate) archived: Field<'a>,
    pub(crate) tool_use_id: Field<'a>,
}

/// A prompt that joined a running turn.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct QueuedPrompt<'a> {
    #[serde(borrow)]
    pub(crate) prompt: Field<'a>,
    pub(crate) source_uuid: Field<'a>,
    #[serde(rename = "isMeta")]
    is_meta: Field<'a>,
}

impl<'a> Row<'a> {
    /// The error says why the line is not an entry.
    pub(crate) fn parse(line: &'a [u8]) -> Result<Self, String> {
        Self::parse_text(str::from_utf8(line).map_err(|error| error.to_string())?)
    }

    pub(crate) fn parse_text(line: &'a str) -> Result<Self, String> {
        if !line.starts_with('{') {
            return Err("not a JSON object".into());
        }
        serde_json::from_str(line).map_err(|error| error.to_string())
    }

    pub(crate) fn kind(&self) -> &'a str {
        self.r#type.name().unwrap_or_default()
    }

    /// The `uuid`, if this is a link in the conversation.
    pub(crate) fn link(&self) -> Option<&'a str> {
        self.uuid.name().filter(|_| kind::CONVERSATION.contains(&self.kind()))
    }

    /// The id that all blocks of one model reply share.
    pub(crate) fn reply_id(&self) -> Option<Cow<'a, str>> {
        (self.kind() == "assistant").then(|| self.message.leading("id"))?
    }

    pub(crate) fn is_tool_result(&self) -> bool {
        self.kind() == "user" && self.message.mentions("\"tool_use_id\"")
    }

    /// Whether a user or a host wrote this, rather than a tool or the engine.
    pub(crate) fn is_prompt(&self) -> bool {
        self.kind() == "user"
            && !self.is_meta.is_true()
            && !self.is_compact_summary.is_true()
            && !self.is_tool_result()
    }

    pub(crate) fn is_deferral(&self) -> bool {
        self.attaches(DEFERRAL)
    }

    pub(crate) fn queued_prompt(&self) -> Option<QueuedPrompt<'a>> {
        let queued: QueuedPrompt =
            self.attaches("queued_command").then(|| self.attachment.view())??;
        (!queued.is_meta.is_true() && queued.prompt.json().is_some()).then_some(queued)
    }

    pub(crate) fn blocks(&self) -> Vec<Block> {
        self.message.json().map(blocks).unwrap_or_default()
    }

    fn attaches(&self, kind: &str) -> bool {
        self.attachment.leading("type").is_some_and(|found| found == kind)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block {
    pub(crate) r#type: String,
    pub(crate) text: String,
    pub(crate) tool_use_id: Option<String>,
}

/// The `content` of a JSON object. Plain text is one text block.
pub(crate) fn blocks(message: &str) -> Vec<Block> {
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        content: Field<'a>,
    }
    let Ok(Message { content }) = serde_json::from_str(message) else { return Vec::new() };
    match content.text() {
        Some(text) => vec![Block { r#type: "text".into(), text, tool_use_id: None }],
        None => content.decode().unwrap_or_default(),
    }
}
