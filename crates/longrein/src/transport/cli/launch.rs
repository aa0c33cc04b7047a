//! A session's configuration as Claude Code's command line and environment.
//!
//! Whatever is large or private goes in the `initialize` frame instead, and the flags here only
//! announce it.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longrein_protocol::{
    Approver, Environment, PromptBase, Secret, Selection, SessionConfig, Thinking,
};

use crate::{Error, Result};

/// The one beta that `--betas` takes. It drops any other, so those go in a variable.
const LONG_CONTEXT_BETA: &str = "context-1m-2025-08-07";

/// How to start Claude Code for a session.
#[derive(Debug, Clone)]
pub struct Launch {
    pub(super) program: PathBuf,
    /// An `extra_arg` can hold anything.
    args: Secret<Vec<OsString>>,
    cwd: Option<PathBuf>,
    pub(super) env: Environment,
}

impl Launch {
    /// The command line and environment for `config`, for a [`Transport`](crate::Transport) that
    /// starts Claude Code itself.
    pub fn new(config: &SessionConfig) -> Result<Self> {
        check_ranges(config)?;
        Ok(Self {
            program: "claude".into(),
            args: Secret(args(config)),
            cwd: config.cwd.clone(),
            env: env(config),
        })
    }

    /// The `cli_path`, or else `claude`.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The arguments. Each is one word: quote them if they pass through a shell, as with `ssh`.
    pub fn args(&self) -> &[OsString] {
        &self.args.0
    }

    /// The working directory, if the options set one.
    pub fn cwd(&self) -> Option<&Path> {
        self.cwd.as_deref()
    }

    /// The variables to set: those of the options, and those that the protocol needs.
    pub fn env(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.env.changes.iter().filter_map(|(name, value)| Some((&**name, &*value.as_ref()?.0)))
    }
}

/// Flags in the `--name=value` form, in which no value can be read as a flag.
#[derive(Default)]
struct Args(Vec<OsString>);

impl Args {
    fn flag(&mut self, name: &str, on: bool) {
        self.0.extend(on.then(|| format!("--{name}").into()));
    }

    /// The flag once for each of `values`, so not at all for `None`.
    fn each(&mut self, name: &str, values: impl IntoIterator<Item: AsRef<OsStr>>) {
        for value in values {
            let mut arg = OsString::from(format!("--{name}="));
            arg.push(value);
            self.0.push(arg);
        }
    }

    fn text(&mut self, name: &str, value: Option<impl ToString>) {
        self.each(name, value.map(|value| value.to_string()));
    }
}

fn args(config: &SessionConfig) -> Vec<OsString> {
    let mut args = Args::default();
    args.each("output-format", ["stream-json"]);
    args.each("input-format", ["stream-json"]);
    args.flag("verbose", true);

    let fields = [
        ("settings", config.flag_settings().is_some()),
        ("disallowedTools", !config.disallowed_tools.is_empty()),
    ];
    let fields: Vec<_> =
        fields.into_iter().filter_map(|(name, sent)| sent.then_some(name)).collect();
    let has_policy = config.managed_settings.is_some();
    args.flag(
        "await-initialize",
        !fields.is_empty()
            || has_policy
            || !config.plugins.is_empty()
            || !config.mcp_servers.is_empty(),
    );
    args.text("initialize-fields", (!fields.is_empty()).then(|| fields.join(",")));
    args.flag("managed-settings-in-initialize", has_policy);
    args.flag("await-claim", config.await_claim);

    args.each("add-dir", &config.additional_directories);
    args.each("project-config-root", &config.project_config_root);
    args.each("model", &config.model);
    args.each("fallback-model", &config.fallback_model);
    match config.thinking {
        Some(Thinking::Disabled | Thinking::Budget(0)) => args.each("thinking", ["disabled"]),
        Some(Thinking::Budget(tokens)) => args.text("max-thinking-tokens", Some(tokens)),
        Some(_) => args.each("thinking", ["adaptive"]),
        None => {}
    }
    args.text("thinking-display", config.thinking_display.as_ref());
    args.text("effort", config.effort.as_ref());
    args.each("betas", config.betas.iter().filter(|beta| *beta == LONG_CONTEXT_BETA));
    args.text("max-turns", config.max_turns);
    args.text("max-budget-usd", config.max_budget_usd);
    args.text("task-budget", config.task_budget);
    if let PromptBase::File(path) = &config.system_prompt.base {
        args.each("system-prompt-file", [path]);
    }

    match &config.tools {
        Some(Selection::All) => args.each("tools", ["default"]),
        Some(Selection::Only(names)) => args.each("tools", [names.join(",")]),
        None => {}
    }
    args.each("allowedTools", &config.allowed_tools);
    match &config.skills {
        Some(Selection::All) => args.each("allowedTools", ["Skill"]),
        Some(Selection::Only(names)) => {
            args.each("allowedTools", names.iter().map(|name| format!("Skill({name})")))
        }
        None => {}
    }
    args.text("permission-mode", config.permission_mode.as_ref());
    args.flag("allow-dangerously-skip-permissions", config.allow_dangerously_skip_permissions);
    match &config.approver {
        Some(Approver::Host) => args.each("permission-prompt-tool", ["stdio"]),
        Some(Approver::McpTool(name)) => args.each("permission-prompt-tool", [name]),
        Some(_) => args.each("permission-prompts", ["none"]),
        None => {}
    }

    args.each("agent", &config.agent);
    args.each("mcp-config", &config.mcp_config_files);
    args.flag("strict-mcp-config", config.strict_mcp_config);
    let sources = config.setting_sources.as_ref();
    args.each(
        "setting-sources",
        sources.map(|all| all.iter().map(|one| one.as_str()).collect::<Vec<_>>().join(",")),
    );
    args.each("settings", &config.settings_file);

    args.text("session-id", config.session_id.as_ref());
    args.text("resume", config.resume.as_ref());
    args.flag("continue", config.continue_conversation);
    args.flag("fork-session", config.fork_session);
    args.text("resume-session-at", config.resume_session_at.as_ref());
    args.text("resume-drops-turn", config.resume_drops_turn.as_ref());
    args.flag("no-session-persistence", config.persist_session == Some(false));
    args.flag("session-mirror", config.mirror_transcript);

    args.flag("include-partial-messages", config.include_partial_messages);
    args.flag("include-hook-events", config.include_hook_events);
    args.flag("debug", config.debug);
    args.each("debug-file", &config.debug_file);
    for (flag, value) in &config.extra_args {
        args.flag(flag, value.is_none());
        args.each(flag, value.as_ref().map(|value| &value.0));
    }
    args.0
}

