//! The options that the host itself acts on.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use longrein_protocol::{SessionConfig, setters};
use longrein_sessions::Sessions;

use crate::opaque::Opaque;
use crate::{Engine, Launch, Options, Result, Transport};

/// How long a [`Query`](crate::Query) waits for background commands and subagents after its last
/// prompt has been answered. When the time is up, they are stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackgroundWork {
    /// The run then ends in [`Error::Timeout`](crate::Error::Timeout), as its work is unfinished.
    FailAfter(Duration),
    /// The run then keeps its outcome. This suits an agent that leaves a server running.
    StopAfter(Duration),
}

/// # The engine
impl Options {
    setters! { in host;
        /// Picks what runs the agent. The default is Claude Code.
        engine(value Engine);
    }

    #[cfg(feature = "embedded")]
    setters! {
        /// Replaces the embedded engine's table of models: their aliases, limits and prices.
        model_table(value crate::models::Models);
    }
}

/// # Limits and waits
impl Options {
    setters! { in host;
        /// Takes every prompt literally, even a [`Prompt::command`](crate::Prompt::command), and
        /// without the context that the engine adds at the start of a turn.
        verbatim_prompts(value bool);
        /// Limits how long the engine may take to start. The default is a minute.
        initialize_timeout(value Duration);
        /// Limits how long a [`Controls`](crate::Controls) request may take. The default is a
        /// minute. Approvals and questions have no limit.
        control_timeout(value Duration);
        /// Stops a prompt's turn after this long, approvals included, and ends it in
        /// [`Error::Timeout`](crate::Error::Timeout). By default there is no limit.
        turn_timeout(value Duration);
        /// Ends the whole session this long after its first prompt, whatever it is doing, in
        /// [`Error::Timeout`](crate::Error::Timeout). By default there is no limit.
        #[doc(alias = "deadline")]
        run_timeout(value Duration);
        /// Sets how long a run waits for background work. By default it fails after 30 minutes.
        #[doc(alias = "wait_for_background_agents")]
        background_work(value BackgroundWork);
        /// Fails the session when a stream has this many bytes unread. All but the first MiB or two
        /// are on disk. The default is 1 GiB.
        max_backlog(value u64);
    }
}

/// # Stores
impl Options {
    setters! { in host;
        /// Copies the transcript to a store as the run goes, and resumes from that store, so that
        /// any machine can carry the session on. A turn has no outcome until it is stored.
        #[doc(alias = "session_store_flush")]
        session_store(value Sessions);
        /// Limits how long a resume or the end of a turn waits for the store. The default is a
        /// minute.
        #[doc(alias = "load_timeout_ms")]
        store_timeout(value Duration);
    }
}

/// # The engine's process
impl Options {
    setters! { in cli;
        /// Runs this Claude Code. By default it is looked for on the engine's `PATH`, and then where
        /// its installers put it.
        #[doc(alias = "path_to_claude_code_executable")]
        cli_path(into PathBuf);
        /// Fails the session on a message of more bytes than this. The default is 256 MiB.
        max_buffer_size(value usize);
        /// Runs Claude Code as this user, which needs root. Set `HOME` to match.
        user(into String);
    }

    /// Calls `on_line` with each line that Claude Code writes to its standard error. It must not
    /// block.
    #[must_use]
    pub fn stderr(mut self, on_line: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.cli.stderr = Some(Opaque(Arc::new(on_line)));
        self
    }

    /// Starts Claude Code through a command of your own, as in a container or over SSH.
    ///
    /// The command must pass its standard input and output through. Its files cannot be checked
    /// from here, so [`setting_sources`](Self::setting_sources) must be set.
    ///
    /// ```
    /// use std::process::Command;
    ///
    /// let options = longrein::Options::new().setting_sources([]).spawn(|launch| {
    ///     let mut docker = Command::new("docker");
    ///     docker.args(["exec", "-i"]).envs(launch.env());
    ///     for (name, _) in launch.env() {
    ///         docker.arg("-e").arg(name);
    ///     }
    ///     docker.arg("agent-box").arg(launch.program()).args(launch.args());
    ///     docker
    /// });
    /// ```
    #[must_use]
    #[doc(alias = "spawn_claude_code_process")]
    pub fn spawn(mut self, command: impl Fn(&Launch) -> Command + Send + Sync + 'static) -> Self {
        self.cli.spawn = Some(Opaque(Arc::new(command)));
        self
    }

    /// Reaches the engine through a [`Transport`] of your own, which `connect` opens for each
    /// session. [`setting_sources`](Self::setting_sources) must be set.
    #[must_use]
    pub fn transport<F, Fut, T>(mut self, connect: F) -> Self
    where
        F: FnOnce(SessionConfig) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<T>> + Send + 'static,
        T: Transport,
    {
        self.connector = Some(Opaque(Arc::new(move |config| {
            let connecting = connect.clone()(config);
            async { Ok(Box::new(connecting.await?) as Box<dyn Transport>) }.boxed()
        })));
        self
    }
}
