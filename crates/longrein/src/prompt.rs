//! What a program says to the agent.

use std::fmt;

use futures_util::FutureExt;
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use longrein_protocol::{Content, ContentBlock, MessageId, Origin, Priority, UserMessage};

use crate::{Error, Result};

/// One message to the agent. A string or a list of [`ContentBlock`]s converts into one.
///
/// Its text is literal: `@path` does not send a file, and `/name` does not run a command. Use
/// [`Prompt::command`] for text that may do both.
#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    message: Box<UserMessage>,
    is_command: bool,
}

impl Prompt {
    /// Literal text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Content::Text(text.into()))
    }

    /// Text in which `/name` runs a command and `@path` sends a file, with no approval. Never build
    /// it from text that a stranger wrote.
    pub fn command(text: impl Into<String>) -> Self {
        Self { is_command: true, ..Self::text(text) }
    }

    /// Adds a block, such as a picture.
    #[must_use]
    pub fn and(mut self, block: ContentBlock) -> Self {
        let mut blocks = match std::mem::take(&mut self.message.message.content) {
            // The API refuses a blank block.
            Content::Text(text) if text.trim().is_empty() => Vec::new(),
            Content::Text(text) => vec![ContentBlock::text(text)],
            Content::Blocks(blocks) => blocks,
        };
        blocks.push(block);
        self.message.message.content = Content::Blocks(blocks);
        self
    }

    /// With `false`, adds the prompt to the conversation without asking the model.
    #[must_use]
    pub fn should_query(mut self, should_query: bool) -> Self {
        self.message.should_query = Some(should_query);
        self
    }

    /// Says who the prompt comes from.
    #[must_use]
    pub fn origin(mut self, origin: Origin) -> Self {
        self.message.origin = Some(Box::new(origin));
        self
    }

    fn new(content: Content) -> Self {
        Self { message: Box::new(UserMessage::new(content)), is_command: false }
    }

    /// The frame for this prompt. Its id is always new, since the engine ignores one that it knows.
    pub(crate) fn address(self, priority: Priority, verbatim: bool) -> Result<Addressed> {
        let Self { mut message, is_command } = self;
        let content = &message.message.content;
        let has_media = content.blocks().iter().any(|block| block.as_text().is_none());
        if !has_media && content.texts().all(|text| text.trim().is_empty()) {
            return Err(Error::invalid("the prompt is empty"));
        }
        // The mark also drops the context that opens a turn, so it is only set where it matters.
        let literal = verbatim || (!is_command && content.texts().any(would_be_expanded));
        let id = MessageId::random();
        message.client_composed = literal.then_some(true);
        message.priority = Some(priority);
        message.uuid = Some(id.clone());
        Ok(Addressed { id, message })
    }
}

fn would_be_expanded(text: &str) -> bool {
    // JavaScript also counts a byte order mark as white space.
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
    start.starts_with('/') || text.contains('@')
}

/// A prompt that is ready for the engine.
#[derive(Debug, PartialEq)]
pub(crate) struct Addressed {
    pub(crate) id: MessageId,
    pub(crate) message: Box<UserMessage>,
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&String> for Prompt {
    fn from(text: &String) -> Self {
        Self::text(text)
    }
}

impl From<Vec<ContentBlock>> for Prompt {
    fn from(blocks: Vec<ContentBlock>) -> Self {
        Self::new(Content::Blocks(blocks))
    }
}

impl<const N: usize> From<[ContentBlock; N]> for Prompt {
    fn from(blocks: [ContentBlock; N]) -> Self {
        Vec::from(blocks).into()
    }
}

/// The prompts of a [`query`](crate::query): anything that converts into a [`Prompt`], or a stream
/// of them.
pub struct Input(pub(crate) BoxStream<'static, Result<Prompt>>);

impl Input {
    /// Prompts that run one after another. Each is taken when the turn before it has ended, and the
    /// run goes on until the stream does. A stream with no prompt ends it in [`Error::Invalid`].
    #[doc(alias = "stream_input")]
    pub fn stream(prompts: impl Stream<Item: Into<Prompt> + 'static> + Send + 'static) -> Self {
        let prompts = prompts.map(Into::into).boxed();
        let checked = prompts.into_future().map(|(first, rest)| match first {
            Some(first) => stream::iter([first]).chain(rest).map(Ok).boxed(),
            None => stream::iter([Err(Error::invalid("the stream of prompts is empty"))]).boxed(),
        });
        Self(checked.flatten_stream().boxed())
    }

    /// For a run whose one turn is already under way.
    pub(crate) fn none() -> Self {
        Self(stream::empty().boxed())
    }
}

impl<P: Into<Prompt>> From<P> for Input {
    fn from(prompt: P) -> Self {
        Self::stream(stream::iter([prompt.into()]))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
