//! The blocks that a message's content is made of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::macros::{apply, keyword, record, union};
use crate::tool::ToolInput;
use crate::{JsonObject, ServerToolResultBlock, ToolUseId};

/// Text, or a list of blocks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    /// Plain text.
    Text(String),
    /// Blocks, in order.
    Blocks(Vec<ContentBlock>),
}

impl Content {
    /// The blocks. Plain text has none.
    pub fn blocks(&self) -> &[ContentBlock] {
        match self {
            Self::Text(_) => &[],
            Self::Blocks(blocks) => blocks,
        }
    }

    /// Each piece of text, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let plain = match self {
            Self::Text(text) => Some(text.as_str()),
            Self::Blocks(_) => None,
        };
        plain.into_iter().chain(self.blocks().iter().filter_map(ContentBlock::as_text))
    }

    /// All the text, a line for each piece.
    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }
}

impl Default for Content {
    fn default() -> Self {
        Self::Blocks(Vec::new())
    }
}

/// One piece of a message.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ContentBlock {
    /// Text.
    Text(TextBlock),
    /// The model's reasoning.
    Thinking(ThinkingBlock),
    /// Reasoning that the API has encrypted.
    RedactedThinking(RedactedThinkingBlock),
    /// A picture.
    Image(ImageBlock),
    /// A PDF or a text document.
    Document(DocumentBlock),
    /// A passage that the model can cite.
    SearchResult(SearchResultBlock),
    /// A call of a tool that the engine runs.
    ToolUse(ToolUseBlock),
    /// What such a call returned.
    ToolResult(ToolResultBlock),
    /// A tool that a search made available.
    ToolReference(ToolReferenceBlock),
    /// A call of a tool that the API runs.
    ServerToolUse(ToolUseBlock),
    /// What the API's web search found.
    WebSearchToolResult(ServerToolResultBlock),
    /// What the API fetched.
    WebFetchToolResult(ServerToolResultBlock),
    /// What the API's advisor said.
    AdvisorToolResult(ServerToolResultBlock),
    /// The output of code that the API ran.
    CodeExecutionToolResult(ServerToolResultBlock),
    /// The output of a command that the API ran.
    BashCodeExecutionToolResult(ServerToolResultBlock),
    /// The outcome of a file operation in the API's container.
    TextEditorCodeExecutionToolResult(ServerToolResultBlock),
    /// The tools that the API's tool search found.
    ToolSearchToolResult(ServerToolResultBlock),
    /// A call of an MCP tool that the API makes itself.
    McpToolUse(ToolUseBlock),
    /// What such a call returned.
    McpToolResult(ToolResultBlock),
    /// A file placed in the API's container.
    ContainerUpload(FileSource),
    /// The API's summary of the conversation so far.
    Compaction(CompactionBlock),
}

impl ContentBlock {
    /// A text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(TextBlock { text: text.into(), ..TextBlock::default() })
    }

    /// A picture from the bytes of a file. The API takes `image/png`, `image/jpeg`, `image/gif`
    /// and `image/webp`.
    pub fn image(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::Image(ImageBlock { source: Source::base64(media_type, bytes), ..Default::default() })
    }

    /// A document from the bytes of a PDF file.
    pub fn pdf(bytes: impl AsRef<[u8]>) -> Self {
        let source = Source::base64("application/pdf", bytes);
        Self::Document(DocumentBlock { source, ..Default::default() })
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(block) => Some(&block.text),
            _ => None,
        }
    }
}

/// Text.
#[apply(record)]
pub struct TextBlock {
    /// The text.
    pub text: String,
    /// The sources that support it.
    pub citations: Option<Vec<Citation>>,
    /// Ends a cached prefix here.
    pub cache_control: Option<CacheControl>,
}

/// The passage that a piece of text rests on. Which positions are set depends on `kind`.
#[apply(record)]
pub struct Citation {
    /// How the passage is located, such as `char_location` or `page_location`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The passage.
    pub cited_text: String,
    /// Which of the request's documents holds it.
    pub document_index: Option<u32>,
    /// That document's title.
    pub document_title: Option<String>,
    /// Its first character.
    pub start_char_index: Option<u64>,
    /// The character after its last.
    pub end_char_index: Option<u64>,
    /// Its first page.
    pub start_page_number: Option<u32>,
    /// The page after its last.
    pub end_page_number: Option<u32>,
    /// Its first block.
    pub start_block_index: Option<u32>,
    /// The block after its last.
    pub end_block_index: Option<u32>,
    /// Which of the request's search results holds it.
    pub search_result_index: Option<u32>,
    /// The title of the page or search result.
    pub title: Option<String>,
    /// The address of the page.
    pub url: Option<String>,
}

