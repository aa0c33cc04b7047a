//! The embedded engine of longrein: an agent loop that runs as a task of your process.
//!
//! [`start`] gives a [`Link`], which speaks Claude Code's stream-json protocol in typed frames. The
//! engine does what its host asks. Programs use it through the `longrein` crate, which adds the
//! safe defaults.
//!
//! ```
//! use futures_util::StreamExt;
//! use longrein_engine::{Resources, start};
//! use longrein_protocol::{Content, EngineFrame, HostFrame, Message, SessionConfig, UserMessage};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let api = longrein_testkit::ScriptedApi::start([longrein_testkit::Reply::text("4")]).await?;
//! # let sealed = longrein_testkit::Sealed::new(&api)?;
//! let mut config = SessionConfig::default();
//! # (config.env.cleared, config.cwd) = (true, Some(sealed.cwd().into()));
//! # sealed.env().into_iter().for_each(|(name, value)| config.env.set(name, value));
//! let mut link = start(config, Resources::default()).await?;
//! let prompt = UserMessage::new(Content::Text("What is 2 + 2?".into()));
//! link.send(HostFrame::User(Box::new(prompt)));
//! link.close();
//! while let Some(frame) = link.next().await {
//!     if let EngineFrame::Message(Message::Result(result)) = frame {
//!         assert_eq!(result.text(), "4");
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod agent;
mod blocking;
mod checklist;
mod context;
mod error;
mod hooks;
mod host;
mod link;
mod mcp;
mod pipeline;
mod project;
mod prompt;
mod resources;
mod session;
mod setup;
mod subagent;
mod tasks;
mod text;
mod tool;
mod transcript;
mod wire;

pub use error::Error;
pub use hooks::{lacks_occasion, raises};
pub use link::{Link, start};
pub use longrein_api::{LongPrompt, Model, Models, Prices, ThinkingSupport};
pub use resources::Resources;
pub use session::PROTOCOL_RELEASE;
