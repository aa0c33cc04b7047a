//! Subagents that are defined in files.

use std::path::PathBuf;

use longrein_protocol::{AgentDefinition, AgentMcpServer, McpServer, PermissionMode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::page::Page;
use super::{Hook, Loader, Plugin, Tier, last_of_each, mcp};
use crate::Error;

/// A kind of subagent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Agent {
    /// What the model calls it.
    pub name: String,
    /// Whose it is. The `agents` option outranks all but [`Tier::Managed`].
    pub tier: Tier,
    /// Its file.
    pub file: PathBuf,
    /// What it is. An `isolation` key is in its `extra`.
    pub definition: AgentDefinition,
    /// The hooks that hold while it runs.
    pub hooks: Vec<Hook>,
}

impl Loader {
    /// The agents of plugins, the user, the project and policy. Of one name, the later counts.
    pub fn agents(&self) -> Result<Vec<Agent>, Error> {
        let mut agents = Vec::new();
        for plugin in &self.plugins {
            for path in plugin.paths("agents", "agents")? {
                for page in Page::all(&path)? {
                    agents.push(plugin_agent(&page, plugin)?);
                }
            }
        }
        for (tier, dir) in self.claude_dirs("agents") {
            // A file with neither key, such as a README, is not meant as an agent.
            let is_agent = |page: &Page| page.value("name").or(page.value("description")).is_some();
            for page in Page::all(&dir.join("agents"))?.into_iter().filter(is_agent) {
                agents.push(self.agent(page, tier)?);
            }
        }
        Ok(last_of_each(agents, |agent| &agent.name))
    }

    fn agent(&self, page: Page, tier: Tier) -> Result<Agent, Error> {
        let name = page.text("name").ok_or_else(|| page.invalid("name"))?;
        page.text("description").ok_or_else(|| page.invalid("description"))?;
        let mut definition = definition(&page)?;
        definition.permission_mode = match page.text("permissionMode").as_deref() {
            Some("manual") => Some(PermissionMode::Default),
            mode => mode.map(PermissionMode::from),
        };
        if matches!(definition.permission_mode, Some(PermissionMode::Unknown(_))) {
            return Err(page.invalid("permissionMode"));
        }
        if self.admits(tier, "mcp") {
            definition.mcp_servers = typed(&page, "mcpServers")?;
        }
        for servers in definition.mcp_servers.iter_mut().flatten() {
            let AgentMcpServer::Own(servers) = servers else { continue };
            for server in servers.values_mut() {
                if let McpServer::Unknown(json) = server {
                    *server = mcp::parse(json.take()).ok_or_else(|| page.invalid("mcpServers"))?;
                }
            }
        }
        let hooks = self.hooks_in(page.value("hooks"), &page.file, tier, None)?;
        Ok(Agent { name, tier, file: page.file, definition, hooks })
    }
}

/// As in Claude Code, a plugin's agent has no hooks, servers or permission mode of its own.
fn plugin_agent(page: &Page, plugin: &Plugin) -> Result<Agent, Error> {
    let mut definition = definition(page)?;
    definition.prompt = plugin.dirs.fill(&definition.prompt);
    let name = plugin.qualify(&page.text("name").unwrap_or_else(|| page.name.clone()));
    Ok(Agent { name, tier: Tier::Plugin, file: page.file.clone(), definition, hooks: Vec::new() })
}

fn definition(page: &Page) -> Result<AgentDefinition, Error> {
    let mut agent = AgentDefinition::new(page.description(), page.body());
    agent.tools = page.names("tools").filter(|tools| tools != &["*"]);
    agent.disallowed_tools = page.names("disallowedTools");
    agent.skills = page.names("skills");
    agent.model = page.text("model");
    agent.initial_prompt = page.text("initialPrompt");
    agent.observer = page.text("observer");
    agent.background = page.flag("background")?;
    agent.omit_claude_md = page.flag("omitClaudeMd")?;
    agent.max_turns = typed(page, "maxTurns")?;
    agent.auto_compact_window = typed(page, "autoCompactWindow")?;
    agent.effort = typed(page, "effort")?;
    agent.memory = typed(page, "memory")?;
    if let Some(isolation) = page.value("isolation") {
        agent.extra.insert("isolation", isolation);
    }
    Ok(agent)
}

fn typed<T: DeserializeOwned>(page: &Page, key: &str) -> Result<Option<T>, Error> {
    let parse = |value: Value| serde_json::from_value(value).map_err(|_| page.invalid(key));
    page.value(key).map(parse).transpose()
}
