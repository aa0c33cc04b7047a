//! A conversation of many turns.

use std::ops::Deref;
use std::sync::Arc;

use longrein_protocol::{Decision, MessageId, Priority};
use tracing::Span;

use crate::connection::{self, Command, Inbox, Session};
use crate::messages::message_stream;
use crate::trace::RunSpan;
use crate::{Controls, Input, Options, PendingCall, Prompt, Query, Result};

/// A conversation with an agent.
///
/// Clones share the session, which ends when the last is dropped. It dereferences to its
/// [`Controls`].
///
/// ```no_run
/// # async fn example() -> longrein::Result<()> {
/// use longrein::{Client, Options};
///
/// let client = Client::connect(Options::new()).await?;
/// client.send("Read src/lib.rs").await?.finish().await?;
/// let answer = client.send("What would you change?").await?.finish().await?;
/// println!("{}", answer.text());
/// client.close().await?;
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "ClaudeSDKClient")]
pub struct Client {
    session: Arc<Session>,
}

impl Client {
    /// Starts an engine, and waits until it is ready for a prompt.
    pub async fn connect(options: Options) -> Result<Self> {
        Ok(Self::new(connection::connect(options).await?))
    }

    /// Carries on a conversation whose call was deferred. The turn is that call and what follows.
    ///
    /// [`resume`](crate::resume) says more.
    pub async fn resume(
        pending: PendingCall,
        decision: Decision,
        options: Options,
    ) -> Result<(Self, Turn)> {
        let (outbox, inbox) = options.mailbox();
        let (session, id) = connection::resume(pending, decision, options, Some(outbox)).await?;
        Ok((Self::new(session), Turn { id, inbox }))
    }

    pub(crate) fn new(session: Session) -> Self {
        Self { session: Arc::new(session) }
    }

    /// Sends a prompt, which runs once the turns before it have ended.
    #[doc(alias = "query")]
    pub async fn send(&self, prompt: impl Into<Prompt>) -> Result<Turn> {
        let prompt = self.address(prompt.into(), Priority::Later)?;
        let id = prompt.id.clone();
        let (outbox, inbox) = self.session.background.sibling();
        self.command(Command::Send(prompt, outbox, Span::current()))?;
        Ok(Turn { id, inbox })
    }

    /// The messages that belong to no prompt: background work, and the turns that the engine starts
    /// by itself when that work ends.
    ///
    /// They are kept until they are read. Each goes to one reader.
    pub fn background(&self) -> Background {
        Background { inbox: self.session.background.another_reader() }
    }

    /// A handle to this session that does not keep it open.
    pub fn controls(&self) -> Controls {
        self.session.controls.clone()
    }

    /// Hands the session over to one run.
    pub(crate) fn into_query(self, input: Input, span: RunSpan) -> Query {
        // If the session has already ended, its messages say why.
        _ = self.command(Command::Run(input, span));
        let inbox = self.session.background.another_reader();
        Query::new(self, inbox)
    }
}

impl Deref for Client {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.session.controls
    }
}

/// The messages of one prompt, up to its result.
///
/// Dropping it discards the messages, and the turn runs on.
#[derive(Debug)]
pub struct Turn {
    id: MessageId,
    inbox: Inbox,
}

impl Turn {
    /// The prompt's id, which [`Controls::rewind_files`] takes.
    pub fn prompt_id(&self) -> &MessageId {
        &self.id
    }
}

message_stream!(Turn, finishes);

/// The messages of a session that belong to no prompt. It ends with the session.
#[derive(Debug)]
pub struct Background {
    inbox: Inbox,
}

message_stream!(Background);
