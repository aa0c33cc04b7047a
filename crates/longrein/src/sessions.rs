//! Stored conversations, and the stores that keep them.
//!
//! [`Sessions`] lists, reads, labels and forks the conversations in any [`SessionStore`]. Give one to
//! [`session_store`](crate::Options::session_store), and any machine can carry a run on.
//!
//! ```no_run
//! use longrein::sessions::{ListOptions, MessageOptions, Sessions};
//!
//! # async fn example() -> longrein::sessions::Result<()> {
//! let sessions = Sessions::local()?;
//! for info in sessions.list(ListOptions::new().dir(".").limit(10)).await? {
//!     let history = sessions.messages(&info.session_id, MessageOptions::new()).await?;
//!     println!("{}: {} messages", info.summary, history.total);
//! }
//! # Ok(())
//! # }
//! ```

#[doc(inline)]
pub use longrein_sessions::{
    Chunk, Damage, DeferredCall, Entry, Error, FileStore, ForkOptions, History, Lease, ListOptions,
    Listing, MemoryStore, MessageKind, MessageOptions, MessageStream, Part, ProjectKey, Result,
    SessionInfo, SessionKey, SessionMessage, SessionStore, Sessions, Summary, async_trait,
    conformance,
};
#[cfg(feature = "postgres")]
#[doc(inline)]
pub use longrein_sessions::{PostgresOptions, PostgresStore};
