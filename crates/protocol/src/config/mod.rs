//! Everything about a session that is plain data.

mod agent;
mod mcp;
mod model;
mod sandbox;
mod system_prompt;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

pub use agent::*;
pub use mcp::*;
pub use model::*;
pub use sandbox::*;
pub use system_prompt::*;

use crate::macros::{apply, keyword};
use crate::{JsonObject, MessageId, PermissionMode, Secret, SessionId};

/// Everything about a session that is plain data. `longrein::Options` builds one, and its methods
/// of the same names say more.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SessionConfig {
    /// The working directory.
    pub cwd: Option<PathBuf>,
    /// More working directories.
    pub additional_directories: Vec<PathBuf>,
    /// Where the project's configuration is read from instead of `cwd`.
    pub project_config_root: Option<PathBuf>,
    /// The engine's environment.
    pub env: Environment,
    /// Whether commands that the agent runs can see the model's credentials.
    pub expose_credentials_to_tools: bool,
    /// The application's name for the API's `User-Agent`.
    pub client_app: Option<String>,

    /// The model.
    pub model: Option<String>,
    /// The models to try when that one is unavailable, separated by commas.
    pub fallback_model: Option<String>,
    /// How the model thinks.
    pub thinking: Option<Thinking>,
    /// How much of the thinking is returned.
    pub thinking_display: Option<ThinkingDisplay>,
    /// How hard the model works.
    pub effort: Option<Effort>,
    /// The API's beta features to use.
    pub betas: Vec<String>,
    /// The most requests for one prompt.
    pub max_turns: Option<u32>,
    /// The most to spend, in US dollars.
    pub max_budget_usd: Option<f64>,
    /// The tokens that the model is told it has for the task.
    pub task_budget: Option<u64>,
    /// How long one request may take.
    pub api_timeout: Option<Duration>,
    /// How often a failed request is tried again.
    pub api_max_retries: Option<u32>,
    /// How long a reply may be silent.
    pub stream_idle_timeout: Option<Duration>,

    /// The system prompt.
    pub system_prompt: SystemPrompt,
    /// The JSON Schema of the final answer.
    pub output_schema: Option<Value>,
    /// How to work in plan mode.
    pub plan_mode_instructions: Option<String>,

    /// The built-in tools on offer.
    pub tools: Option<Selection>,
    /// Allow rules.
    pub allowed_tools: Vec<String>,
    /// Deny rules.
    pub disallowed_tools: Vec<String>,
    /// Tools that stand in for others.
    pub tool_aliases: BTreeMap<String, String>,
    /// The format of the previews in the model's questions.
    pub question_preview_format: Option<PreviewFormat>,
    /// What happens to a call that no rule decides.
    pub permission_mode: Option<PermissionMode>,
    /// Whether [`PermissionMode::BypassPermissions`] may be used.
    pub allow_dangerously_skip_permissions: bool,
    /// Who is asked for approval.
    pub approver: Option<Approver>,
    /// Whether to ask when auto mode cannot check a call.
    pub ask_when_auto_mode_cannot_check: bool,
    /// The sandbox for commands.
    pub sandbox: Option<SandboxSettings>,

    /// The kind of agent that the main conversation is.
    pub agent: Option<String>,
    /// Kinds of subagent.
    pub agents: BTreeMap<String, AgentDefinition>,
    /// The skills on offer.
    pub skills: Option<Selection>,
    /// Plugins.
    pub plugins: Vec<Plugin>,
    /// MCP servers.
    pub mcp_servers: BTreeMap<String, McpServer>,
    /// Files that list more MCP servers.
    pub mcp_config_files: Vec<PathBuf>,
    /// Whether all other MCP configuration is ignored.
    pub strict_mcp_config: bool,

    /// The settings files to load. Without a list, all three are.
    pub setting_sources: Option<Vec<SettingSource>>,
    /// The session's own layer of settings.
    pub settings: Option<Secret<Value>>,
    /// A file that holds that layer.
    pub settings_file: Option<PathBuf>,
    /// Policy from the host.
    pub managed_settings: Option<Secret<Value>>,

    /// The id of a new or forked session.
    pub session_id: Option<SessionId>,
    /// A new session's title.
    pub title: Option<String>,
    /// The session to resume.
    pub resume: Option<SessionId>,
    /// Whether to resume the working directory's latest session.
    pub continue_conversation: bool,
    /// Whether a resumed session goes on under a new id.
    pub fork_session: bool,
    /// The last message to keep when resuming.
    pub resume_session_at: Option<MessageId>,
    /// The prompt of the one turn that this may discard.
    pub resume_drops_turn: Option<MessageId>,
    /// Whether a transcript is written. It is unless this is false.
    pub persist_session: Option<bool>,
    /// Whether transcript entries are also sent to the host.
    pub mirror_transcript: bool,
    /// Whether files are backed up before they are edited.
    pub enable_file_checkpointing: bool,
    /// Whether the engine starts as a spare, and waits to be claimed.
    pub await_claim: bool,

    /// Whether stream events are sent.
    pub include_partial_messages: bool,
    /// Whether hooks' activity is sent.
    pub include_hook_events: bool,
    /// Whether subagents' text is sent.
    pub forward_subagent_text: bool,
    /// Whether the next prompt is suggested.
    pub prompt_suggestions: bool,
    /// Whether subagents' progress is summarised.
    pub agent_progress_summaries: bool,
    /// Whether an interrupt spares background tasks.
    pub per_task_stop_affordance: bool,

    /// Whether the engine keeps a debug log.
    pub debug: bool,
    /// The file for that log.
    pub debug_file: Option<PathBuf>,
    /// More flags for the CLI, without their dashes.
    pub extra_args: Vec<(String, Option<Secret<String>>)>,
}

