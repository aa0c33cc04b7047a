//! The system prompt.

use std::path::PathBuf;

use crate::setters;

/// A system prompt. A string converts into one, and the default is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemPrompt {
    /// What it starts from.
    pub base: PromptBase,
    /// Text to add at the end.
    pub append: Option<String>,
    /// Whether the preset's per-user parts move to the first message.
    pub exclude_dynamic_sections: bool,
    /// Whether the conversation keeps the prompt that it began with.
    pub snapshot: Option<bool>,
}

/// What a [`SystemPrompt`] starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum PromptBase {
    /// These blocks of text.
    Blocks(Vec<String>),
    /// The text of a file on the engine's machine.
    File(PathBuf),
    /// The engine's own prompt for a coding agent.
    Preset,
}

impl Default for PromptBase {
    fn default() -> Self {
        Self::Blocks(Vec::new())
    }
}

impl SystemPrompt {
    /// As one of [`blocks`](Self::blocks), this parts the text that sessions share in the prompt
    /// cache from the text that differs between them.
    #[doc(alias = "SYSTEM_PROMPT_DYNAMIC_BOUNDARY")]
    pub const DYNAMIC_BOUNDARY: &str = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__";

    /// The engine's own prompt for a coding agent.
    #[doc(alias = "claude_code")]
    pub fn preset() -> Self {
        Self { base: PromptBase::Preset, ..Self::default() }
    }

    /// Your own prompt, in several blocks.
    pub fn blocks(blocks: impl IntoIterator<Item: Into<String>>) -> Self {
        let blocks = blocks.into_iter().map(Into::into).collect();
        Self { base: PromptBase::Blocks(blocks), ..Self::default() }
    }

    /// The text of a file. A relative path starts at the working directory.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { base: PromptBase::File(path.into()), ..Self::default() }
    }

    setters! {
        /// Adds text at the end.
        append(into String);
        /// Moves the preset's per-user parts, such as the working directory, to the first message,
        /// so that all users share one cached prompt.
        exclude_dynamic_sections(value bool);
        /// Whether a resumed conversation keeps the prompt that it began with.
        snapshot(value bool);
    }
}

impl From<String> for SystemPrompt {
    fn from(text: String) -> Self {
        Self::blocks([text])
    }
}

impl From<&str> for SystemPrompt {
    fn from(text: &str) -> Self {
        Self::blocks([text])
    }
}
