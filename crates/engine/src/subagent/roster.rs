//! The kinds of agent that a session knows.

use std::collections::BTreeMap;
use std::sync::Arc;

use longrein_api::env::is_on;
use longrein_protocol::{AgentInfo, SessionConfig};
use longrein_settings::load::{self, Tier};

use super::{Kind, built_in};
use crate::error::{Error, Result};
use crate::project::Snapshot;
use crate::wire::record;

pub(crate) struct Roster {
    kinds: BTreeMap<String, Arc<Kind>>,
}

impl Snapshot {
    /// What the main agent is, if the options or the settings say.
    pub(crate) fn main_agent(&self, config: &SessionConfig) -> Result<Option<Arc<Kind>>> {
        let Some(name) = config.agent.as_deref().or_else(|| self.settings.text("agent")) else {
            return Ok(None);
        };
        let kind = self.roster.find(name).map_err(Error::Invalid)?;
        kind.check(self)?;
        Ok(Some(kind))
    }
}

impl Roster {
    /// A file that asks for what this engine lacks is refused only when it is used, since it may be
    /// there for other sessions.
    pub(crate) fn new(files: &[load::Agent], config: &SessionConfig) -> Result<Self> {
        let mut kinds = Vec::new();
        if !is_on(&config.env, "CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS") {
            kinds.extend_from_slice(built_in::kinds());
        }
        let mut managed = Vec::new();
        for file in files {
            let kind = Arc::new(Kind::new(&file.name, file.definition.clone()));
            if file.tier == Tier::Managed { &mut managed } else { &mut kinds }.push(kind);
        }
        for (name, definition) in &config.agents {
            if definition.description.trim().is_empty() {
                return Err(Error::invalid(format!("the `subagent` {name:?} needs a description")));
            }
            let kind = Kind::new(name, definition.clone());
            kind.check_supported()?;
            kinds.push(Arc::new(kind));
        }
        let kinds = kinds.into_iter().chain(managed).map(|kind| (kind.name.clone(), kind));
        Ok(Self { kinds: kinds.collect() })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.values().map(|kind| &**kind)
    }

    /// The kinds, as the host is told of them.
    pub(crate) fn describe(&self) -> Vec<AgentInfo> {
        let describe = |Kind { name, definition, .. }: &Kind| {
            record!(AgentInfo {
                name: name.clone(),
                description: definition.description.clone(),
                model: definition.model.clone(),
            })
        };
        self.all().map(describe).collect()
    }

    pub(super) fn find(&self, name: &str) -> Result<Arc<Kind>, String> {
        let alike = || self.kinds.values().find(|kind| kind.name.eq_ignore_ascii_case(name));
        // A plugin's agent answers to its short name too.
        let short = || self.kinds.values().find(|kind| kind.name.rsplit(':').next() == Some(name));
        self.kinds.get(name).or_else(alike).or_else(short).cloned().ok_or_else(|| {
            format!("there is no `agent` {name:?}; there are {:?}", self.kinds.keys())
        })
    }
}
