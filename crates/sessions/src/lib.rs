//! Session transcripts, and the stores that keep them.
//!
//! Programs use this crate as `longrein::sessions`. What is not re-exported there serves longrein's
//! own crates, and can change in any release: a [`Writer`] is the one party that may add to a
//! session, and a [`Mirror`] keeps a store in step with a Claude Code process.

mod blocking;
mod bridge;
pub mod conformance;
mod entry;
mod error;
mod fork;
mod history;
mod import;
mod info;
mod key;
mod list;
mod mirror;
mod prompt;
mod reconcile;
mod row;
mod sessions;
mod store;
mod summary;
mod time;
mod writer;

/// Put this on an `impl SessionStore`.
pub use async_trait::async_trait;

pub use entry::Entry;
pub use error::{Error, Result};
pub use fork::ForkOptions;
pub use history::{Damage, History, MessageKind, MessageOptions, MessageStream, SessionMessage};
pub use info::{DeferredCall, SessionInfo};
pub use key::{Part, ProjectKey, SessionKey};
pub use list::ListOptions;
pub use mirror::{Mirror, Resumed};
pub use sessions::Sessions;
pub use store::{Chunk, FileStore, Lease, Listing, MemoryStore, SessionStore};
#[cfg(feature = "postgres")]
pub use store::{PostgresOptions, PostgresStore};
pub use summary::Summary;
pub use writer::Writer;
