//! What a session needs beside its configuration.

use std::sync::LazyLock;
use std::time::Duration;

use longrein_api::{Http, Models};
use longrein_sessions::Sessions;

/// Connections, the table of models and the store. Sessions can share them, and clones are cheap.
///
/// The default holds no credentials. All defaults share their connections to the API, and work in
/// any number of tokio runtimes.
#[derive(Debug, Clone)]
#[must_use]
pub struct Resources {
    pub(crate) http: Http,
    pub(crate) models: Models,
    pub(crate) locked_by_host: bool,
    pub(crate) sessions: Option<Sessions>,
    pub(crate) store_timeout: Duration,
}

impl Default for Resources {
    fn default() -> Self {
        static HTTP: LazyLock<Http> = LazyLock::new(Http::default);
        Self {
            http: HTTP.clone(),
            models: Models::default(),
            locked_by_host: false,
            sessions: None,
            store_timeout: Duration::from_secs(60),
        }
    }
}

impl Resources {
    /// Writes transcripts straight to this store, with no local file. Without one, they go to
    /// Claude Code's folder, as each session's environment gives it.
    pub fn sessions(self, sessions: Sessions) -> Self {
        Self { sessions: Some(sessions), ..self }
    }

    /// Leaves the locks on local transcripts to the host, for an engine in a process of its own.
    pub fn locked_by_host(self, locked_by_host: bool) -> Self {
        Self { locked_by_host, ..self }
    }

    /// Limits each wait for the store, after which the start or the turn fails. The default is a
    /// minute. The `longrein` crate sets it from its option of the same name.
    pub fn store_timeout(self, store_timeout: Duration) -> Self {
        Self { store_timeout, ..self }
    }

    /// Replaces the table of aliases, limits and prices.
    pub fn models(self, models: Models) -> Self {
        Self { models, ..self }
    }
}
