//! Taking up changes to the settings and to what is on disk.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use longrein_protocol::hook::ConfigChange;
use longrein_protocol::{JsonObject, Plugin, Secret};
use longrein_settings::file;
use longrein_settings::load::Tier;
use serde_json::json;

use super::Snapshot;
use crate::agent::Scope;
use crate::blocking::unblock;
use crate::error::{Error, Result};
use crate::hooks;
use crate::session::Level;
use crate::setup::{Layers, Places, check_settings, permission_setup};

const FILES: [(Tier, &str); 3] = [
    (Tier::User, "user_settings"),
    (Tier::Project, "project_settings"),
    (Tier::Local, "local_settings"),
];

/// When each of the [`FILES`] was last changed, and its size.
#[derive(Clone, Copy)]
pub(super) struct Stamps([Option<(SystemTime, u64)>; 3]);

impl Stamps {
    pub(super) fn take(places: &Places) -> Self {
        Self(FILES.map(|(tier, _)| {
            let found = settings_file(places, tier)?.metadata().ok()?;
            Some((found.modified().ok()?, found.len()))
        }))
    }
}

fn settings_file(places: &Places, tier: Tier) -> Option<PathBuf> {
    match tier {
        Tier::User => Some(places.config_dir.as_ref()?.join(file::USER)),
        Tier::Project => Some(places.project.join(file::PROJECT)),
        _ => Some(places.project.join(file::LOCAL)),
    }
}

/// What differs from the last load, beside the skills, agents, styles and instructions on disk.
#[derive(Default)]
pub(super) struct Change {
    /// The settings files, as they were just before they are read again.
    pub(super) files: Option<Stamps>,
    /// Keys of the session's own layer. Null removes one.
    pub(super) flag: JsonObject,
    pub(super) plugins: Vec<Plugin>,
}

impl Scope {
    /// Takes up the settings files if they have changed, unless a ConfigChange hook objects.
    /// Looking before each prompt costs a waiting session nothing, unlike a watcher.
    pub(crate) async fn heed_settings_files(self: &Arc<Self>) {
        if let Err(error) = self.reload_changed_files().await {
            self.session.inform(Level::Warning, format!("The settings stay as they were: {error}"));
        }
    }

    pub(super) async fn reload_changed_files(self: &Arc<Self>) -> Result<()> {
        let session = &self.session;
        let known = *session.project.stamps.lock().await;
        let (now, project) = (Stamps::take(&session.places), session.project.current());
        let mut has_changed = false;
        for (((tier, source), known), now) in FILES.into_iter().zip(known.0).zip(now.0) {
            if known == now || !project.loader.loads(tier) {
                continue;
            }
            let file = settings_file(&session.places, tier);
            let fields = || json!({ "source": source, "file_path": file });
            if let Some(why) = self.raise::<ConfigChange>(Some(source), fields).await.objection() {
                return Err(Error::invalid(format!("a hook blocked the change: {why}")));
            }
            has_changed = true;
        }
        if has_changed {
            self.reload(Change { files: Some(now), ..Change::default() }).await?;
        }
        Ok(())
    }

    /// Makes all of a change, or none.
    pub(super) async fn reload(self: &Arc<Self>, change: Change) -> Result<Arc<Snapshot>> {
        let mut stamps = self.session.project.stamps.lock().await;
        let files = change.files;
        let scope = Arc::clone(self);
        let next = unblock(move || scope.take_up(scope.preview(change)?)).await?;
        *stamps = files.unwrap_or(*stamps);
        Ok(next)
    }

    /// What a change would load. Blocks on the file system.
    pub(super) fn preview(&self, change: Change) -> Result<Snapshot> {
        let (session, current) = (&self.session, self.session.project.current());
        let mut flag = current.settings.flag.as_json().clone();
        flag.extend(change.flag);
        flag.retain(|_, value| !value.is_null());

        let mut config = session.config.clone();
        config.env.clone_from(&session.project.own_env);
        config.plugins = [current.plugins.clone(), change.plugins].concat();
        (config.settings_file, config.sandbox) = (None, None);
        config.settings = Some(Secret(flag.clone().into()));
        let settings = match change.files {
            Some(_) => Layers::load(&config, &session.places)?,
            None => Layers { resolved: current.settings.resolved.clone(), flag: flag.into() },
        };
        check_settings(&settings)?;
        if settings.sandbox()? != current.settings.sandbox()? {
            return Err(Error::Unsupported { option: "sandbox", reason: "it is set at the start" });
        }
        settings.apply(&mut config);
        Snapshot::load(&config, &session.places, settings)
    }

    fn take_up(&self, next: Snapshot) -> Result<Arc<Snapshot>> {
        let session = &self.session;
        let setup = permission_setup(&session.config, &session.places, &next.settings);
        self.policy.reload(setup)?;
        let next = Arc::new(next);
        *session.project.current.lock() = Arc::clone(&next);
        session.hooks.set("settings", next.active_hooks());
        self.refresh_env();
        Ok(next)
    }
}

impl Snapshot {
    /// The hooks of settings and plugins, and those of agents, which know when they apply.
    pub(crate) fn active_hooks(&self) -> Vec<hooks::Hook> {
        let of_agents =
            self.agents.iter().flat_map(|agent| hooks::configured(&agent.hooks, Some(&agent.name)));
        hooks::configured(&self.hooks, None).into_iter().chain(of_agents).collect()
    }
}
