//! Keeping a project that nobody has trusted inert, at start-up and as its files change.

use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use serde_json::json;

use super::open::Work;
use crate::{Error, Options, Result};

#[derive(Debug, Clone)]
pub(crate) struct ProjectCheck {
    config_root: Option<PathBuf>,
    config_dir: Option<PathBuf>,
}

impl ProjectCheck {
    /// There is none once the options list the sources that they trust.
    pub(crate) fn of(options: &Options) -> Option<Self> {
        options.config.setting_sources.is_none().then(|| Self {
            config_root: options.config.project_config_root.clone(),
            config_dir: options.config_dir(),
        })
    }

    pub(crate) fn run(&self, cwd: Option<&Path>) -> Result<()> {
        let Some(project) = self.config_root.as_deref().or(cwd) else { return Ok(()) };
        Ok(longrein_settings::check_project(project, self.config_dir.as_deref())?)
    }

    /// Answers a ConfigChange, whichever file it is about, since the engine reloads them together.
    pub(super) fn review_change(self, cwd: Option<PathBuf>) -> Work {
        let review = async move {
            let checked = tokio::task::spawn_blocking(move || self.run(cwd.as_deref())).await;
            checked.map_err(Error::connection).flatten().map(|()| json!({})).map_err(|error| {
                tracing::error!(%error, "a change of settings was not loaded");
                "The project is not trusted.".to_owned()
            })
        };
        review.boxed()
    }
}
