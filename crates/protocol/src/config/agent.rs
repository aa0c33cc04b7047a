//! Subagents and plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::macros::{apply, keyword, record};
use crate::{AgentEffort, McpServer, PermissionMode, setters};

/// A kind of subagent.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct AgentDefinition {
    /// When the model should use it.
    pub description: String,
    /// Its system prompt.
    pub prompt: String,
    /// Its only tools.
    pub tools: Option<Vec<String>>,
    /// Tools that it lacks.
    pub disallowed_tools: Option<Vec<String>>,
    /// Its model.
    pub model: Option<String>,
    /// Its MCP servers.
    pub mcp_servers: Option<Vec<AgentMcpServer>>,
    /// Skills that it starts with.
    pub skills: Option<Vec<String>>,
    /// Its first prompt, as the main agent.
    pub initial_prompt: Option<String>,
    /// A reminder that it is given on every turn.
    #[serde(rename = "criticalSystemReminder_EXPERIMENTAL")]
    pub critical_system_reminder: Option<String>,
    /// Its limit on requests.
    pub max_turns: Option<u32>,
    /// The context size at which it compacts.
    pub auto_compact_window: Option<u64>,
    /// Whether it always runs in the background.
    pub background: Option<bool>,
    /// Whether it goes without `CLAUDE.md`.
    pub omit_claude_md: Option<bool>,
    /// Where it keeps memories.
    pub memory: Option<MemoryScope>,
    /// Its effort.
    pub effort: Option<AgentEffort>,
    /// Its permission mode.
    pub permission_mode: Option<PermissionMode>,
    /// The kind of agent that watches it.
    pub observer: Option<String>,
    /// What that agent is told with each report.
    pub observer_message: Option<String>,
}

impl AgentDefinition {
    /// An agent that the model picks by `description`, with `prompt` as its system prompt.
    pub fn new(description: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self { description: description.into(), prompt: prompt.into(), ..Self::default() }
    }

    setters! {
        /// Gives it only these tools, instead of its parent's.
        tools(list String);
        /// Takes these tools from it.
        disallowed_tools(list String);
        /// Gives it a model of its own.
        model(into String);
        /// Gives it these MCP servers.
        mcp_servers(list AgentMcpServer);
        /// Loads these skills before it begins.
        skills(list String);
        /// Sends this first, when it is the main agent.
        initial_prompt(into String);
        /// Repeats this to it on every turn. Claude Code calls this experimental.
        critical_system_reminder(into String);
        /// Stops it after this many requests.
        max_turns(value u32);
        /// Compacts its context at this many tokens.
        auto_compact_window(value u64);
        /// Always runs it in the background.
        background(value bool);
        /// Keeps `CLAUDE.md` from it.
        omit_claude_md(value bool);
        /// Lets it keep memories between sessions.
        memory(value MemoryScope);
        /// Sets how hard it works.
        effort(into AgentEffort);
        /// Gives it a permission mode of its own.
        permission_mode(value PermissionMode);
        /// Has an agent of this kind watch it.
        observer(into String);
        /// Adds this to each report that its observer gets.
        observer_message(into String);
    }
}

/// An MCP server of a subagent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum AgentMcpServer {
    /// One that the session has, by name.
    Named(String),
    /// Servers for this subagent alone.
    Own(BTreeMap<String, McpServer>),
}

impl From<&str> for AgentMcpServer {
    fn from(name: &str) -> Self {
        Self::Named(name.to_owned())
    }
}

/// Where a subagent keeps its memories.
#[apply(keyword)]
pub enum MemoryScope {
    /// With the user, for all projects.
    User = "user",
    /// With the project, to be committed.
    Project = "project",
    /// With the project, not to be committed.
    Local = "local",
}

/// A directory of commands, agents, skills, hooks and MCP servers.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SdkPluginConfig")]
pub struct Plugin {
    /// Where it comes from: `local`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The directory.
    pub path: PathBuf,
    /// Whether its MCP servers are left out.
    pub skip_mcp_discovery: Option<bool>,
}

impl Plugin {
    /// The plugin in a directory on the engine's machine.
    pub fn local(path: impl Into<PathBuf>) -> Self {
        Self { kind: "local".to_owned(), path: path.into(), ..Self::default() }
    }

    setters! {
        /// Leaves its MCP servers out.
        skip_mcp_discovery(value bool);
    }
}
