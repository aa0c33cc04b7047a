//! The host's end of a session.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::Stream;
use futures_util::future::BoxFuture;
use longrein_protocol::{EngineFrame, HostFrame, SessionConfig};
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;

use crate::host::{Frames, Host};
use crate::{Error, Resources, session, setup};

/// Starts a session, as a task of the current runtime.
///
/// All its data comes from `config`. Of an `initialize` request it takes only the hooks and the
/// names of in-process MCP servers.
///
/// # Errors
///
/// The configuration is invalid or unsupported, or the transcript cannot be claimed.
pub fn start(
    config: SessionConfig,
    resources: Resources,
) -> BoxFuture<'static, Result<Link, Error>> {
    // An `async fn` is compiled by each crate that awaits it, and with this one the whole engine.
    Box::pin(async move {
        let (host, frames) = Host::new();
        let (agent, past) = setup::build(config, resources, host).await?;
        let (input, from_host) = mpsc::unbounded_channel();
        let _abandon = agent.scope.session.abandoned.clone().drop_guard();
        tokio::spawn(session::serve(agent, past, from_host));
        Ok(Link { input: Some(input), frames, _abandon })
    })
}

/// A running session: a stream of the engine's frames, and a way to send it the host's.
///
/// The stream ends once the transcript is stored and its lease released. A session whose frames are
/// not read soon waits. Dropping the link stops the session and its processes.
pub struct Link {
    input: Option<mpsc::UnboundedSender<HostFrame>>,
    frames: Frames,
    _abandon: DropGuard,
}

impl Link {
    /// Sends a frame, without waiting. After [`close`](Self::close) it does nothing.
    pub fn send(&mut self, frame: HostFrame) {
        if let Some(input) = &self.input {
            // If the session has ended, the end of the stream says so.
            _ = input.send(frame);
        }
    }

    /// Ends the input. The session finishes the prompts that it has, and then ends. Whatever it
    /// asks of the host from then on fails, so a call that needs approval is denied.
    pub fn close(&mut self) {
        self.input = None;
    }
}

impl Stream for Link {
    type Item = EngineFrame;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<EngineFrame>> {
        self.frames.poll_next(cx)
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("closed", &self.input.is_none()).finish_non_exhaustive()
    }
}

// A host must be able to start and drive a session from any task.
const _: fn() = || {
    fn movable(_: impl Future<Output = Result<impl Stream + Send + Unpin, Error>> + Send) {}
    movable(start(SessionConfig::default(), Resources::default()));
};
