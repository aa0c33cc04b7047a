//! Tests for Claude agents, with no model, key or network.
//!
//! Only the model is scripted. The engine, its tools and your callbacks are the real ones.
//!
//! - [`ScriptedApi`] is a Messages API on loopback that answers with your [`Reply`]s, records each
//!   [`Request`], and rejects conversations that the real API rejects.
//! - [`Sealed`] is a temporary home and an environment that points an engine at that API.
//! - [`pinned_cli`] is a known release of Claude Code, installed on first use.
//!
//! ```
//! use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
//! use serde_json::json;
//!
//! # #[tokio::main]
//! # async fn main() -> std::io::Result<()> {
//! let api = ScriptedApi::start([
//!     Reply::tool("Bash", json!({ "command": "cat notes.txt" })),
//!     Reply::text("You need milk."),
//! ])
//! .await?;
//! let sealed = Sealed::new(&api)?;
//! sealed.write("notes.txt", "buy milk")?;
//!
//! let mut claude = tokio::process::Command::from(sealed.command(pinned_cli()?));
//! claude.args(["--permission-mode=default", "--print", "What do I need?"]);
//! let output = claude.stdin(std::process::Stdio::null()).output().await?;
//!
//! assert_eq!(output.stdout, b"You need milk.\n");
//! assert_eq!(api.requests()[1].tool_results()[0].text, "buy milk");
//! # Ok(())
//! # }
//! ```

mod api;
mod conversation;
mod message;
mod needs;
mod outline;
mod pinned;
#[cfg(unix)]
mod postgres;
mod reply;
mod request;
mod response;
mod rules;
mod script;
mod sealed;
mod server;
#[cfg(feature = "_tls")]
mod tls;

pub use api::ScriptedApi;
pub use needs::needs;
pub use pinned::{PINNED_SDK_VERSION, pinned_cli, pinned_python, pinned_sdk};
#[cfg(unix)]
pub use postgres::Postgres;
pub use reply::{Fault, Reply};
pub use request::{Request, ToolResult};
pub use sealed::Sealed;
#[cfg(feature = "_tls")]
pub use tls::TlsFront;
