//! The options that go to the engine as data.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use longrein_protocol::*;
use serde_json::Value;

use crate::{AnyMcpServer, Options};

/// # Where it runs
impl Options {
    setters! { in config;
        /// Sets the working directory. The default is the process's.
        cwd(into PathBuf);
        /// Adds directories that the agent may work in.
        #[doc(alias = "add_dirs")]
        additional_directories(extend PathBuf);
        /// Reads the project's settings, agents and skills from this checkout, not from the working
        /// directory, which may be a worktree of an untrusted branch.
        project_config_root(into PathBuf);
        /// Lets the agent's commands see the model's API key and tokens, as the official SDKs do.
        expose_credentials_to_tools(value bool);
        /// Names your application to the API, as in `my-app/1.0`.
        client_app(into String);
    }

    /// Sets a variable in the engine's environment, which is otherwise the process's.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.config.env.set(name, value);
        self
    }

    /// Sets several variables.
    #[must_use]
    pub fn envs(
        self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        variables.into_iter().fold(self, |options, (name, value)| options.env(name, value))
    }

    /// Keeps a variable from the engine.
    #[must_use]
    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.config.env.changes.insert(name.into(), None);
        self
    }

    /// Starts from an empty environment, forgetting the variables set so far.
    #[must_use]
    pub fn env_clear(mut self) -> Self {
        self.config.env.cleared = true;
        self.config.env.changes.clear();
        self
    }
}

/// # The model
impl Options {
    setters! { in config;
        /// Picks the model, by name or by an alias such as `sonnet`.
        model(into String);
        /// Names the models to try, separated by commas, when that one is unavailable.
        fallback_model(into String);
        /// Sets the system prompt. The default is empty; [`SystemPrompt::preset`] is Claude Code's.
        system_prompt(into SystemPrompt);
        /// Sets how much the model thinks.
        #[doc(alias = "max_thinking_tokens")]
        thinking(value Thinking);
        /// Sets how much of that thinking is returned.
        thinking_display(value ThinkingDisplay);
        /// Sets how hard the model works.
        effort(value Effort);
        /// Turns on beta features of the API.
        betas(extend String);
        /// Makes the agent end with an answer that fits this JSON Schema, which describes an object
        /// in the keywords of draft 7. [`query_as`](crate::query_as) derives it from a type.
        #[doc(alias = "output_format")]
        output_schema(into Value);
        /// Ends a turn after this many requests to the model.
        max_turns(value u32);
        /// Ends the session's turns once the engine has spent this much. It is checked after each
        /// request, so the last one can pass it.
        max_budget_usd(value f64);
        /// Tells the model how many tokens it has for the task, so that it can pace itself.
        task_budget(value u64);
        /// Limits how long the API may take to begin a reply.
        #[doc(alias = "API_TIMEOUT_MS")]
        api_timeout(value Duration);
        /// Sets how often a failed request is tried again. Claude Code takes up to 15.
        #[doc(alias = "CLAUDE_CODE_MAX_RETRIES")]
        api_max_retries(value u32);
        /// Tries a request again when its reply has been silent this long. Claude Code takes 10
        /// seconds to 30 minutes.
        #[doc(alias = "CLAUDE_STREAM_IDLE_TIMEOUT_MS")]
        stream_idle_timeout(value Duration);
    }
}

/// # Tools and permissions
impl Options {
    /// Offers only these built-in tools, where the engine has them. An empty list offers none.
    #[must_use]
    pub fn tools(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.config.tools = Some(only(names));
        self
    }

    /// Offers the engine's usual built-in tools, undoing [`tools`](Self::tools).
    #[must_use]
    pub fn default_tools(mut self) -> Self {
        self.config.tools = Some(Selection::All);
        self
    }

    setters! { in config;
        /// Adds rules for calls that run without approval, such as `Read` or `Bash(cargo test *)`.
        allowed_tools(extend String);
        /// Adds rules for calls that never run. A bare name also hides the tool from the model.
        disallowed_tools(extend String);
        /// Sets what happens to a call that no rule decides. With an approval callback the default
        /// is [`PermissionMode::Default`]; without one, the engine and its settings choose.
        permission_mode(value PermissionMode);
        /// Confirms that [`PermissionMode::BypassPermissions`] is meant, now or later.
        allow_dangerously_skip_permissions(value bool);
        /// Replaces the engine's account of how to work in plan mode.
        plan_mode_instructions(into String);
        /// Sends a call to the approval callback when auto mode cannot check it, instead of denying
        /// it. Set it only if a person answers.
        ask_when_auto_mode_cannot_check(value bool);
        /// Has the model add previews, in this format, to the options of its questions. HTML is
        /// sanitised before it reaches you.
        #[doc(alias("tool_config", "preview_format"))]
        question_preview_format(value PreviewFormat);
        /// Runs commands in a sandbox.
        sandbox(value SandboxSettings);
    }

    /// Runs the tool `to` when the model calls `from`.
    #[must_use]
    #[doc(alias = "tool_aliases")]
    pub fn tool_alias(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.config.tool_aliases.insert(from.into(), to.into());
        self
    }

