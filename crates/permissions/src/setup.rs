//! Builds a policy from options and settings.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use longrein_protocol::{PermissionMode, SessionConfig};
use longrein_settings::{Origin, ResolvedSettings, Settings, WarningKind};
use serde_json::Value;

use crate::rule::{Behavior, Rule, Source, syntax};
use crate::state::{Locks, Places, State};
use crate::{Disk, Error, RealDisk, save};

const LISTS: [(&str, Behavior); 3] = [
    ("permissions.deny", Behavior::Deny),
    ("permissions.ask", Behavior::Ask),
    ("permissions.allow", Behavior::Allow),
];

/// Settings that narrow the working directories. To ignore one would fail open.
const UNSUPPORTED_KEYS: [&str; 2] = [
    "permissions.workingDirectoriesExclude",
    "permissions.blockFileToolReadsOutsideWorkingDirectories",
];

/// What a [`Policy`](crate::Policy) is built from.
#[derive(Debug, Clone)]
#[must_use]
pub struct Setup<'a> {
    cwd: &'a Path,
    config: &'a SessionConfig,
    home: Option<&'a Path>,
    config_dir: Option<&'a Path>,
    settings: Option<&'a ResolvedSettings>,
    flag_settings: Option<&'a Settings>,
    trusted: bool,
    disk: Arc<dyn Disk>,
}

impl<'a> Setup<'a> {
    /// A session in the absolute directory `cwd`, with the mode, rules, directories and inline
    /// settings of `config`.
    pub fn new(cwd: &'a Path, config: &'a SessionConfig) -> Self {
        Self {
            cwd,
            config,
            home: None,
            config_dir: None,
            settings: None,
            flag_settings: None,
            trusted: false,
            disk: Arc::new(RealDisk),
        }
    }

    /// What `~` stands for. Without it, a rule that uses `~` is an error.
    pub fn home(self, dir: impl Into<Option<&'a Path>>) -> Self {
        Self { home: dir.into(), ..self }
    }

    /// The user's Claude directory, where their settings are saved. It is protected.
    pub fn config_dir(self, dir: impl Into<Option<&'a Path>>) -> Self {
        Self { config_dir: dir.into(), ..self }
    }

    /// The user, project, local and managed settings.
    pub fn settings(self, settings: &'a ResolvedSettings) -> Self {
        Self { settings: Some(settings), ..self }
    }

    /// The session's own layer of settings, in place of [`SessionConfig::flag_settings`]. Give it
    /// when there is a `settings_file`, which this crate does not read.
    pub fn flag_settings(self, settings: &'a Settings) -> Self {
        Self { flag_settings: Some(settings), ..self }
    }

    /// Whether the allow rules and directories of the project's `settings.json` count. See
    /// [`project_is_trusted`](crate::project_is_trusted).
    pub fn trusted(self, trusted: bool) -> Self {
        Self { trusted, ..self }
    }

    /// A file system in place of this machine's.
    pub fn disk(self, disk: Arc<dyn Disk>) -> Self {
        Self { disk, ..self }
    }

    pub(crate) fn build(self) -> Result<State, Error> {
        let mode = self.config.permission_mode.clone();
        self.build_on(Locks::default(), mode)
    }

    /// With these locks already on, and in this mode rather than the settings' default.
    pub(crate) fn build_on(
        self,
        locks: Locks,
        mode: Option<PermissionMode>,
    ) -> Result<State, Error> {
        self.settings.map(check_nothing_dropped).transpose()?;
        let config = self.config;
        let inline = Settings::from(config.flag_settings().unwrap_or_default());
        let flag = self.flag_settings.unwrap_or(&inline);
        let files = self.settings.into_iter().flat_map(|resolved| &resolved.sources);
        let mut layers =
            Vec::from_iter(files.map(|layer| (source(&layer.origin), &layer.settings)));
        layers.push((Source::Flag, flag));
        layers.sort_by_key(|(source, _)| *source == Source::Managed);

        let managed_rules_only = layers.iter().any(|(source, settings)| {
            *source == Source::Managed && is_on(settings, "allowManagedPermissionRulesOnly")
        });
        let mut state = State {
            places: Arc::new(self.places()?),
            mode: PermissionMode::Default,
            rules: Vec::new(),
            directories: Vec::new(),
            locks: Locks { managed_rules_only, ..locks },
            may_bypass: config.allow_dangerously_skip_permissions,
            sandbox_allows: false,
        };
        for (source, settings) in &layers {
            state.load(*source, settings, self.trusted || *source != Source::Project)?;
        }
        for (lists, behavior) in
            [(&config.allowed_tools, Behavior::Allow), (&config.disallowed_tools, Behavior::Deny)]
        {
            state.add_rules(Rule::from_lists(lists, behavior, Source::Options, &state.places)?);
        }
        for dir in &config.additional_directories {
            state.add_directory(dir, Source::Options)?;
        }
        if let Some(mode) = mode.or_else(|| default_mode(&layers)) {
            state.set_mode(mode)?;
        }
        state.rules.shrink_to_fit();
        Ok(state)
    }

