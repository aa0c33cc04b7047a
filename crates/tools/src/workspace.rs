//! What the tools remember for one session.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};
use path_clean::clean;
use serde_json::Value;

use crate::fs::{self, Fingerprint};
use crate::outcome::{Failure, Result, fail};
use crate::{Checkpoints, Environment, Sandbox, Target, limits};

/// What a session's tools start from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WorkspaceConfig {
    /// The session's directory, as an absolute path free of symbolic links.
    pub cwd: PathBuf,
    /// Where long and background output goes at first. It is made when needed, and never removed.
    pub output_dir: PathBuf,
    /// The variables of commands. The default is none.
    pub env: Environment,
    /// The sandbox of commands.
    pub sandbox: Option<Sandbox>,
    /// Where files are backed up before they change.
    pub checkpoints: Option<Checkpoints>,
    /// Whether commands may go to the background, as by default. If not, a timeout ends them.
    pub background: bool,
    /// How long a command is waited for, unless its call says.
    pub default_timeout: Duration,
    /// The longest wait that a call can ask for.
    pub max_timeout: Duration,
}

impl WorkspaceConfig {
    /// The defaults.
    pub fn new(cwd: impl Into<PathBuf>, output_dir: impl Into<PathBuf>) -> Self {
        Self {
            cwd: cwd.into(),
            output_dir: output_dir.into(),
            env: Environment::default(),
            sandbox: None,
            checkpoints: None,
            background: true,
            default_timeout: limits::COMMAND_DEFAULT_TIME,
            max_timeout: limits::COMMAND_TIME,
        }
    }
}

/// One agent's view of the machine. Clones share it. It holds no thread, process or descriptor.
#[derive(Debug, Clone)]
pub struct Workspace {
    session: Arc<Session>,
    state: Arc<Mutex<State>>,
    /// Whether a command's `cd` moves the directory of later ones.
    pub(crate) follows_cd: bool,
}

/// What an agent shares with its subagents.
#[derive(Debug)]
struct Session {
    config: WorkspaceConfig,
    /// Held through each change of a file, so that parallel agents do not undo each other's.
    changing: tokio::sync::Mutex<()>,
    output_dir: Mutex<PathBuf>,
}

#[derive(Debug)]
struct State {
    cwd: PathBuf,
    env: Environment,
    require_read: bool,
    seen: BTreeMap<PathBuf, Fingerprint>,
}

impl Workspace {
    /// A workspace in which nothing has been read. It does no I/O.
    pub fn new(config: WorkspaceConfig) -> Self {
        let (cwd, env) = (config.cwd.clone(), config.env.clone());
        let state = State { cwd, env, require_read: false, seen: BTreeMap::new() };
        let output_dir = Mutex::new(config.output_dir.clone());
        let session = Session { config, output_dir, changing: tokio::sync::Mutex::default() };
        Self { session: Arc::new(session), state: Arc::new(Mutex::new(state)), follows_cd: true }
    }

    /// A workspace for a subagent. It stays in this one's present directory, and has read nothing.
    pub fn for_subagent(&self) -> Self {
        let parent = self.state();
        let (cwd, env) = (parent.cwd.clone(), parent.env.clone());
        let state = State { cwd, env, seen: BTreeMap::new(), ..*parent };
        Self {
            session: Arc::clone(&self.session),
            state: Arc::new(Mutex::new(state)),
            follows_cd: false,
        }
    }

    /// What it was made from.
    pub fn config(&self) -> &WorkspaceConfig {
        &self.session.config
    }

    /// The directory that commands start in and relative paths start from. `cd` moves it.
    pub fn cwd(&self) -> PathBuf {
        self.state().cwd.clone()
    }

    /// Moves that directory.
    pub(crate) fn set_cwd(&self, cwd: PathBuf) {
        self.state().cwd = cwd;
    }

    /// Where long and background output goes.
    pub(crate) fn output_dir(&self) -> PathBuf {
        self.session.output_dir.lock().clone()
    }

    /// Sends later output, that of subagents too, to another directory.
    pub fn set_output_dir(&self, directory: PathBuf) {
        *self.session.output_dir.lock() = directory;
    }

    /// Whether `target` is in that directory.
    pub fn is_output(&self, target: &Target) -> bool {
        let directory = self.output_dir();
        target.written.starts_with(clean(&directory))
            && fs::resolve(&directory).is_ok_and(|real| target.resolved.starts_with(real))
    }

    /// Saves `bytes` in a new file there, whose name ends in `extension`, and returns its path.
    pub async fn save_output(&self, bytes: Vec<u8>, extension: &str) -> io::Result<PathBuf> {
        let directory = self.output_dir();
        let file = directory.join(format!("{}.{extension}", uuid::Uuid::new_v4().simple()));
        let save = move || {
            fs::create_private_dir(&directory)?;
            std::fs::write(&file, bytes).map(|()| file)
        };
        tokio::task::spawn_blocking(save).await?
    }

    /// Replaces the variables of later commands.
    pub fn set_env(&self, env: Environment) {
        self.state().env.replace_variables(env);
    }

    /// Makes Edit and Write refuse a file that has not been read, as older models need.
    pub fn require_read_before_write(&self, required: bool) {
        self.state().require_read = required;
    }

    /// Counts a file as read, for as long as it was last modified no later than `at`.
    #[doc(alias = "seed_read_state")]
    pub fn mark_read(&self, path: &Path, at: SystemTime) {
        // A path that cannot be resolved cannot be written either.
        if let Ok(target) = self.target(path) {
            self.saw(&target, Fingerprint::NotAfter(at));
        }
    }

    /// After a resume, relearns what a call of `tool` that ended at `at` had read or written.
    pub fn replay(&self, tool: &str, output: &Value, at: SystemTime) {
        let path = match (tool, output["type"].as_str()) {
            ("Read", Some("text" | "notebook")) => &output["file"]["filePath"],
            ("Write" | "Edit", _) => &output["filePath"],
            ("NotebookEdit", _) => &output["notebook_path"],
            _ => return,
        };
        if let Some(path) = path.as_str() {
            self.mark_read(Path::new(path), at);
        }
    }

    /// Forgets what was read, for a conversation that starts again.
    pub fn forget_reads(&self) {
        self.state().seen.clear();
    }

    /// The variables of commands.
    pub fn env(&self) -> Environment {
        self.state().env.clone()
    }

    pub(crate) fn requires_read(&self) -> bool {
        self.state().require_read
    }

    pub(crate) fn target(&self, path: &Path) -> Result<Target> {
        if path.as_os_str().is_empty() {
            fail!("The path is empty.");
        }
        let written = clean(self.env().expand(&self.cwd(), path));
        let resolved = fs::resolve(&written).map_err(Failure::io("resolve", &written))?;
        Ok(Target { written, resolved })
    }

    pub(crate) fn saw(&self, target: &Target, fingerprint: Fingerprint) {
        self.state().seen.insert(target.resolved.clone(), fingerprint);
    }

    pub(crate) fn last_seen(&self, target: &Target) -> Option<Fingerprint> {
        self.state().seen.get(&target.resolved).copied()
    }

    pub(crate) async fn lock_changes(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.session.changing.lock().await
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}
