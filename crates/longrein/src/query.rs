//! One run, from its prompt to the end of all that it started.

use std::ops::Deref;

use longrein_protocol::Decision;

use crate::connection::{self, Inbox};
use crate::messages::message_stream;
use crate::trace::RunSpan;
use crate::{Client, Controls, Input, Options, PendingCall, Result};

/// Starts an engine and runs `input` on it.
///
/// ```no_run
/// # async fn example() -> longrein::Result<()> {
/// use longrein::{Options, query};
///
/// let done = query("What is 2 + 2?", Options::new()).await?.finish().await?;
/// println!("{}", done.text());
/// # Ok(()) }
/// ```
pub fn query(
    input: impl Into<Input>,
    options: Options,
) -> impl Future<Output = Result<Query>> + Send {
    let input = input.into();
    async move {
        let mut span = RunSpan::begin();
        Ok(span.start(Client::connect(options)).await?.into_query(input, span))
    }
}

/// Decides a deferred call, and carries its run on. Any process can do this.
///
/// The call runs at most once: deciding it a second time is [`Error::NotPending`]. `options` must
/// offer its tool again. The working directory and permission mode are those at the deferral, unless
/// `options` sets them. Hooks still see the call, and can deny it, but cannot defer it again.
///
/// [`Error::NotPending`]: crate::Error::NotPending
pub async fn resume(pending: PendingCall, decision: Decision, options: Options) -> Result<Query> {
    let mut span = RunSpan::begin();
    let (session, _) = span.start(connection::resume(pending, decision, options, None)).await?;
    Ok(Client::new(session).into_query(Input::none(), span))
}

/// A run: every message of its session, in order, until nothing more can happen.
///
/// That is after the last prompt's result, and after any background work and the turns that it
/// causes. Dropping it ends the session. It dereferences to its [`Controls`].
#[derive(Debug)]
#[must_use = "dropping a query stops it"]
pub struct Query {
    client: Client,
    inbox: Inbox,
}

impl Query {
    pub(crate) fn new(client: Client, inbox: Inbox) -> Self {
        Self { client, inbox }
    }

    /// A handle to this session that does not keep it open.
    pub fn controls(&self) -> Controls {
        self.client.controls()
    }
}

message_stream!(Query, finishes);

impl Deref for Query {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.client
    }
}
