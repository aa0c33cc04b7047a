//! The host's requests that change or reload the configuration.

use std::sync::Arc;

use longrein_protocol::{
    CacheImpact, CommandsChanged, Destination, Effort, JsonObject, Plugin, ReloadedPlugins,
    SystemMessage, Thinking,
};
use longrein_settings::Settings;
use longrein_settings::load::Tier;
use serde_json::{Value, json};

use super::reload::Change;
use crate::agent::Scope;
use crate::blocking::unblock;
use crate::error::Error;
use crate::session::{Refusal, set_model};
use crate::wire::record;

const EFFORT: &str = "effortLevel";

pub(crate) async fn apply_flag_settings(
    scope: &Arc<Scope>,
    patch: JsonObject,
) -> Result<Value, Refusal> {
    if patch.contains_key("agent") {
        return Err(Refusal::unsupported("changing `agent` during a session"));
    }
    let mut values = patch.clone();
    // No file may hold the greatest effort, but a session can have it.
    values.retain(|key, value| !(value.is_null() || key == EFFORT && value == "max"));
    check(values)?;
    let text = |key| patch.get(key).map(|value| value.as_str().map(str::to_owned));
    let (model, effort) = (text("model"), text(EFFORT));
    let thinks = patch.get("alwaysThinkingEnabled").map(|on| on != false);
    scope.reload(Change { flag: patch, ..Change::default() }).await?;
    if let Some(model) = model {
        set_model(scope, model).await?;
    }
    let mut options = scope.model_options.lock();
    if let Some(effort) = effort {
        options.effort = effort.as_deref().map(Effort::from);
    }
    if let Some(thinks) = thinks {
        options.thinking =
            if thinks { scope.session.config.thinking } else { Some(Thinking::Disabled) };
    }
    Ok(json!({}))
}

pub(crate) async fn update_settings(
    scope: &Arc<Scope>,
    file: Destination,
    settings: JsonObject,
) -> Result<Value, Refusal> {
    let (tier, key) = match file {
        Destination::LocalSettings => (Tier::Local, "outputStyle"),
        Destination::UserSettings => (Tier::User, EFFORT),
        _ => return Err("only the local and the user's settings can be updated".to_owned().into()),
    };
    let project = scope.reload(Change::default()).await?;
    let value = settings.get(key).and_then(Value::as_str).filter(|_| settings.len() == 1);
    let value =
        value.ok_or_else(|| format!("only a text for `{key}` can be saved there"))?.to_owned();
    if !project.loader.loads(tier) {
        return Err("`setting_sources` leaves that file out".to_owned().into());
    }
    if tier == Tier::Local && project.style_prompt(&value).is_none() {
        return Err(format!("there is no output style called {value:?}").into());
    }
    check(settings)?;
    let policy = scope.policy.clone();
    let saved = unblock(move || policy.save_setting(&file, key, value.into())).await;
    saved.map_err(|error| error.to_string())?;
    scope.reload_changed_files().await?;
    Ok(json!({}))
}

fn check(settings: JsonObject) -> Result<(), String> {
    let invalid = Settings::from(settings).invalid_key();
    invalid.map_or(Ok(()), |key| Err(format!("the value of {key:?} is invalid")))
}

pub(crate) async fn reload_plugins(
    scope: &Arc<Scope>,
    plugins: Vec<Plugin>,
    holds_on_cache_impact: bool,
    refuses_if_busy: bool,
) -> Result<Value, Refusal> {
    let session = &scope.session;
    if refuses_if_busy && session.queue.is_busy() {
        return Err(Refusal::coded("reload_plugins_busy", "the session is busy"));
    }
    let mut impact = None;
    if holds_on_cache_impact && scope.meter.lock().has_reply() {
        let (scope, plugins) = (Arc::clone(scope), plugins.clone());
        impact = unblock(move || scope.cache_impact(plugins)).await?;
    }
    if impact.is_none() {
        scope.reload(Change { plugins, ..Change::default() }).await?;
        session.mcp.refresh().await;
    }
    let project = session.project.current();
    Ok(json!(record!(ReloadedPlugins {
        commands: session.command_list(),
        agents: project.roster.describe(),
        plugins: project.plugin_list(),
        mcp_servers: session.mcp.statuses(),
        held: impact.is_some().then_some(true),
        cache_impact: impact,
    })))
}

impl Scope {
    pub(crate) async fn reload_skills(self: &Arc<Self>) -> Result<Value, Refusal> {
        let project = self.reload(Change::default()).await?;
        let commands = self.session.command_list();
        let changed = crate::wire::message!(self.session, CommandsChanged { commands });
        self.session.host.system(SystemMessage::CommandsChanged(changed));
        Ok(json!({ "skills": Vec::from_iter(project.user_skills()) }))
    }

    pub(crate) async fn reload_output_styles(self: &Arc<Self>) -> Result<Value, Refusal> {
        let project = self.reload(Change::default()).await?;
        Ok(json!({ "available_output_styles": project.style_names() }))
    }

    /// How a reload would change the list of tools, if it would. Blocks on the file system.
    fn cache_impact(&self, plugins: Vec<Plugin>) -> Result<Option<CacheImpact>, Error> {
        let (config, current) = (&self.session.config, self.session.project.current());
        let next = self.preview(Change { plugins, ..Change::default() })?;
        let known = self.session.mcp.statuses();
        let servers = next.loader.mcp_servers()?.into_iter().filter(|server| {
            server.tier == Tier::Plugin && known.iter().all(|status| status.name != server.name)
        });
        let mcp_servers_added = Vec::from_iter(servers.map(|server| server.name));
        let differs = !mcp_servers_added.is_empty()
            || next.offers_skills(config) != current.offers_skills(config);
        Ok(differs.then(|| record!(CacheImpact { mcp_servers_added })))
    }
}
