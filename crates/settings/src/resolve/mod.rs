//! Reads the layers of settings, and merges them.

mod host_policy;
mod merge;
mod options;
mod policy;
mod resolved;

use std::path::{Path, PathBuf};

use longrein_protocol::SettingSource;

pub use options::ResolveOptions;
#[cfg(feature = "load")]
pub(crate) use policy::MANAGED_DIR;
pub use resolved::{Layer, Origin, PolicyOrigin, ResolvedSettings};

use crate::git::Checkout;
use crate::schema::{self, KEYS, Key, Scope};
use crate::{Error, Settings, Warning, WarningKind, disk, file};

const DEFAULT_CLEANUP_DAYS: u64 = 30;

/// Merges user, project, local and managed settings, in that order, as Claude Code does.
///
/// This reports what is configured, not what is safe: see
/// [`ResolvedSettings::filter_escalating_default_mode`] and [`check_project`](crate::check_project).
///
/// # Errors
///
/// A file that cannot be read or is not JSON, an invalid value in managed policy, or a macOS MDM
/// profile. Lesser problems are in [`ResolvedSettings::warnings`].
#[doc(alias = "resolveSettings")]
pub fn resolve_settings(options: &ResolveOptions) -> Result<ResolvedSettings, Error> {
    let absolute =
        |dir: &Path| std::path::absolute(dir).map_err(|error| Error::unreadable(dir, error));
    let cwd = absolute(options.cwd.as_deref().unwrap_or(Path::new(".")))?;
    let real_cwd = cwd.canonicalize().map_err(|error| Error::unreadable(&cwd, error))?;
    let config_dir =
        options.config_dir.clone().or_else(|| crate::config_dir(|name| std::env::var_os(name)));
    let config_dir = config_dir.as_deref().map(absolute).transpose()?;
    let wants =
        |source| options.setting_sources.as_ref().is_none_or(|sources| sources.contains(&source));

    let mut resolved = ResolvedSettings::default();
    if let Some(dir) = &config_dir {
        if wants(SettingSource::User) {
            resolved.read(dir.join(file::USER), |path| Origin::User { path })?;
        }
        if options.server_managed_settings.is_none() {
            resolved.warn_if_present(dir.join("remote-settings.json"));
        }
    }
    if wants(SettingSource::Project) {
        resolved.read(cwd.join(file::PROJECT), |path| Origin::Project { path })?;
    }
    if wants(SettingSource::Local) {
        resolved.read(cwd.join(file::LOCAL), |path| Origin::Local { path })?;
        // A session loads the repository's local file too, but the official function does not.
        if let Some(checkout) = Checkout::around(&real_cwd)? {
            let root = checkout.main_root()?.unwrap_or(checkout.root);
            if root != real_cwd {
                resolved.warn_if_present(root.join(file::LOCAL));
            }
        }
    }
    let policy = policy::resolve(options, &mut resolved.warnings)?;
    resolved.sources.extend(policy.layer);
    resolved.merge_sources();
    if let Some(days) = policy.min_cleanup_days
        && days > resolved.effective.cleanup_period_days().unwrap_or(DEFAULT_CLEANUP_DAYS)
    {
        resolved.effective.set("cleanupPeriodDays", days.into());
    }
    Ok(resolved)
}

impl Settings {
    /// What Claude Code would leave out of these, as a session's own layer of settings.
    pub fn warnings(&self) -> Vec<Warning> {
        normalize(&mut self.clone(), Scope::User, None)
    }

    /// The first key whose value is invalid. One such value can void a whole layer.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub fn invalid_key(&self) -> Option<String> {
        use WarningKind::{FileIgnored, ItemsIgnored, ValueIgnored};
        let mut warnings = self.warnings().into_iter();
        warnings.find(|found| matches!(found.kind, FileIgnored | ValueIgnored | ItemsIgnored))?.key
    }
}

impl ResolvedSettings {
    fn read(&mut self, file: PathBuf, origin: fn(PathBuf) -> Origin) -> Result<(), Error> {
        let mut settings = disk::read_json(&file)?.unwrap_or_default().into();
        let origin = origin(file.clone());
        self.warnings.extend(normalize(&mut settings, origin.scope(), Some(&file)));
        if !settings.is_empty() {
            self.sources.push(Layer { origin, settings });
        }
        Ok(())
    }

    fn warn_if_present(&mut self, file: PathBuf) {
        if file.exists() {
            self.warnings.push(not_read(file));
        }
    }

    fn merge_sources(&mut self) {
        let held_keys = Vec::from_iter(KEYS.iter().filter(|key| key.is_held_over_project()));
        let mut user_file = None;
        for Layer { origin, settings } in &self.sources {
            let mut settings = settings.clone();
            schema::confine(&mut settings, origin.scope());
            for key in &held_keys {
                if would_loosen(key, &self.effective, &settings, origin) {
                    settings.remove(key.path);
                }
            }
            self.provenance
                .extend(settings.as_json().keys().map(|name| (name.clone(), origin.clone())));
            match origin {
                Origin::User { path } => user_file = Some(path),
                // In the home directory the two are one file, whose hooks must not run twice.
                Origin::Project { path } if user_file == Some(path) => continue,
                Origin::Managed { .. } if settings.get("availableModels").is_some() => {
                    self.effective.remove("availableModels");
                }
                _ => {}
            }
            merge::overlay(&mut self.effective, settings);
        }
    }
}

/// Whether `upper` would undo a restriction that its source may not undo.
fn would_loosen(key: &Key, lower: &Settings, upper: &Settings, origin: &Origin) -> bool {
    let looseness = |settings: &Settings| key.looseness(settings.get(key.path)?);
    let binds = key.is_held() || matches!(origin, Origin::Project { .. });
    binds && looseness(lower).zip(looseness(upper)).is_some_and(|(lower, upper)| lower < upper)
}

fn normalize(settings: &mut Settings, scope: Scope, file: Option<&Path>) -> Vec<Warning> {
    let notes = schema::normalize(settings.json_mut(), scope).into_iter();
    notes
        .map(|(key, kind)| Warning { file: file.map(Path::to_owned), key: Some(key), kind })
        .collect()
}

fn not_read(file: PathBuf) -> Warning {
    Warning { file: Some(file), key: None, kind: WarningKind::NotRead }
}
