//! The Messages API client of longrein's embedded engine.
//!
//! Sessions share an [`Http`] and a [`Models`] table. Each has its own [`Client`], which holds its
//! credentials, and its own [`Conversation`].
//!
//! ```
//! use longrein_api::{Client, Conversation, Event, Http, ModelOptions, Models, Request, SystemText};
//! use longrein_protocol::{Content, SessionConfig};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let api = longrein_testkit::ScriptedApi::start([longrein_testkit::Reply::text("4")]).await?;
//! let mut config = SessionConfig::default();
//! # config.env.cleared = true;
//! # config.env.set("ANTHROPIC_BASE_URL", api.url());
//! config.env.set("ANTHROPIC_API_KEY", "your key");
//! let client = Client::new(&Http::default(), &Models::default(), &config)?;
//! let options = ModelOptions::from_config(&config)?;
//! let system = [SystemText::new("Be brief.")];
//!
//! let mut conversation = Conversation::default();
//! conversation.push_user(&Content::Text("What is 2 + 2?".into()));
//! let mut stream = client.stream(Request::new(&options, &system, &[], &mut conversation));
//! while let Some(event) = stream.next().await {
//!     if let Event::Done(reply) = event? {
//!         conversation.push_assistant(&reply.message.content);
//! #       assert_eq!(reply.message.content[0].as_text(), Some("4"));
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod body;
mod client;
mod conversation;
mod endpoint;
pub mod env;
mod error;
mod http;
pub mod limits;
mod model;
mod options;
mod prefix;
mod reply;
mod request;
mod retry;
mod route;

pub use client::Client;
pub use conversation::Conversation;
pub use error::{ConfigError, Error};
pub use http::Http;
pub use model::{LongPrompt, Model, Models, Prices, ThinkingSupport};
pub use options::ModelOptions;
pub use prefix::{SystemText, Tool, WebSearch};
pub use reply::{BrokenCall, Discarded, Event, Reply, ReplyStream};
pub use request::Request;
pub use retry::{Fallback, Retry};
pub use route::direct_client;