impl SessionConfig {
    /// Whether it carries on an earlier session, or a fork of one.
    pub fn resumes(&self) -> bool {
        self.resume.is_some() || self.continue_conversation
    }

    /// The session's own layer of settings: [`settings`](Self::settings) with the sandbox in it.
    #[doc(hidden)] // Not API: it serves longrein's own crates.
    pub fn flag_settings(&self) -> Option<JsonObject> {
        let mut settings =
            self.settings.as_ref().and_then(|settings| settings.0.as_object().cloned());
        if let Some(sandbox) = &self.sandbox {
            settings.get_or_insert_default().insert("sandbox".to_owned(), json!(sandbox));
        }
        // A sandbox that was asked for must not be skipped without a word.
        let sandbox =
            settings.as_mut().and_then(|settings| settings.get_mut("sandbox")?.as_object_mut());
        if let Some(sandbox) =
            sandbox.filter(|sandbox| sandbox.get("enabled") == Some(&json!(true)))
        {
            sandbox.entry("failIfUnavailable").or_insert(json!(true));
        }
        settings
    }
}

/// An engine's environment, as changes to the host's.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// Whether nothing is inherited.
    pub cleared: bool,
    /// Variables to set, or with no value to remove.
    pub changes: BTreeMap<OsString, Option<Secret<OsString>>>,
}

impl Environment {
    /// Sets a variable.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.changes.insert(name.into(), Some(Secret(value.into())));
    }

    /// The value that the engine will see.
    pub fn get(&self, name: &str) -> Option<OsString> {
        match self.changes.get(std::ffi::OsStr::new(name)) {
            Some(change) => change.clone().map(|value| value.0),
            None if self.cleared => None,
            None => std::env::var_os(name),
        }
    }
}

/// All of something, or only those named.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    /// All.
    All,
    /// Only these. An empty list means none.
    Only(Vec<String>),
}

/// Who is asked when a tool call needs approval.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approver {
    /// The host.
    Host,
    /// The MCP tool of this name.
    McpTool(String),
    /// Nobody: the call is denied, and the model is told that no one can approve.
    Nobody,
}

/// The format of the previews that the model adds to the options of its questions.
#[apply(keyword)]
pub enum PreviewFormat {
    /// Markdown.
    Markdown = "markdown",
    /// A fragment of HTML.
    Html = "html",
}

/// A settings file that a session may load. Later ones take precedence.
#[apply(keyword)]
pub enum SettingSource {
    /// The user's `settings.json`, with their agents, skills and `CLAUDE.md`.
    User = "user",
    /// The project's `.claude/settings.json`, with its agents, skills, `.mcp.json` and `CLAUDE.md`.
    Project = "project",
    /// The project's `.claude/settings.local.json`.
    Local = "local",
}