    /// Has an MCP tool, or nobody, answer for approvals in place of a callback.
    #[must_use]
    #[doc(alias("permission_prompt_tool_name", "permission_prompts"))]
    pub fn approver(mut self, approver: Approver) -> Self {
        self.config.approver = Some(approver);
        self
    }
}

/// # Agents, skills, plugins and MCP servers
impl Options {
    /// Defines a kind of subagent.
    #[must_use]
    #[doc(alias = "agents")]
    pub fn subagent(mut self, name: impl Into<String>, definition: AgentDefinition) -> Self {
        self.config.agents.insert(name.into(), definition);
        self
    }

    /// Offers only these skills, and lets the model use them without approval.
    #[must_use]
    pub fn skills(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.config.skills = Some(only(names));
        self
    }

    /// Lets the model use every skill without approval.
    #[must_use]
    pub fn all_skills(mut self) -> Self {
        self.config.skills = Some(Selection::All);
        self
    }

    /// Adds an MCP server, external or in-process. Its tools are called `mcp__NAME__TOOL`, and need
    /// approval like any other.
    #[must_use]
    #[doc(alias = "mcp_servers")]
    pub fn mcp_server(mut self, name: impl Into<String>, server: impl Into<AnyMcpServer>) -> Self {
        self.servers.insert(name.into(), server.into());
        self
    }

    setters! { in config;
        /// Makes the main conversation this kind of agent, with its prompt, tools and model.
        agent(into String);
        /// Adds plugins.
        plugins(extend Plugin);
        /// Adds the MCP servers that these files list.
        mcp_config_files(extend PathBuf);
        /// Ignores every MCP server that these options do not name.
        strict_mcp_config(value bool);
    }
}

/// # Settings
impl Options {
    /// Loads these settings files, and trusts them. An empty list loads none.
    ///
    /// By default all three load, but start-up fails if the project's files could run a program or
    /// widen permissions.
    #[must_use]
    pub fn setting_sources(mut self, sources: impl IntoIterator<Item = SettingSource>) -> Self {
        self.config.setting_sources = Some(sources.into_iter().collect());
        self
    }

    /// Sets settings, as a JSON object, above those of all three files.
    #[must_use]
    pub fn settings(mut self, settings: impl Into<Value>) -> Self {
        self.config.settings = Some(Secret(settings.into()));
        self
    }

    /// Sets restrictions, as a JSON object, that no settings file can lift. An administrator's own
    /// policy takes their place.
    #[must_use]
    pub fn managed_settings(mut self, settings: impl Into<Value>) -> Self {
        self.config.managed_settings = Some(Secret(settings.into()));
        self
    }

    setters! { in config;
        /// Reads [`settings`](Self::settings) from a file. A relative path starts at the working
        /// directory.
        settings_file(into PathBuf);
    }
}

/// # The session
impl Options {
    setters! { in config;
        /// Gives a new or forked session this id, which must be a UUID.
        session_id(into SessionId);
        /// Gives a new session this title.
        title(into String);
        /// Carries on an earlier session.
        resume(into SessionId);
        /// Carries on the working directory's latest session, or starts one if it has none.
        #[doc(alias = "continue")]
        continue_conversation(value bool);
        /// Carries on under a new id, leaving the earlier session as it is.
        fork_session(value bool);
        /// Resumes with only the messages up to and including this one.
        resume_session_at(into MessageId);
        /// Fails that resume if it would discard anything but the turn of this prompt.
        resume_drops_turn(into MessageId);
        /// With `false`, writes no transcript, so the session cannot be resumed.
        persist_session(value bool);
        /// Backs files up before they are edited, for
        /// [`rewind_files`](crate::Controls::rewind_files).
        enable_file_checkpointing(value bool);
    }
}

/// # What is reported
impl Options {
    setters! { in config;
        /// Streams the model's reply as [`Message::StreamEvent`]s. See [`Message::text_delta`].
        include_partial_messages(value bool);
        /// Reports when command hooks begin, print and end.
        include_hook_events(value bool);
        /// Reports subagents' text and thinking, not only their tool calls.
        forward_subagent_text(value bool);
        /// Suggests the next prompt after a turn, in
        /// [`Client::background`](crate::Client::background).
        prompt_suggestions(value bool);
        /// Has a model summarise each running subagent about twice a minute.
        agent_progress_summaries(value bool);
        /// Promises that the user can stop each background task, so an interrupt spares them.
        per_task_stop_affordance(value bool);
        /// Has the engine keep a debug log in its configuration directory.
        debug(value bool);
        /// Has it keep that log in this file.
        debug_file(into PathBuf);
    }

    /// Passes Claude Code a flag that has no option here, named without its dashes. Other users of
    /// the machine can read it.
    #[must_use]
    #[doc(alias = "extra_args")]
    pub fn extra_arg<'a>(
        mut self,
        flag: impl Into<String>,
        value: impl Into<Option<&'a str>>,
    ) -> Self {
        self.config
            .extra_args
            .push((flag.into(), value.into().map(|value| Secret(value.to_owned()))));
        self
    }
}

fn only(names: impl IntoIterator<Item: Into<String>>) -> Selection {
    Selection::Only(names.into_iter().map(Into::into).collect())
}
