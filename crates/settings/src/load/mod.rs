//! What an engine loads for a session, beside its settings.
//!
//! A [`Loader`] honours the session's `setting_sources`, its `project_config_root` and managed
//! policy. Whatever it takes from a project that could run a program or widen permissions is also
//! seen by [`check_project`](crate::check_project).

mod agents;
mod hooks;
mod instructions;
mod markdown;
mod mcp;
mod mcp_policy;
mod output_styles;
mod page;
mod plugin;
mod skills;
mod template;

use std::path::{Path, PathBuf};

pub use agents::Agent;
pub use hooks::{Action, Hook};
pub use instructions::{Instruction, Instructions};
use longrein_protocol::{Environment, JsonObject, SessionConfig, SettingSource};
pub use mcp::Server;
pub use output_styles::OutputStyle;
pub use plugin::{Plugin, PluginDirs};
use serde_json::Value;
pub use skills::Skill;
pub use template::{MAX_ARGUMENTS_MIB, Piece};

use crate::git::Checkout;
use crate::resolve::MANAGED_DIR;
use crate::{Error, Origin, ResolvedSettings, Settings, disk};

/// `.claude.json` grows with every project that its user opens.
const MAX_USER_STATE_MIB: u64 = 64;

/// Who configured something, from the lowest precedence to the highest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// A plugin.
    Plugin,
    /// The user, for all projects.
    User,
    /// The project.
    Project,
    /// The user, for this project.
    Local,
    /// The session's options.
    Flag,
    /// An administrator.
    Managed,
}

impl Tier {
    /// Its name in hook events.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::User => "userSettings",
            Self::Project => "projectSettings",
            Self::Local => "localSettings",
            Self::Flag => "flagSettings",
            Self::Managed => "policySettings",
        }
    }
}

/// The directories of a session, as absolute paths.
#[derive(Debug, Clone)]
pub struct Places {
    /// The working directory, with its links resolved.
    pub cwd: PathBuf,
    /// `project_config_root`, or else the working directory, with its links resolved.
    pub project: PathBuf,
    /// The user's home.
    pub home: Option<PathBuf>,
    /// The user's [Claude directory](crate::config_dir).
    pub config_dir: Option<PathBuf>,
}

/// Reads a session's configuration. Each call reads the files afresh.
#[derive(Debug, Clone)]
pub struct Loader {
    places: Places,
    managed_dir: PathBuf,
    /// From the lowest precedence to the highest.
    layers: Vec<(Tier, Settings)>,
    sources: Option<Vec<SettingSource>>,
    env: Environment,
    mcp_files: Vec<PathBuf>,
    strict_mcp: bool,
    plugins: Vec<Plugin>,
    /// The project's `.claude` directories, outermost first.
    project_dirs: Vec<PathBuf>,
}

impl Loader {
    /// For the session that has this configuration, these settings files, and `flag` as its own
    /// layer of settings. It reads the plugins' manifests.
    pub fn new(
        places: Places,
        config: &SessionConfig,
        resolved: &ResolvedSettings,
        flag: &Settings,
    ) -> Result<Self, Error> {
        let files = resolved.sources.iter().map(|layer| {
            let tier = match layer.origin {
                Origin::User { .. } => Tier::User,
                Origin::Project { .. } => Tier::Project,
                Origin::Local { .. } => Tier::Local,
                Origin::Managed { .. } => Tier::Managed,
            };
            (tier, layer.settings.clone())
        });
        let mut layers: Vec<_> = files.chain([(Tier::Flag, flag.clone())]).collect();
        layers.sort_by_key(|(tier, _)| *tier);
        let mut loader = Self {
            managed_dir: MANAGED_DIR.into(),
            layers,
            sources: config.setting_sources.clone(),
            env: config.env.clone(),
            mcp_files: config.mcp_config_files.iter().map(|file| places.cwd.join(file)).collect(),
            strict_mcp: config.strict_mcp_config,
            plugins: Vec::new(),
            project_dirs: Vec::new(),
            places,
        };
        if loader.loads(Tier::Project) {
            loader.project_dirs = loader.find_project_dirs()?;
        }
        config.plugins.iter().try_for_each(|plugin| loader.add_plugin(plugin))?;
        Ok(loader)
    }

