//! The command line that the SDKs give Claude Code.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{ArgAction, Parser};
use longrein_api::env::is_on;
use longrein_engine::PROTOCOL_RELEASE;
use longrein_protocol::{
    Approver, Environment, McpServer, PermissionMode, Plugin, PromptBase, Secret, Selection,
    SessionConfig, SettingSource, Thinking, parse_json,
};
use serde::Deserialize;

use crate::failure::Failure;

/// Run longrein's embedded engine for a Claude Agent SDK, in place of Claude Code.
///
/// The SDK chooses these flags. Each means what it means to Claude Code.
#[derive(Debug, Parser)]
#[command(name = PROTOCOL_RELEASE, bin_name = "longrein-engine", args_override_self = true)]
#[command(version = concat!("(longrein-engine ", env!("CARGO_PKG_VERSION"), ")"))]
#[command(disable_version_flag = true)]
pub(crate) struct Flags {
    /// Print the release of Claude Code whose protocol this speaks, and its own version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    _protocol: Protocol,
    #[arg(long)]
    pub(crate) replay_user_messages: bool,
    #[command(flatten)]
    pub(crate) announced: Announced,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    session: Session,
}

// There is one way to talk, so these only show that the host means it.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Protocol")]
struct Protocol {
    #[arg(long = "input-format", value_name = "FORMAT", value_parser = ["stream-json"])]
    _input: String,
    #[arg(long = "output-format", value_name = "FORMAT", value_parser = ["stream-json"])]
    _output: String,
    #[arg(long = "verbose")]
    _verbose: bool,
    #[arg(short = 'p', long = "print")]
    _print: bool,
}

// What the first frame must bring.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Announced {
    #[arg(long)]
    pub(crate) await_initialize: bool,
    #[arg(long, value_delimiter = ',')]
    pub(crate) initialize_fields: Vec<String>,
    #[arg(long)]
    pub(crate) managed_settings_in_initialize: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Model")]
struct Model {
    #[arg(long)]
    model: Option<String>,
    #[arg(long)]
    fallback_model: Option<String>,
    #[arg(long, value_parser = ["adaptive", "enabled", "disabled"])]
    thinking: Option<String>,
    #[arg(long)]
    max_thinking_tokens: Option<u32>,
    #[arg(long, value_parser = ["omitted", "summarized", "updates", "highlights"])]
    thinking_display: Option<String>,
    #[arg(long, value_parser = ["low", "medium", "high", "xhigh", "max"])]
    effort: Option<String>,
    #[arg(long, value_delimiter = ',')]
    betas: Vec<String>,
    #[arg(long)]
    max_turns: Option<u32>,
    #[arg(long)]
    max_budget_usd: Option<f64>,
    #[arg(long)]
    task_budget: Option<u64>,
    #[arg(long, allow_hyphen_values = true, conflicts_with = "system_prompt_file")]
    system_prompt: Option<String>,
    #[arg(long)]
    system_prompt_file: Option<PathBuf>,
    #[arg(long, allow_hyphen_values = true)]
    append_system_prompt: Option<String>,
    #[arg(long)]
    json_schema: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tools")]
struct Tools {
    #[arg(long)]
    tools: Option<String>,
    // The rules may hold commas, so the engine splits these lists.
    #[arg(long = "allowedTools", alias = "allowed-tools")]
    allowed_tools: Vec<String>,
    #[arg(long = "disallowedTools", alias = "disallowed-tools")]
    disallowed_tools: Vec<String>,
    #[arg(long)]
    permission_mode: Option<String>,
    #[arg(long)]
    allow_dangerously_skip_permissions: bool,
    #[arg(long)]
    permission_prompt_tool: Option<String>,
    #[arg(long, value_parser = ["host", "none"])]
    permission_prompts: Option<String>,
    #[arg(long)]
    mcp_config: Vec<String>,
    #[arg(long)]
    strict_mcp_config: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Project")]
struct Project {
    #[arg(long)]
    add_dir: Vec<PathBuf>,
    #[arg(long)]
    project_config_root: Option<PathBuf>,
    #[arg(long)]
    agent: Option<String>,
    #[arg(long)]
    plugin_dir: Vec<PathBuf>,
    #[arg(long)]
    plugin_dir_no_mcp: Vec<PathBuf>,
    #[arg(long, value_delimiter = ',', value_parser = ["user", "project", "local", ""])]
    setting_sources: Option<Vec<String>>,
    #[arg(long)]
    settings: Option<String>,
    #[arg(long)]
    managed_settings: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Session")]
struct Session {
    #[arg(long)]
    session_id: Option<String>,
    #[arg(long)]
    resume: Option<String>,
    #[arg(long = "continue")]
    continue_conversation: bool,
    #[arg(long)]
    fork_session: bool,
    #[arg(long)]
    resume_session_at: Option<String>,
    #[arg(long)]
    resume_drops_turn: Option<String>,
    #[arg(long)]
    no_session_persistence: bool,
    #[arg(long)]
    session_mirror: bool,
    #[arg(long)]
    include_partial_messages: bool,
    #[arg(long)]
    include_hook_events: bool,
    // The engine refuses these three, and says why.
    #[arg(long, hide = true)]
    await_claim: bool,
    #[arg(long, hide = true)]
    debug: bool,
    #[arg(long, hide = true)]
    debug_file: Option<PathBuf>,
}

impl Flags {
    /// The configuration, as far as it goes without `initialize`. The engine reads the variables
    /// that are not read here.
    pub(crate) fn into_config(self, env: Environment) -> Result<SessionConfig, Failure> {
        let mut config = SessionConfig::default();
        config.enable_file_checkpointing = is_on(&env, "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING");
        let previews = env.get("CLAUDE_CODE_QUESTION_PREVIEW_FORMAT");
        config.question_preview_format = previews.map(|format| (&*format.to_string_lossy()).into());
        config.env = env;
        self.model.apply(&mut config)?;
        self.tools.apply(&mut config)?;
        self.project.apply(&mut config)?;
        self.session.apply(&mut config);
        Ok(config)
    }
}

impl Model {
    fn apply(self, config: &mut SessionConfig) -> Result<(), Failure> {
        config.model = self.model;
        config.fallback_model = self.fallback_model;
        config.thinking = match (self.thinking.as_deref(), self.max_thinking_tokens) {
            (Some("disabled"), _) | (_, Some(0)) => Some(Thinking::Disabled),
            (Some("adaptive"), _) | (Some(_), None) => Some(Thinking::Adaptive),
            (_, budget) => budget.map(Thinking::Budget),
        };
        config.thinking_display = self.thinking_display.as_deref().map(Into::into);
        config.effort = self.effort.as_deref().map(Into::into);
        config.betas = self.betas;
        config.max_turns = self.max_turns;
        config.max_budget_usd = self.max_budget_usd;
        config.task_budget = self.task_budget;
        config.system_prompt.base = match (self.system_prompt, self.system_prompt_file) {
            (Some(text), _) => prompt_of([text]),
            (None, Some(file)) => PromptBase::File(file),
            (None, None) => PromptBase::Preset,
        };
        config.system_prompt.append = self.append_system_prompt;
        let schema = self.json_schema.as_deref().map(parse_json).transpose();
        config.output_schema = schema.map_err(Failure::invalid("`--json-schema`"))?;
        Ok(())
    }
}

impl Tools {
    fn apply(self, config: &mut SessionConfig) -> Result<(), Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Inline {
            mcp_servers: BTreeMap<String, McpServer>,
        }

