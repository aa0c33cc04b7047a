//! What to resolve.

use std::path::PathBuf;

use longrein_protocol::SettingSource;

use crate::Settings;

/// The inputs of [`resolve_settings`](crate::resolve_settings).
#[derive(Debug, Clone, Default)]
#[must_use]
#[doc(alias = "ResolveSettingsOptions")]
pub struct ResolveOptions {
    pub(super) cwd: Option<PathBuf>,
    pub(super) config_dir: Option<PathBuf>,
    pub(super) setting_sources: Option<Vec<SettingSource>>,
    pub(super) managed_dir: Option<PathBuf>,
    pub(super) managed_settings: Settings,
    pub(super) server_managed_settings: Option<Settings>,
}

impl ResolveOptions {
    /// Every source, for this process's working directory and user.
    pub fn new() -> Self {
        Self::default()
    }

    /// The project's directory.
    pub fn cwd(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cwd = Some(dir.into());
        self
    }

    /// The user's Claude directory, in place of [the one](crate::config_dir) for this process.
    pub fn config_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.config_dir = Some(dir.into());
        self
    }

    /// The files to read, in any order. Managed policy is read whatever is listed.
    pub fn setting_sources(mut self, sources: impl IntoIterator<Item = SettingSource>) -> Self {
        self.setting_sources = Some(sources.into_iter().collect());
        self
    }

    /// A directory with `managed-settings.json` and `managed-settings.d`, in place of all of this
    /// machine's policy.
    pub fn managed_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.managed_dir = Some(dir.into());
        self
    }

    /// The host program's own policy. Only its restrictions count, and only if no administrator's
    /// policy exists or that policy sets `parentSettingsBehavior` to `merge`.
    pub fn managed_settings(mut self, settings: impl Into<Settings>) -> Self {
        self.managed_settings = settings.into();
        self
    }

    /// An organization's policy, as fetched from Anthropic. It outranks the managed directory.
    pub fn server_managed_settings(mut self, settings: impl Into<Settings>) -> Self {
        self.server_managed_settings = Some(settings.into());
        self
    }
}
