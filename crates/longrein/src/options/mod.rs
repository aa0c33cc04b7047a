//! How a session is set up.

mod callbacks;
mod config;
mod host;
mod resolve;

use std::collections::BTreeMap;
use std::time::Duration;

pub use host::BackgroundWork;
use longrein_protocol::SessionConfig;
use longrein_sessions::Sessions;
pub(crate) use resolve::check_directory;

use crate::AnyMcpServer;
use crate::callback::Callbacks;
use crate::connection::{Inbox, Outbox, mailbox};
use crate::transport::{CliOptions, Connector, Engine};

/// How a session is set up.
///
/// The methods have the names of the official SDKs' options. Nothing is checked until a session
/// starts, and then before anything runs. `Debug` hides what may be secret.
///
/// ```
/// use longrein::{Options, PermissionMode};
///
/// let options = Options::new()
///     .cwd("repo")
///     .model("sonnet")
///     .permission_mode(PermissionMode::AcceptEdits)
///     .allowed_tools(["Bash(cargo test *)"])
///     .max_budget_usd(2.0);
/// ```
#[derive(Debug, Clone, Default)]
#[doc(alias = "ClaudeAgentOptions")]
pub struct Options {
    pub(crate) config: Box<SessionConfig>,
    pub(crate) callbacks: Callbacks,
    pub(crate) servers: BTreeMap<String, AnyMcpServer>,
    pub(crate) host: HostOptions,
    pub(crate) cli: CliOptions,
    pub(crate) connector: Option<Connector>,
    #[cfg(feature = "embedded")]
    pub(crate) model_table: Option<crate::models::Models>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn is_embedded(&self) -> bool {
        self.host.engine != Engine::Cli
    }

    pub(crate) fn mailbox(&self) -> (Outbox, Inbox) {
        mailbox(self.host.max_backlog)
    }
}

/// What only the host acts on, whatever the engine.
#[derive(Debug, Clone)]
pub(crate) struct HostOptions {
    pub(crate) engine: Engine,
    pub(crate) verbatim_prompts: bool,
    pub(crate) initialize_timeout: Duration,
    pub(crate) control_timeout: Duration,
    pub(crate) turn_timeout: Option<Duration>,
    pub(crate) run_timeout: Option<Duration>,
    pub(crate) background_work: BackgroundWork,
    pub(crate) max_backlog: u64,
    pub(crate) session_store: Option<Sessions>,
    pub(crate) store_timeout: Duration,
}

impl Default for HostOptions {
    fn default() -> Self {
        Self {
            engine: Engine::Cli,
            verbatim_prompts: false,
            initialize_timeout: Duration::from_secs(60),
            control_timeout: Duration::from_secs(60),
            turn_timeout: None,
            run_timeout: None,
            background_work: BackgroundWork::FailAfter(Duration::from_secs(30 * 60)),
            max_backlog: 1 << 30,
            session_store: None,
            store_timeout: Duration::from_secs(60),
        }
    }
}
