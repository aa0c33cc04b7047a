//! A session's mode, rules and directories, and changes to them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::{
    Destination, DirectoriesUpdate, PermissionMode, PermissionUpdate, RulesUpdate,
};

use crate::rule::{Behavior, Rule, Source};
use crate::{Disk, Error};

/// The directories that paths are relative to, with their links resolved.
#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) cwd: PathBuf,
    pub(crate) project: PathBuf,
    pub(crate) home: Option<PathBuf>,
    pub(crate) config_dir: Option<PathBuf>,
    pub(crate) flag_dir: Option<PathBuf>,
    pub(crate) disk: Arc<dyn Disk>,
}

impl Places {
    /// What a leading `/` means in a rule from `source`.
    pub(crate) fn root(&self, source: Source) -> &Path {
        let root = match source {
            Source::User => self.config_dir.as_ref(),
            Source::Flag => self.flag_dir.as_ref(),
            _ => None,
        };
        root.unwrap_or(&self.cwd)
    }

    /// Where a directory from options, settings or an update really is.
    fn locate(&self, dir: &Path) -> Result<PathBuf, Error> {
        let absolute = match dir.strip_prefix("~") {
            Ok(rest) => self.home.as_ref().map(|home| home.join(rest)),
            Err(_) => Some(self.cwd.join(dir)),
        };
        absolute.and_then(|dir| self.disk.resolve(&dir)).ok_or_else(|| Error::Directory(dir.into()))
    }
}

/// Restrictions from settings. Once one is on, it stays on for the session.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Locks {
    pub(crate) managed_rules_only: bool,
    pub(crate) no_bypass: bool,
    pub(crate) no_reads_outside: bool,
    pub(crate) no_writes_outside: bool,
    pub(crate) no_prompts: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct State {
    pub(crate) places: Arc<Places>,
    pub(crate) mode: PermissionMode,
    pub(crate) rules: Vec<Rule>,
    /// The working directories besides `cwd`.
    pub(crate) directories: Vec<(Source, PathBuf)>,
    pub(crate) locks: Locks,
    pub(crate) may_bypass: bool,
    /// `autoAllowBashIfSandboxed`.
    pub(crate) sandbox_allows: bool,
}

impl State {
    pub(crate) fn working_directories(&self) -> impl Iterator<Item = &Path> {
        [&*self.places.cwd].into_iter().chain(self.directories.iter().map(|(_, dir)| &**dir))
    }

    pub(crate) fn set_mode(&mut self, mode: PermissionMode) -> Result<(), Error> {
        check_supported(&mode)?;
        if mode == PermissionMode::BypassPermissions {
            if self.locks.no_bypass {
                return Err(Error::BypassUnavailable("settings disable it"));
            }
            if !self.may_bypass {
                return Err(Error::BypassUnavailable(
                    "it needs allow_dangerously_skip_permissions",
                ));
            }
        }
        self.mode = mode;
        Ok(())
    }

    pub(crate) fn add_rules(&mut self, rules: impl IntoIterator<Item = Rule>) {
        let admitted = Vec::from_iter(rules.into_iter().filter(|rule| self.admits(rule)));
        self.rules.extend(admitted);
        // Order matters to exceptions, so of a repeated rule the last stays.
        let mut seen = HashSet::new();
        self.rules.reverse();
        self.rules.retain(|rule| seen.insert(rule.identity()));
        self.rules.reverse();
    }

    fn admits(&self, rule: &Rule) -> bool {
        match rule.source {
            _ if !self.locks.managed_rules_only => true,
            Source::Managed => true,
            Source::User | Source::Project | Source::Local | Source::Flag => false,
            _ => rule.behavior != Behavior::Allow,
        }
    }

    pub(crate) fn add_directory(&mut self, dir: &Path, source: Source) -> Result<(), Error> {
        let entry = (source, self.places.locate(dir)?);
        if entry.1 != self.places.cwd && !self.directories.contains(&entry) {
            self.directories.push(entry);
        }
        Ok(())
    }

    pub(crate) fn apply(&mut self, update: &PermissionUpdate) -> Result<(), Error> {
        match update {
            PermissionUpdate::AddRules(update) => self.add_rules(self.compile(update)?),
            PermissionUpdate::ReplaceRules(update) => {
                let list = (Behavior::try_from(&update.behavior)?, source(&update.destination)?);
                self.rules.retain(|rule| (rule.behavior, rule.source) != list);
                self.add_rules(self.compile(update)?);
            }
            PermissionUpdate::RemoveRules(update) => {
                let removed: HashSet<_> =
                    self.compile(update)?.iter().map(Rule::identity).collect();
                self.rules.retain(|rule| !removed.contains(&rule.identity()));
            }
            PermissionUpdate::SetMode(update) => self.set_mode(update.mode.clone())?,
            PermissionUpdate::AddDirectories(DirectoriesUpdate {
                directories,
                destination,
                ..
            }) => {
                let source = source(destination)?;
                directories.iter().try_for_each(|dir| self.add_directory(dir, source))?;
            }
            PermissionUpdate::RemoveDirectories(update) => {
                for dir in &update.directories {
                    let removed = self.places.locate(dir)?;
                    self.directories.retain(|(_, dir)| *dir != removed);
                }
            }
            other => {
                let json = serde_json::to_string(other).unwrap_or_default();
                return Err(Error::Unsupported(format!("the permission update {json}")));
            }
        }
        Ok(())
    }

    fn compile(&self, update: &RulesUpdate) -> Result<Vec<Rule>, Error> {
        let (behavior, source) = ((&update.behavior).try_into()?, source(&update.destination)?);
        update.rules.iter().map(|rule| Rule::new(rule, behavior, source, &self.places)).collect()
    }
}

pub(crate) fn check_supported(mode: &PermissionMode) -> Result<(), Error> {
    use PermissionMode::{AcceptEdits, BypassPermissions, Default, DontAsk, Plan};

    match mode {
        Default | AcceptEdits | Plan | DontAsk | BypassPermissions => Ok(()),
        other => Err(Error::Unsupported(format!("the permission mode `{other}`"))),
    }
}

pub(crate) fn source(destination: &Destination) -> Result<Source, Error> {
    match destination {
        Destination::Session => Ok(Source::Session),
        Destination::CliArg => Ok(Source::Options),
        Destination::UserSettings => Ok(Source::User),
        Destination::ProjectSettings => Ok(Source::Project),
        Destination::LocalSettings => Ok(Source::Local),
        other => Err(Error::Unsupported(format!("the permission destination `{other}`"))),
    }
}
