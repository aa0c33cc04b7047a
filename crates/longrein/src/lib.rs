//! The Claude Agent SDK for Rust.
//!
//! [`query`] runs one task, and a [`Client`] holds a conversation. [`Options`] sets up either.
//!
//! ```no_run
//! use longrein::{Client, Engine, Message, Options, PermissionMode, query};
//!
//! # #[cfg(feature = "embedded")]
//! # async fn example() -> longrein::Result<()> {
//! // One answer. `finish` waits until the run is over and is Ok only for a completed run.
//! let done = query("What is 2 + 2?", Options::new()).await?.finish().await?;
//! println!("{}", done.text());
//!
//! // A task, streamed, in-process. `Query` and `Turn` are Streams, with an inherent `next`.
//! let options = Options::new()
//!     .engine(Engine::Embedded)
//!     .cwd("repo")
//!     .permission_mode(PermissionMode::AcceptEdits)
//!     .allowed_tools(["Bash(cargo test *)"]);
//! let mut run = query("Fix the failing test", options).await?;
//! while let Some(message) = run.next().await {
//!     if let Message::Assistant(reply) = message? { print!("{}", reply.text()); }
//! }
//!
//! // A conversation. Each Turn is a stream of its own messages.
//! let options = Options::new().cli_path("bin/claude").include_partial_messages(true);
//! let client = Client::connect(options).await?;
//! let first = client.send("Read src/lib.rs").await?.finish().await?;
//! client.close().await?;
//! # Ok(()) }
//! ```
//!
//! The types that most programs need are here; [`protocol`] has every wire type. What the API
//! takes from other libraries is re-exported, so that you can name the versions that it uses.

mod callback;
mod client;
mod connection;
mod controls;
mod error;
mod mcp;
mod messages;
mod opaque;
mod options;
mod outcome;
mod prompt;
mod query;
mod schema;
pub mod sessions;
pub mod settings;
mod structured;
#[cfg(feature = "terminal")]
pub mod terminal;
mod trace;
mod transport;
mod warm;

pub use callback::{Answer, AnswerError, Approval, CallContext, Matcher, PendingCall, Questions};
pub use client::{Background, Client, Turn};
pub use controls::{Controls, PluginReload, SettingsPatch};
pub use error::{BoxError, Error, Result, Wait};
#[doc(inline)]
pub use longrein_protocol as protocol;
pub use longrein_protocol::tool::{ToolInput, ToolOutput};
pub use longrein_protocol::{
    AgentDefinition, Approver, AssistantMessage, ContentBlock, Decision, Destination, Effort,
    Message, MessageId, PermissionMode, Plugin, PreviewFormat, RemoteServer, ResultMessage,
    SandboxSettings, SessionId, SettingSource, StdioServer, SystemMessage, SystemPrompt, Thinking,
    UserMessage, hook,
};
#[cfg(feature = "rmcp")]
pub use mcp::RmcpServer;
pub use mcp::{AnyMcpServer, IntoToolResult, Tool, ToolResult, ToolServer, tool};
pub use options::{BackgroundWork, Options};
pub use outcome::{Limit, Outcome};
pub use prompt::{Input, Prompt};
pub use query::{Query, query, resume};
#[cfg(feature = "rmcp")]
#[doc(no_inline)]
pub use rmcp;
pub use structured::query_as;
pub use transport::{Engine, Launch, MINIMUM_CLI_VERSION, Transport};
pub use warm::{Claim, Pool, PoolOptions, Spare, Warm, prewarm, startup};
#[doc(no_inline)]
pub use {futures_util::Stream, schemars, serde_json, tokio_util::sync::CancellationToken};

/// The embedded engine's table of models: their aliases, limits and prices.
#[cfg(feature = "embedded")]
pub mod models {
    pub use longrein_engine::{LongPrompt, Model, Models, Prices, ThinkingSupport};
}

const _: () = {
    const fn shared<T: Clone + Send + Sync>() {}
    const fn sent<T: Send + Sync + Unpin>() {}
    shared::<(Options, Client, Controls, Pool, Error)>();
    sent::<(Query, Turn, Background, Warm, Spare)>();
};
