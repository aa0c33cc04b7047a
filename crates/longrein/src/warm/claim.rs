//! What makes a spare one particular session.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longrein_protocol::{
    AgentDefinition, ClaimRequest, HostRequest, JsonObject, PermissionMode, Secret, Thinking,
    setters,
};
use serde_json::Value;

use crate::{Options, SettingsPatch};

/// The part of a session's options that a [`Spare`](crate::Spare) can take late.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "ClaimOptions")]
pub struct Claim {
    pub(super) cwd: PathBuf,
    env: Secret<BTreeMap<String, String>>,
    pub(super) additional_directories: Vec<PathBuf>,
    pub(super) model: Option<String>,
    pub(super) max_thinking_tokens: Option<u32>,
    permission_mode: Option<PermissionMode>,
    pub(super) settings: SettingsPatch,
    append_system_prompt: Option<String>,
    title: Option<String>,
    pub(super) agents: BTreeMap<String, AgentDefinition>,
}

impl Claim {
    /// A session that works in `cwd`.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        Self {
            cwd: cwd.into(),
            env: Secret::default(),
            additional_directories: Vec::new(),
            model: None,
            max_thinking_tokens: None,
            permission_mode: None,
            settings: SettingsPatch::new(),
            append_system_prompt: None,
            title: None,
            agents: BTreeMap::new(),
        }
    }

    setters! {
        /// Adds directories that the agent may work in.
        additional_directories(extend PathBuf);
        /// Picks the model.
        model(into String);
        /// Sets the thinking budget.
        max_thinking_tokens(value u32);
        /// Sets the permission mode.
        permission_mode(value PermissionMode);
        /// Changes the session's own layer of settings.
        settings(value SettingsPatch);
        /// Adds text to the system prompt, in place of any that the spare's options add.
        append_system_prompt(into String);
        /// Gives the session a title.
        title(into String);
    }

    /// Sets one of the few variables that Claude Code takes late, such as `CLAUDE_CODE_OAUTH_TOKEN`.
    /// Any other has the claim refused.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.0.insert(name.into(), value.into());
        self
    }

    /// Defines a kind of subagent.
    #[must_use]
    pub fn subagent(mut self, name: impl Into<String>, definition: AgentDefinition) -> Self {
        self.agents.insert(name.into(), definition);
        self
    }

    /// The options that start the same session cold, given those of the spare.
    pub fn apply_to(self, options: Options) -> Options {
        let mut options = options
            .cwd(self.cwd)
            .envs(self.env.0)
            .additional_directories(self.additional_directories);
        let config = &mut *options.config;
        config.model = self.model.or(config.model.take());
        config.thinking = self.max_thinking_tokens.map(Thinking::Budget).or(config.thinking);
        config.permission_mode = self.permission_mode.or(config.permission_mode.take());
        config.system_prompt.append =
            self.append_system_prompt.or(config.system_prompt.append.take());
        config.title = self.title.or(config.title.take());
        config.agents.extend(self.agents);
        for (key, value) in self.settings.changes().clone() {
            let settings =
                &mut config.settings.get_or_insert_with(|| Secret(JsonObject::new().into())).0;
            match (settings.as_object_mut(), value) {
                (Some(settings), Value::Null) => _ = settings.shift_remove(&key),
                (Some(settings), value) => _ = settings.insert(key, value),
                (None, _) => {}
            }
        }
        options
    }

    pub(super) fn request(&self, in_process_servers: Option<Vec<String>>) -> HostRequest {
        let mut request = ClaimRequest::default();
        request.cwd.clone_from(&self.cwd);
        request.env = (!self.env.0.is_empty()).then(|| self.env.clone());
        request.permission_mode.clone_from(&self.permission_mode);
        request.additional_directories =
            Some(self.additional_directories.clone()).filter(|all| !all.is_empty());
        request.append_system_prompt.clone_from(&self.append_system_prompt);
        request.title.clone_from(&self.title);
        request.agents = (!self.agents.is_empty()).then(|| self.agents.clone());
        request.sdk_mcp_servers = in_process_servers.unwrap_or_default();
        request.include_initialize = true;
        HostRequest::ClaimSession(Box::new(request))
    }
}