/// A mark that ends a cached prefix of the prompt.
#[apply(record)]
pub struct CacheControl {
    /// The kind of cache: `ephemeral`.
    #[serde(rename = "type")]
    pub kind: String,
    /// How long the entry lives.
    pub ttl: Option<CacheTtl>,
}

/// How long a prompt stays cached.
#[apply(keyword)]
pub enum CacheTtl {
    /// Five minutes.
    FiveMinutes = "5m",
    /// An hour.
    OneHour = "1h",
}

/// The model's reasoning.
#[apply(record)]
pub struct ThinkingBlock {
    /// The reasoning. Empty when its display is omitted.
    pub thinking: String,
    /// Proves to the API that the block is unchanged.
    pub signature: Option<String>,
}

/// Reasoning that the API has encrypted.
#[apply(record)]
pub struct RedactedThinkingBlock {
    /// The encrypted reasoning.
    pub data: String,
}

/// A picture.
#[apply(record)]
pub struct ImageBlock {
    /// Where its bytes are.
    pub source: Source,
}

/// A PDF or a text document.
#[apply(record)]
pub struct DocumentBlock {
    /// Where its bytes are.
    pub source: Source,
    /// Its title.
    pub title: Option<String>,
    /// What the model should know about it.
    pub context: Option<String>,
    /// Switches for citing it, such as `enabled`.
    pub citations: Option<BTreeMap<String, bool>>,
}

/// Where the bytes of a picture or document are.
#[apply(union)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Source {
    /// Here, in Base64.
    Base64(InlineSource),
    /// Here, as text.
    Text(InlineSource),
    /// Here, as blocks.
    Content(ContentSource),
    /// On the web.
    Url(UrlSource),
    /// In the Files API.
    File(FileSource),
}

impl Source {
    fn base64(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::Base64(InlineSource {
            media_type: media_type.into(),
            data: base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes),
            ..InlineSource::default()
        })
    }
}

/// Data that travels in the message.
#[apply(record)]
pub struct InlineSource {
    /// Its media type.
    pub media_type: String,
    /// The data.
    pub data: String,
}

/// A document made of blocks.
#[apply(record)]
pub struct ContentSource {
    /// The blocks.
    pub content: Content,
}

/// Data on the web.
#[apply(record)]
pub struct UrlSource {
    /// Its address.
    pub url: String,
}

/// Data in the Files API.
#[apply(record)]
pub struct FileSource {
    /// The file.
    pub file_id: String,
}

/// A passage that the model can cite.
#[apply(record)]
pub struct SearchResultBlock {
    /// Where it comes from.
    pub source: String,
    /// Its title.
    pub title: String,
    /// Its text blocks.
    pub content: Vec<ContentBlock>,
}

/// A tool call.
#[apply(record)]
#[doc(alias("ServerToolUseBlock", "SDKDeferredToolUse"))]
pub struct ToolUseBlock {
    /// Pairs the call with its result.
    pub id: ToolUseId,
    /// The tool.
    pub name: String,
    /// The arguments, as the model wrote them.
    pub input: JsonObject,
    /// The MCP server, for a call that the API makes itself.
    pub server_name: Option<String>,
}

impl ToolUseBlock {
    /// The call `id` of the tool `name`.
    pub fn new(id: impl Into<ToolUseId>, name: impl Into<String>, input: JsonObject) -> Self {
        Self { id: id.into(), name: name.into(), input, ..Self::default() }
    }

    /// The arguments, in the type of the tool. The field `input` has them as JSON.
    #[inline]
    pub fn input(&self) -> ToolInput {
        ToolInput::parse(&self.name, &self.input)
    }
}

/// What a tool call returned.
#[apply(record)]
pub struct ToolResultBlock {
    /// The call.
    pub tool_use_id: ToolUseId,
    /// What the model is shown.
    pub content: Option<Content>,
    /// Whether the call failed or was denied.
    pub is_error: Option<bool>,
}

impl ToolResultBlock {
    /// The text that the model is shown.
    pub fn text(&self) -> String {
        self.content.as_ref().map(Content::text).unwrap_or_default()
    }
}

/// A tool that a search made available.
#[apply(record)]
pub struct ToolReferenceBlock {
    /// The tool.
    pub tool_name: String,
}

/// The API's summary of a conversation, or a piece of it in a stream.
#[apply(record)]
pub struct CompactionBlock {
    /// The summary.
    pub content: Option<String>,
    /// State that the API needs back unchanged.
    pub encrypted_content: Option<String>,
}
