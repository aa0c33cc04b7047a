//! The one seam between a host and its engine.

mod cli;
#[cfg(feature = "embedded")]
mod embedded;

pub(crate) use cli::CliOptions;
pub use cli::{Launch, MINIMUM_CLI_VERSION};
use futures_util::Stream;
use futures_util::future::BoxFuture;
use longrein_protocol::{EngineFrame, EngineInfo, HostFrame, SessionConfig};

use crate::opaque::Opaque;
use crate::{Options, Result};

/// What runs the agent. It is never guessed, and one never stands in for the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The user's Claude Code, as a child process. It has every Claude Code feature, the cloud
    /// providers, and the user's own sign-in.
    #[default]
    Cli,
    /// longrein's own agent loop, as tasks in this process. It needs nothing installed, only an API
    /// key or a gateway token, and a process can hold thousands of sessions.
    #[cfg(feature = "embedded")]
    Embedded,
}

/// A link to an engine: typed frames in, typed frames out.
///
/// The stream ends when the engine is gone, and an `Err` ends the session. Dropping a transport must
/// stop its engine. To reach Claude Code, start it as [`Launch`] says, write each frame as a line of
/// JSON, and read its lines with [`EngineFrame::decode`].
pub trait Transport: Stream<Item = Result<EngineFrame>> + Send + Unpin + 'static {
    /// Queues a frame. It must not wait, since the engine may be waiting to be read; a link that has
    /// broken says so in the stream.
    fn send(&mut self, frame: HostFrame);

    /// Ends the engine's input, after the frames that are queued. The stream should end soon after.
    fn close(&mut self);

    /// Refuses an engine that cannot be worked with, given what it says of itself.
    fn accept(&self, engine: &EngineInfo) -> Result<()> {
        let _ = engine;
        Ok(())
    }
}

pub(crate) type Connector =
    Opaque<dyn Fn(SessionConfig) -> BoxFuture<'static, Result<Box<dyn Transport>>> + Send + Sync>;

pub(crate) async fn open(options: &Options) -> Result<Box<dyn Transport>> {
    match (&options.connector, options.host.engine) {
        (Some(connect), _) => connect((*options.config).clone()).await,
        #[cfg(feature = "embedded")]
        (None, Engine::Embedded) => Ok(Box::new(embedded::Embedded::start(options).await?)),
        (None, Engine::Cli) => {
            Ok(Box::new(cli::CliTransport::spawn(&options.config, &options.cli)?))
        }
    }
}