    /// Reads the administrator's instructions, agents, skills and servers from this directory.
    #[must_use]
    pub fn managed_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { managed_dir: dir.into(), ..self }
    }

    /// The session's plugins.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// The value that the highest layer of settings gives a key.
    pub fn setting<'a>(&'a self, key: &'a str) -> Option<&'a Value> {
        self.values(key).last().map(|(_, value)| value)
    }

    /// Whether the session loads what this tier has on disk.
    pub fn loads(&self, tier: Tier) -> bool {
        let source = match tier {
            Tier::User => SettingSource::User,
            Tier::Project => SettingSource::Project,
            Tier::Local => SettingSource::Local,
            Tier::Plugin | Tier::Flag | Tier::Managed => return true,
        };
        self.sources.as_ref().is_none_or(|sources| sources.contains(&source))
    }

    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (Tier, &'a Value)> {
        self.layers.iter().filter_map(move |(tier, settings)| Some((*tier, settings.get(key)?)))
    }

    /// The texts in every layer's list for a key.
    fn texts<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.values(key).filter_map(|(_, list)| list.as_array()).flatten().filter_map(Value::as_str)
    }

    fn policy(&self, key: &str) -> Option<&Value> {
        self.layers.last().filter(|(tier, _)| *tier == Tier::Managed)?.1.get(key)
    }

    fn policy_sets(&self, key: &str) -> bool {
        self.policy(key).is_some_and(|value| value == true)
    }

    /// Whether this tier may add `skills`, `agents`, `hooks` or `mcp`.
    fn admits(&self, tier: Tier, surface: &str) -> bool {
        let is_locked = self.policy("strictPluginOnlyCustomization").is_some_and(|lock| {
            lock == true || lock.as_array().is_some_and(|list| list.contains(&surface.into()))
        });
        self.loads(tier) && (!is_locked || matches!(tier, Tier::Plugin | Tier::Managed))
    }

    /// The directories that can hold `surface`, from the lowest precedence to the highest.
    fn claude_dirs(&self, surface: &str) -> Vec<(Tier, PathBuf)> {
        let user = self.places.config_dir.iter().map(|dir| (Tier::User, dir.clone()));
        let project = self.project_dirs.iter().map(|dir| (Tier::Project, dir.clone()));
        let all = user.chain(project).chain([(Tier::Managed, self.managed_dir.join(".claude"))]);
        all.filter(|(tier, _)| self.admits(*tier, surface)).collect()
    }

    fn find_project_dirs(&self) -> Result<Vec<PathBuf>, Error> {
        let Places { project, home, .. } = &self.places;
        let checkout = Checkout::around(project)?;
        let main_root = checkout.as_ref().map(Checkout::main_root).transpose()?.flatten();
        let within = project.ancestors().take_while(|&dir| {
            let is_home = dir != project && Some(dir) == home.as_deref();
            !is_home && checkout.as_ref().is_none_or(|checkout| dir.starts_with(&checkout.root))
        });
        let mut dirs = Vec::new();
        for dir in within.chain(main_root.as_deref()) {
            dirs.extend(self.project_claude_dir(dir)?);
        }
        dirs.reverse();
        Ok(dirs)
    }

    /// The `.claude` directory in `dir`, if it has one that is not the user's own.
    fn project_claude_dir(&self, dir: &Path) -> Result<Option<PathBuf>, Error> {
        disk::claude_dir(dir, self.places.config_dir.as_deref())
    }

    /// What Claude Code remembers about the user and their projects.
    fn user_state(&self) -> Result<Option<(PathBuf, JsonObject)>, Error> {
        let is_moved = self.env.get("CLAUDE_CONFIG_DIR").is_some_and(|dir| !dir.is_empty());
        let dir = if is_moved { &self.places.config_dir } else { &self.places.home };
        let Some(file) = dir.as_ref().map(|dir| dir.join(".claude.json")) else { return Ok(None) };
        Ok(disk::read_json_within(&file, MAX_USER_STATE_MIB)?.map(|state| (file, state)))
    }

    /// This project's part of the [`user_state`](Self::user_state), which may be under a parent.
    fn project_state<'a>(&self, state: &'a JsonObject) -> Result<&'a Value, Error> {
        let root = Checkout::around(&self.places.project)?.map(|checkout| checkout.root);
        let entry = |dir: &PathBuf| state.get("projects")?.get(dir.to_str()?);
        Ok(root.iter().chain([&self.places.project]).find_map(entry).unwrap_or(&Value::Null))
    }
}

/// Keeps the last item of each name, where the first one stood.
fn last_of_each<T>(items: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    let mut places = std::collections::HashMap::new();
    let mut kept = Vec::new();
    for item in items {
        match *places.entry(name(&item).to_owned()).or_insert(kept.len()) {
            at if at < kept.len() => kept[at] = item,
            _ => kept.push(item),
        }
    }
    kept
}
