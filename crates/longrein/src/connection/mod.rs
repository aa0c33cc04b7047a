//! The host's side of a session, whatever the engine.
//!
//! One task, the [`actor`], owns the transport. Handles send it [`Command`]s, and read what it has
//! put in their [`mailbox`].

mod actor;
mod mailbox;
mod offer;
mod requests;
mod servers;
mod shared;
mod spill;
mod start;
mod tasks;
mod timers;
mod transcript;
mod turns;

use std::collections::BTreeMap;
use std::path::PathBuf;

use longrein_protocol::{Decision, HostRequest, RequestId};
pub(crate) use mailbox::{Inbox, Outbox, mailbox};
use serde_json::Value;
pub(crate) use servers::RequiredServers;
pub(crate) use shared::Shared;
pub(crate) use start::{connect, resume};
use tokio::sync::oneshot;
use tokio_util::sync::DropGuard;
use tracing::Span;
pub(crate) use transcript::Transcript;

use crate::prompt::Addressed;
use crate::trace::RunSpan;
use crate::{AnyMcpServer, Controls, Input, Result};

pub(crate) type Done<T = ()> = oneshot::Sender<Result<T>>;

pub(crate) enum Command {
    /// Queue a prompt whose messages go to this mailbox, and whose turn belongs under this span.
    Send(Addressed, Outbox, Span),
    /// Run these prompts with every message in the session's own mailbox, and then end.
    Run(Input, RunSpan),
    Steer(Addressed, Done),
    Interrupt(Done),
    Answer(RequestId, Decision, Done),
    Request(HostRequest, Done<Value>),
    SetMcpServers(BTreeMap<String, AnyMcpServer>, Done<Value>),
    /// A spare now knows its directory, and so where its transcript goes.
    Claimed(Transcript, PathBuf),
}

/// A running session, which ends when this is dropped.
#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) controls: Controls,
    /// What belongs to no prompt that has a mailbox of its own.
    pub(crate) background: Inbox,
    _stop: DropGuard,
}