        config.tools = self.tools.map(|list| match &*list {
            "default" => Selection::All,
            list => {
                let names = list.split([',', ' ']).filter(|name| !name.is_empty());
                Selection::Only(names.map(str::to_owned).collect())
            }
        });
        config.allowed_tools = self.allowed_tools;
        config.disallowed_tools = self.disallowed_tools;
        config.permission_mode = self.permission_mode.as_deref().map(Into::into);
        // The Python SDK has no option for the flag, and gives only the mode.
        config.allow_dangerously_skip_permissions = self.allow_dangerously_skip_permissions
            || config.permission_mode == Some(PermissionMode::BypassPermissions);
        config.approver = match (self.permission_prompts.as_deref(), self.permission_prompt_tool) {
            (Some("none"), _) => Some(Approver::Nobody),
            (_, Some(tool)) if tool == "stdio" => Some(Approver::Host),
            (_, tool) => tool.map(Approver::McpTool),
        };
        for source in self.mcp_config {
            if is_inline(&source) {
                let inline: Inline =
                    parse_json(&source).map_err(Failure::invalid("`--mcp-config`"))?;
                config.mcp_servers.extend(inline.mcp_servers);
            } else {
                config.mcp_config_files.push(source.into());
            }
        }
        config.strict_mcp_config = self.strict_mcp_config;
        Ok(())
    }
}

impl Project {
    fn apply(self, config: &mut SessionConfig) -> Result<(), Failure> {
        config.additional_directories = self.add_dir;
        config.project_config_root = self.project_config_root;
        config.agent = self.agent;
        config.plugins.extend(self.plugin_dir.into_iter().map(Plugin::local));
        let without_mcp = |dir: PathBuf| Plugin::local(dir).skip_mcp_discovery(true);
        config.plugins.extend(self.plugin_dir_no_mcp.into_iter().map(without_mcp));
        config.setting_sources = self.setting_sources.map(|names| {
            let names = names.iter().filter(|name| !name.is_empty());
            names.map(|name| SettingSource::from(&**name)).collect()
        });
        match self.settings {
            Some(json) if is_inline(&json) => {
                let settings = parse_json(&json).map_err(Failure::invalid("`--settings`"))?;
                config.settings = Some(Secret(settings));
            }
            file => config.settings_file = file.map(Into::into),
        }
        let policy = self.managed_settings.as_deref().map(parse_json).transpose();
        config.managed_settings = policy.map_err(Failure::invalid("`--managed-settings`"))?;
        Ok(())
    }
}

impl Session {
    fn apply(self, config: &mut SessionConfig) {
        config.session_id = self.session_id.map(Into::into);
        config.resume = self.resume.map(Into::into);
        config.continue_conversation = self.continue_conversation;
        config.fork_session = self.fork_session;
        config.resume_session_at = self.resume_session_at.map(Into::into);
        config.resume_drops_turn = self.resume_drops_turn.map(Into::into);
        config.persist_session = self.no_session_persistence.then_some(false);
        config.mirror_transcript = self.session_mirror;
        config.include_partial_messages = self.include_partial_messages;
        config.include_hook_events = self.include_hook_events;
        config.await_claim = self.await_claim;
        config.debug = self.debug;
        config.debug_file = self.debug_file;
    }
}

/// The SDKs ask for no system prompt with one empty block.
pub(crate) fn prompt_of(blocks: impl IntoIterator<Item = String>) -> PromptBase {
    PromptBase::Blocks(blocks.into_iter().filter(|block| !block.is_empty()).collect())
}

/// Whether a flag's value is JSON, and not the name of a file that holds it.
fn is_inline(value: &str) -> bool {
    value.trim_start().starts_with('{')
}
