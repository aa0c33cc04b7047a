//! Reads the messages of a session.
//!
//! Which entries are messages is known only at the end of a transcript, so it is read twice: once
//! for a small index, and again for the text of the messages that are wanted.

mod chain;
mod index;
mod message;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use longrein_protocol::{SessionId, TaskId, parse_json, setters};
use serde::Serialize;

use self::index::{Index, Node};
use self::message::Source;
pub use self::message::{MessageKind, SessionMessage};
use crate::blocking::unblock;
use crate::error::{Error, Result};
use crate::key::{Part, SessionKey};
use crate::sessions::Sessions;
use crate::store::{self, CHUNKS_IN_FLIGHT, SessionStore};

/// Which messages to read. By default, all user and assistant messages of the main conversation.
#[derive(Debug, Clone, Default)]
pub struct MessageOptions {
    subagent: Option<TaskId>,
    include_system_messages: bool,
    include_hidden: bool,
    offset: usize,
    limit: Option<usize>,
}

impl MessageOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Reads the conversation of one of the session's [`subagents`](Sessions::subagents).
        #[doc(alias = "get_subagent_messages")]
        subagent(into TaskId);
        /// Whether to return notices and compaction boundaries too.
        include_system_messages(value bool);
        /// Whether what was written for the model alone, such as attachments, counts among the
        /// system messages. An engine needs it to resume.
        #[doc(hidden)] // Not API: it serves longrein's own crates.
        include_hidden(value bool);
        /// Skips this many messages.
        offset(value usize);
        /// Returns at most this many messages.
        limit(value usize);
    }
}

/// A page of a conversation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct History {
    /// The messages, oldest first.
    pub messages: Vec<SessionMessage>,
    /// The number of messages on all pages.
    pub total: usize,
    /// The lines of the transcript that could not be read.
    pub damage: Vec<Damage>,
}

/// A line of a transcript that is not an entry, such as one that a crash cut short.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// Its number, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub reason: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} of the transcript is damaged ({})", self.line, self.reason)
    }
}

/// The messages of a conversation, oldest first, read as they are asked for.
pub struct MessageStream {
    messages: BoxStream<'static, Result<SessionMessage>>,
    total: usize,
    damage: Vec<Damage>,
}

impl MessageStream {
    /// The next message, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<SessionMessage>> {
        self.messages.next().await
    }

    /// The number of messages, before any offset or limit.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The lines of the transcript that could not be read. It is complete from the start.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }
}

impl Stream for MessageStream {
    type Item = Result<SessionMessage>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.messages.poll_next_unpin(cx)
    }
}

impl fmt::Debug for MessageStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MessageStream").field("total", &self.total).finish_non_exhaustive()
    }
}

impl Sessions {
    /// Reads the conversation as a resume would see it: the latest branch, from the last
    /// compaction on.
    #[doc(alias = "get_session_messages")]
    pub async fn messages(
        &self,
        id: impl Into<SessionId>,
        options: MessageOptions,
    ) -> Result<History> {
        let MessageStream { messages, total, damage } = self.stream_messages(id, options).await?;
        Ok(History { messages: messages.try_collect().await?, total, damage })
    }

    /// Like [`messages`](Self::messages), but holds only a little of the text at a time.
    pub async fn stream_messages(
        &self,
        id: impl Into<SessionId>,
        options: MessageOptions,
    ) -> Result<MessageStream> {
        let key = self.locate(id).await?.key;
        let (part, source) = self.source(&key, options.subagent).await?;
        let mut index = store::parse_chunks(&*self.store, &key, &part, Index::of_chunk)
            .try_fold(Index::default(), async |index, next| Ok(index.followed_by(next)))
            .await?;
        // A subagent's entry is no part of the main conversation, whichever file it is in.
        index.nodes.retain(|node| !(part.is_main() && node.is_sidechain));

        if options.include_hidden {
            index
                .nodes
                .iter_mut()
                .for_each(|node| _ = node.shown.get_or_insert(MessageKind::System));
        }
        let (mut order, Index { nodes, damage, .. }) =
            unblock(move || Ok((chain::conversation(&index), index))).await?;
        let is_wanted = |kind| kind != MessageKind::System || options.include_system_messages;
        order.retain(|&at| nodes[at].shown.is_some_and(is_wanted));
        let total = order.len();
        let page = order.into_iter().skip(options.offset).take(options.limit.unwrap_or(total));
        let page = page.map(move |at| nodes[at].clone());
        let messages = fetch(Arc::new((self.store.clone(), key, part, source)), page);
        Ok(MessageStream { messages, total, damage })
    }

    /// The ids of the subagents that the session started, sorted.
    #[doc(alias = "list_subagents")]
    pub async fn subagents(&self, id: impl Into<SessionId>) -> Result<Vec<TaskId>> {
        let parts = self.store.parts(&self.locate(id).await?.key).await?;
        let mut ids: Vec<_> = parts.iter().filter_map(Part::subagent).map(TaskId::from).collect();
        ids.sort();
        Ok(ids)
    }

    async fn source(&self, key: &SessionKey, subagent: Option<TaskId>) -> Result<(Part, Source)> {
        let session_id = key.id().clone();
        let Some(subagent) = subagent else {
            return Ok((Part::MAIN, Source { session_id, ..Source::default() }));
        };
        let mut parts = self.store.parts(key).await?.into_iter();
        let part = parts.find(|part| part.subagent() == Some(subagent.as_str()));
        let part = part.ok_or(Error::SubagentNotFound(subagent))?;
        let metadata = match part.metadata() {
            Some(metadata) => store::load(&*self.store, key, &metadata).await?.pop(),
            None => None,
        };
        let source = metadata.and_then(|entry| parse_json(entry.as_str()).ok());
        Ok((part, Source { session_id, ..source.unwrap_or_default() }))
    }
}

type Transcript = Arc<(Arc<dyn SessionStore>, SessionKey, Part, Source)>;

/// Reads each chunk again, once for every run of `nodes` that lies in it.
fn fetch(
    transcript: Transcript,
    nodes: impl Iterator<Item = Node> + Send + 'static,
) -> BoxStream<'static, Result<SessionMessage>> {
    let mut nodes = nodes.peekable();
    let runs = std::iter::from_fn(move || {
        let cursor = nodes.peek()?.cursor;
        let run = std::iter::from_fn(|| nodes.next_if(|node| node.cursor == cursor));
        Some((cursor, run.collect::<Vec<_>>()))
    });
    let read = move |(cursor, run): (u64, Vec<Node>)| {
        let transcript = transcript.clone();
        async move {
            let (store, key, part, _) = &*transcript;
            let text = store.read(key, part, cursor).await?.lines;
            let extract = move || {
                let message = |node| SessionMessage::extract(&text, node, &transcript.3);
                let messages = run.iter().map(message).collect::<Option<Vec<_>>>();
                messages.ok_or_else(|| Error::store("the transcript was replaced while being read"))
            };
            Ok(stream::iter(unblock(extract).await?).map(Ok))
        }
    };
    stream::iter(runs).map(read).buffered(CHUNKS_IN_FLIGHT).try_flatten().boxed()
}