fn env(config: &SessionConfig) -> Environment {
    let mut env = config.env.clone();
    // A host that itself runs under Claude Code must not pass for that session.
    env.changes.entry("CLAUDECODE".into()).or_insert(None);
    env.set("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    env.set("CLAUDE_CODE_SDK_READS_SESSION_STATE", "1");
    env.set("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1");
    // On Windows, a program in the working directory would otherwise shadow one on the PATH.
    env.set("NoDefaultCurrentDirectoryInExePath", "1");

    let millis = |duration: Duration| duration.as_millis().to_string();
    let idle = config.stream_idle_timeout;
    let variables = [
        ("CLAUDE_AGENT_SDK_CLIENT_APP", config.client_app.clone()),
        ("ANTHROPIC_BETAS", other_betas(config)),
        ("API_TIMEOUT_MS", config.api_timeout.map(millis)),
        ("CLAUDE_CODE_MAX_RETRIES", config.api_max_retries.map(|retries| retries.to_string())),
        ("CLAUDE_STREAM_IDLE_TIMEOUT_MS", idle.map(millis)),
        ("CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS", idle.map(millis)),
        ("CLAUDE_ENABLE_BYTE_WATCHDOG", idle.map(|_| "1".to_owned())),
        (
            "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING",
            config.enable_file_checkpointing.then(|| "true".to_owned()),
        ),
        (
            "CLAUDE_CODE_QUESTION_PREVIEW_FORMAT",
            config.question_preview_format.as_ref().map(ToString::to_string),
        ),
    ];
    for (name, value) in variables {
        if let Some(value) = value {
            env.set(name, value);
        }
    }
    env
}

/// The options' betas, after any that the environment already has.
fn other_betas(config: &SessionConfig) -> Option<String> {
    let mut betas = config.betas.iter().filter(|beta| *beta != LONG_CONTEXT_BETA).peekable();
    betas.peek()?;
    let inherited = config.env.get("ANTHROPIC_BETAS").and_then(|list| list.into_string().ok());
    Some(inherited.into_iter().chain(betas.cloned()).collect::<Vec<_>>().join(","))
}

/// Claude Code would take a value outside these ranges for another, without a word.
fn check_ranges(config: &SessionConfig) -> Result<()> {
    let outside = |limit: Option<Duration>, millis: RangeInclusive<u128>| {
        limit.is_some_and(|limit| !millis.contains(&limit.as_millis()))
    };
    let (option, reason) = if outside(config.stream_idle_timeout, 10_000..=30 * 60_000) {
        ("stream_idle_timeout", "Claude Code takes no value below 10 seconds or above 30 minutes")
    } else if outside(config.api_timeout, 1..=i32::MAX as u128) {
        ("api_timeout", "Claude Code takes no value below a millisecond or above 24 days")
    } else if config.api_max_retries > Some(15) {
        ("api_max_retries", "Claude Code takes no value above 15")
    } else {
        return Ok(());
    };
    Err(Error::unsupported(option, reason))
}
