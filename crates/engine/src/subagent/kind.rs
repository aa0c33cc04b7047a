//! One kind of agent, and what its definition means to this engine.

use longrein_api::ModelOptions;
use longrein_permissions::Policy;
use longrein_protocol::{
    AgentDefinition, AgentEffort, AgentMcpServer, Content, Effort, Origin, OriginKind,
    PermissionMode, PromptBase, SessionConfig, UserMessage,
};
use longrein_settings::load::Piece;

use crate::error::{Error, Result};
use crate::project::Snapshot;
use crate::session::Session;
use crate::tool::STRUCTURED_OUTPUT;
use crate::wire::record;

/// A definition, and its name.
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) definition: AgentDefinition,
}

impl Kind {
    pub(super) fn new(name: &str, definition: AgentDefinition) -> Self {
        Self { name: name.to_owned(), definition }
    }

    /// Whether it can be used in a session that has loaded `project`.
    pub(super) fn check(&self, project: &Snapshot) -> Result<()> {
        self.check_supported()?;
        match self.definition.skills.iter().flatten().find(|name| project.skill(name).is_none()) {
            Some(name) => Err(Error::invalid(format!("{:?} lacks its skill {name:?}", self.name))),
            None => Ok(()),
        }
    }

    /// The text of its skills. It is given them to read, so they grant nothing and run nothing.
    pub(super) fn skills(&self, session: &Session) -> Option<String> {
        let (names, project) = (self.definition.skills.as_ref()?, session.project.current());
        let mut text = String::new();
        for skill in names.iter().filter_map(|name| project.skill(name)) {
            let files = skill.dir.as_ref().map(|dir| format!(", in {}", dir.display()));
            text.push_str(&format!(
                "\n\nThe skill {}{}:\n\n",
                skill.name,
                files.unwrap_or_default()
            ));
            text.extend(skill.expand("", session.id().as_str()).into_iter().flatten().map(
                |piece| match piece {
                    Piece::Text(text) => text,
                    Piece::Shell(command) => {
                        format!("(the output of `{command}`, which you can run)")
                    }
                },
            ));
        }
        (!text.is_empty()).then(|| format!("Follow these skills where they apply.{text}"))
    }

    pub(super) fn check_supported(&self) -> Result<()> {
        let agent = &self.definition;
        let is_own = |server| matches!(server, &AgentMcpServer::Own(_));
        let refusals = [
            ("agents.mcp_servers", agent.mcp_servers.iter().flatten().any(is_own)),
            ("agents.memory", agent.memory.is_some()),
            ("agents.observer", agent.observer.is_some() || agent.observer_message.is_some()),
            ("agents.isolation", agent.extra.get("isolation").is_some()),
            ("agents.effort", matches!(agent.effort, Some(AgentEffort::Number(_)))),
            ("agents.permission_mode", agent.permission_mode == Some(PermissionMode::Auto)),
        ];
        let Some((option, _)) = refusals.into_iter().find(|(_, is_set)| *is_set) else {
            return Ok(());
        };
        tracing::error!(agent = self.name, option, "an agent's definition is not supported");
        Err(Error::Unsupported { option, reason: "this value needs the CLI engine" })
    }

    /// The blocks that it adds to a system prompt.
    pub(super) fn prompt(&self) -> impl Iterator<Item = String> {
        let agent = &self.definition;
        [&agent.prompt].into_iter().chain(&agent.critical_system_reminder).cloned()
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.definition.model.as_deref()
    }

    pub(super) fn effort(&self) -> Option<Effort> {
        match &self.definition.effort {
            Some(AgentEffort::Level(level)) => Some(level.clone()),
            _ => None,
        }
    }

    /// As the main agent, it begins a new conversation with this. The origin keeps its turn apart.
    pub(crate) fn initial_prompt(&self) -> Option<UserMessage> {
        let mut prompt = UserMessage::new(Content::Text(self.definition.initial_prompt.clone()?));
        prompt.origin = Some(Box::new(record!(Origin { kind: OriginKind::Human })));
        Some(prompt)
    }

    /// As the main agent, its prompt replaces the preset, and follows one that the host wrote.
    pub(crate) fn lead_prompt(&self, config: &mut SessionConfig) {
        match &mut config.system_prompt.base {
            PromptBase::Blocks(blocks) => blocks.extend(self.prompt()),
            PromptBase::File(_) => {
                let blocks: Vec<_> =
                    self.prompt().chain(config.system_prompt.append.take()).collect();
                config.system_prompt.append = Some(blocks.join("\n\n"));
            }
            base => *base = PromptBase::Blocks(self.prompt().collect()),
        }
    }

    /// As the main agent, its model and effort hold unless the options name others.
    pub(crate) fn lead_model(&self, config: &SessionConfig, options: &mut ModelOptions) {
        if let (None, Some(model)) = (&config.model, self.model().filter(|name| *name != "inherit"))
        {
            options.model = Some(model.to_owned());
        }
        options.effort = config.effort.clone().or(self.effort()).or(options.effort.take());
    }

    /// As the main agent, it narrows the session's rights, but can still hand in its answer.
    pub(crate) fn lead_policy(&self, policy: &Policy) -> Result<Policy> {
        let mut definition = self.definition.clone();
        definition.tools.iter_mut().for_each(|tools| tools.push(STRUCTURED_OUTPUT.to_owned()));
        policy.narrowed(&definition).map_err(Error::invalid)
    }
}
