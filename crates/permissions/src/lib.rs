//! Whether a tool call may run: the permission decision of longrein's embedded engine.
//!
//! A [`Policy`] holds a session's mode, rules and working directories. Given a [`Call`], it answers
//! with a [`Verdict`]. It learns about files only through a [`Disk`].
//!
//! ```
//! use longrein_permissions::{Call, Policy, Setup, Verdict};
//! use longrein_protocol::SessionConfig;
//!
//! let cwd = std::env::temp_dir();
//! let mut config = SessionConfig::default();
//! config.disallowed_tools.push("WebFetch(domain:example.com)".into());
//! let policy = Policy::new(Setup::new(&cwd, &config))?;
//!
//! let fetch = Call::url("WebFetch", "https://example.com/");
//! assert!(matches!(policy.decide(&fetch), Verdict::Deny(_)));
//! # Ok::<(), longrein_permissions::Error>(())
//! ```

mod call;
mod decide;
mod disk;
mod error;
mod files;
mod policy;
mod protected;
mod rule;
mod save;
mod setup;
mod shell;
mod state;
mod subagent;
mod suggest;
mod trust;
mod verdict;

pub use call::Call;
pub use disk::{Disk, RealDisk};
pub use error::Error;
pub use policy::Policy;
pub use setup::Setup;
pub use trust::project_is_trusted;
pub use verdict::{Ask, Reason, Verdict};

/// The longest shell command that is parsed, in bytes. A longer one asks.
pub const MAX_COMMAND_BYTES: usize = 64 * 1024;
/// How deep substitutions, groups, wrappers and `sh -c` may nest. A deeper command asks.
pub const MAX_NESTING: usize = 16;
/// The most simple commands in one shell command. One with more asks.
pub const MAX_COMMANDS: usize = 256;
/// The most `|` characters in one shell command, quoted or not. One with more asks.
pub const MAX_BARS: usize = 1024;
/// The most files that the globs of one shell command are expanded to. One with more asks.
pub const MAX_GLOB_MATCHES: usize = 4096;