    fn places(&self) -> Result<Places, Error> {
        let real = |dir: &Path| {
            let real = self.disk.resolve(&self.cwd.join(dir)).filter(|real| real.has_root());
            real.ok_or_else(|| Error::Directory(dir.to_owned()))
        };
        let cwd = real(self.cwd)?;
        let project = self.config.project_config_root.as_deref().map(real).transpose()?;
        let flag_dir = self.config.settings_file.as_deref().and_then(Path::parent);
        Ok(Places {
            project: project.unwrap_or_else(|| cwd.clone()),
            cwd,
            home: self.home.map(real).transpose()?,
            config_dir: self.config_dir.map(real).transpose()?,
            flag_dir: flag_dir.map(real).transpose()?,
            disk: Arc::clone(&self.disk),
        })
    }
}

impl State {
    /// Takes in a layer of settings, over those before it. One source can have several.
    fn load(&mut self, source: Source, settings: &Settings, may_grant: bool) -> Result<(), Error> {
        if let Some(key) = UNSUPPORTED_KEYS.iter().find(|key| settings.get(key).is_some()) {
            return Err(Error::Unsupported(format!("the setting `{key}`")));
        }
        for (key, behavior) in LISTS {
            let counts = may_grant || behavior != Behavior::Allow;
            if let Some(list) = settings.get(key).filter(|_| counts) {
                let compile =
                    |text| Rule::new(&syntax::parse(text)?, behavior, source, &self.places);
                let rules: Result<Vec<_>, _> = rule_texts(list)?.into_iter().map(compile).collect();
                self.add_rules(rules?);
            }
        }
        for dir in settings.additional_directories().filter(|_| may_grant) {
            self.add_directory(Path::new(dir), source)?;
        }
        let allows = settings.get("sandbox.autoAllowBashIfSandboxed").and_then(Value::as_bool);
        self.sandbox_allows = allows.filter(|on| may_grant || !on).unwrap_or(self.sandbox_allows);
        self.lock(source, settings);
        Ok(())
    }

    fn lock(&mut self, source: Source, settings: &Settings) {
        let locks = &mut self.locks;
        let bypass = settings.get("permissions.disableBypassPermissionsMode");
        locks.no_bypass |= bypass.is_some_and(|value| value == "disable");
        locks.no_reads_outside |=
            is_on(settings, "permissions.blockReadsOutsideWorkingDirectories");
        locks.no_writes_outside |=
            is_on(settings, "permissions.blockWritesOutsideWorkingDirectories");
        locks.no_prompts |= !matches!(source, Source::Project | Source::Local)
            && is_on(settings, "permissions.denyInsteadOfPrompting");
    }
}

/// Resolving settings leaves invalid rules out with a warning, and a lost deny rule fails open.
fn check_nothing_dropped(resolved: &ResolvedSettings) -> Result<(), Error> {
    let lost = resolved.warnings.iter().find_map(|warning| {
        let key = warning.key.as_deref().filter(|key| LISTS.iter().any(|(list, _)| list == key))?;
        (warning.kind != WarningKind::OutOfScope).then_some((warning, key))
    });
    let Some((warning, key)) = lost else { return Ok(()) };
    // The warning does not quote the rule, so find what the file has and no layer does.
    let dropped = || {
        let written = Settings::from(save::read_json(warning.file.as_ref()?).ok()?);
        let kept = resolved.sources.iter().filter_map(|layer| layer.settings.get(key)?.as_array());
        let kept: HashSet<_> = kept.flatten().collect();
        Some(written.get(key)?.as_array()?.iter().find(|rule| !kept.contains(rule))?.to_string())
    };
    let rule = dropped().map(|rule| format!(": {rule}")).unwrap_or_default();
    Err(Error::Settings(format!("{warning}{rule}")))
}

fn source(origin: &Origin) -> Source {
    match origin {
        Origin::User { .. } => Source::User,
        Origin::Local { .. } => Source::Local,
        Origin::Managed { .. } => Source::Managed,
        _ => Source::Project,
    }
}

/// The highest layer's mode, passing over any that a project has no standing to set.
fn default_mode(layers: &[(Source, &Settings)]) -> Option<PermissionMode> {
    use PermissionMode::{Auto, BypassPermissions};

    layers.iter().rev().find_map(|(source, settings)| match (source, settings.default_mode()?) {
        (Source::Project | Source::Local, Auto | BypassPermissions) => None,
        (_, mode) => Some(mode),
    })
}

fn is_on(settings: &Settings, key: &str) -> bool {
    settings.get(key) == Some(&Value::Bool(true))
}

fn rule_texts(list: &Value) -> Result<Vec<&str>, Error> {
    let texts = list.as_array().and_then(|list| list.iter().map(Value::as_str).collect());
    texts
        .ok_or_else(|| Error::Rule { rule: list.to_string(), reason: "expected a list of strings" })
}
