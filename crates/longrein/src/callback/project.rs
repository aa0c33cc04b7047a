//! Keeping a project that nobody has trusted inert, at start-up and as its files change.

use std::path::{Path, PathBuf};

use longrein_protocol::HostRequest;
use serde_json::Value;

use crate::{Options, Result};

#[derive(Debug, Clone)]
pub(crate) struct ProjectCheck {
    config_root: Option<PathBuf>,
    /// Claude Code loads skills from these too.
    additional: Vec<PathBuf>,
    config_dir: Option<PathBuf>,
}

impl ProjectCheck {
    /// There is none once the options list the sources that they trust.
    pub(crate) fn of(options: &Options) -> Option<Self> {
        options.config.setting_sources.is_none().then(|| Self {
            config_root: options.config.project_config_root.clone(),
            additional: options.config.additional_directories.clone(),
            config_dir: options.config_dir(),
        })
    }

    pub(crate) fn run(&self, cwd: Option<&Path>) -> Result<()> {
        let project = self.config_root.as_deref().or(cwd);
        for directory in project.into_iter().chain(self.additional.iter().map(PathBuf::as_path)) {
            let directory = cwd.unwrap_or(Path::new("")).join(directory);
            longrein_settings::check_project(&directory, self.config_dir.as_deref())?;
        }
        Ok(())
    }
}

/// Whether the engine reads the project's files again when it gets this request.
pub(crate) fn reloads(request: &HostRequest) -> bool {
    use HostRequest::*;
    matches!(
        request,
        ApplyFlagSettings { .. }
            | UpdateSettings { .. }
            | ReloadPlugins { .. }
            | ReloadSkills
            | ReloadOutputStyles
    )
}

/// Whether an answer changes permissions, after which the engine reads them again too.
pub(super) fn updates_permissions(answer: &Value) -> bool {
    [answer, &answer["hookSpecificOutput"]["decision"]]
        .iter()
        .any(|decision| decision["updatedPermissions"].get(0).is_some())
}
