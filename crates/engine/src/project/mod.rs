//! What a session has loaded from disk: instructions, skills, agents, hooks and output styles.

mod controls;
mod env_file;
mod invoke;
mod reload;
mod skill_tool;
mod style;

use std::sync::Arc;

use longrein_protocol::{Environment, PluginInfo, Selection, SessionConfig, SlashCommand};
use longrein_settings::load::{self, Instructions, Loader, OutputStyle, Skill};
use parking_lot::Mutex;

pub(crate) use self::controls::{apply_flag_settings, reload_plugins, update_settings};
use self::env_file::EnvFiles;
use self::invoke::Override;
pub(crate) use self::invoke::{Invocation, describe_skill};
use self::reload::Stamps;
pub(crate) use self::skill_tool::skill_tool;
use crate::agent::Agent;
use crate::error::Result;
use crate::hooks;
use crate::setup::{Layers, Places};
use crate::subagent::Roster;
use crate::wire::record;

/// The configuration of a session, as it changes.
pub(crate) struct Project {
    current: Mutex<Arc<Snapshot>>,
    /// The session's environment without the `env` of its settings.
    own_env: Environment,
    /// Held through each reload.
    stamps: tokio::sync::Mutex<Stamps>,
    env_files: Mutex<Option<EnvFiles>>,
    overridden: Mutex<Option<Override>>,
    /// The hooks of the skills that have been invoked.
    skill_hooks: Mutex<Vec<load::Hook>>,
    /// The hooks with `once` that have run.
    pub(crate) spent_hooks: Mutex<Vec<load::Hook>>,
    /// What hooks in the background have for the model.
    pub(crate) late_context: Mutex<Vec<String>>,
}

/// All that was loaded at one time.
pub(crate) struct Snapshot {
    pub(crate) loader: Loader,
    pub(crate) settings: Layers,
    pub(crate) instructions: Instructions,
    pub(crate) agents: Vec<load::Agent>,
    pub(crate) roster: Roster,
    pub(crate) skills: Vec<Arc<Skill>>,
    pub(crate) hooks: Vec<load::Hook>,
    styles: Vec<OutputStyle>,
    plugins: Vec<longrein_protocol::Plugin>,
}

impl Project {
    /// Blocks on the file system. It lays the settings over `config`.
    pub(crate) fn load(
        config: &mut SessionConfig,
        places: &Places,
        settings: Layers,
    ) -> Result<Self> {
        let own_env = config.env.clone();
        settings.apply(config);
        Ok(Self {
            stamps: Stamps::take(places).into(),
            current: Mutex::new(Arc::new(Snapshot::load(config, places, settings)?)),
            own_env,
            env_files: Mutex::default(),
            overridden: Mutex::default(),
            skill_hooks: Mutex::default(),
            spent_hooks: Mutex::default(),
            late_context: Mutex::default(),
        })
    }

    pub(crate) fn current(&self) -> Arc<Snapshot> {
        Arc::clone(&self.current.lock())
    }
}

impl Snapshot {
    fn load(config: &SessionConfig, places: &Places, settings: Layers) -> Result<Self> {
        let loader = Loader::new(places.clone(), config, &settings.resolved, &settings.flag)?;
        let mut agents = loader.agents()?;
        // A file that an option replaces must not leave its hooks behind.
        agents.retain(|file| {
            file.tier == load::Tier::Managed || !config.agents.contains_key(&file.name)
        });
        let snapshot = Self {
            instructions: loader.instructions()?,
            roster: Roster::new(&agents, config)?,
            agents,
            skills: loader.skills()?.into_iter().map(Arc::new).collect(),
            hooks: loader.hooks()?,
            styles: loader.output_styles()?,
            plugins: config.plugins.clone(),
            loader,
            settings,
        };
        let of_skills = snapshot.skills.iter().flat_map(|skill| &skill.hooks);
        let of_agents = snapshot.agents.iter().flat_map(|agent| &agent.hooks);
        snapshot.hooks.iter().chain(of_skills).chain(of_agents).try_for_each(hooks::check)?;
        snapshot.check_style()?;
        Ok(snapshot)
    }

    pub(crate) fn skill(&self, name: &str) -> Option<&Arc<Skill>> {
        let by_alias = || self.skills.iter().find(|skill| skill.answers_to(name));
        self.skills.iter().find(|skill| skill.name == name).or_else(by_alias)
    }

    /// The skills that the user can invoke, less the plain commands.
    pub(crate) fn user_skills(&self) -> impl Iterator<Item = SlashCommand> {
        let skills = self.skills.iter().filter(|skill| skill.is_for_user && skill.dir.is_some());
        skills.map(|skill| describe_skill(skill))
    }

    pub(crate) fn plugin_list(&self) -> Vec<PluginInfo> {
        let describe = |plugin: &load::Plugin| {
            record!(PluginInfo {
                name: plugin.name.clone(),
                path: plugin.dirs.root.clone(),
                source: Some(format!("{}@inline", plugin.name)),
                version: plugin.version.clone(),
            })
        };
        self.loader.plugins().iter().map(describe).collect()
    }
}

/// Whether the model may invoke this skill.
fn is_on_offer(skill: &Skill, config: &SessionConfig) -> bool {
    skill.is_for_model
        && match &config.skills {
            Some(Selection::Only(names)) => names.iter().any(|name| skill.answers_to(name)),
            _ => true,
        }
}

impl Agent {
    /// Tells the model of the skills and the style, where that is news.
    pub(crate) fn explain_project(&mut self) {
        let scope = Arc::clone(&self.scope);
        let project = scope.session.project.current();
        let skills =
            scope.tool(skill_tool::NAME).map(|_| project.skill_listing(&scope.session.config));
        self.inform_or_retract("skills", skills, "No skills are on offer any more.");
        if scope.subagent.is_none() {
            self.inform_or_retract("style", project.style_note(), style::RETRACTION);
            let late = std::mem::take(&mut *scope.session.project.late_context.lock());
            late.iter().for_each(|note| self.add_note(note));
        }
    }
}
