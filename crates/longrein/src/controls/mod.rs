//! Acting on a session while it runs.

mod mcp;
mod plugin_reload;
mod settings_patch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use longrein_protocol::*;
pub use plugin_reload::PluginReload;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use settings_patch::SettingsPatch;
use tokio::sync::{mpsc, oneshot};

use crate::connection::{Command, Shared};
use crate::prompt::Addressed;
use crate::{Error, Prompt, Result, Wait};

/// Acts on a session, from any task, also while its messages are being read.
///
/// It does not keep the session open. A request that the engine does not answer in
/// [`control_timeout`](crate::Options::control_timeout) is [`Error::Timeout`], and one that it turns
/// down is [`Error::Refused`]. One that the engine lacks is [`Error::Unsupported`].
#[derive(Debug, Clone)]
pub struct Controls {
    pub(crate) commands: mpsc::UnboundedSender<Command>,
    pub(crate) shared: Arc<Shared>,
}

/// # Turns
impl Controls {
    /// Stops the current turn, and returns when it has stopped. Its outcome is
    /// [`Interrupted`](crate::Outcome::Interrupted), and the prompts after it still run.
    ///
    /// Background subagents stop too, unless
    /// [`per_task_stop_affordance`](crate::Options::per_task_stop_affordance) is set.
    pub async fn interrupt(&self) -> Result<()> {
        self.ask(Command::Interrupt).await
    }

    /// Adds a prompt to the running turn, whose model sees it in its next request. If the model has
    /// just finished, the turn goes on for one more answer.
    pub async fn steer(&self, prompt: impl Into<Prompt>) -> Result<()> {
        let prompt = self.address(prompt.into(), Priority::Next)?;
        self.ask(|done| Command::Steer(prompt, done)).await
    }

    /// Answers an open approval or question from outside its callback, which is then cancelled.
    pub async fn answer(&self, request: impl Into<RequestId>, decision: Decision) -> Result<()> {
        let request = request.into();
        self.ask(|done| Command::Answer(request, decision, done)).await
    }

    /// Stops a background command or subagent.
    pub async fn stop_task(&self, task: impl Into<TaskId>) -> Result<()> {
        self.order(HostRequest::StopTask { task_id: task.into() }).await
    }

    /// Moves one running command or subagent to the background, or with `None` all of them.
    /// Returns `false` if that call is not running in the foreground.
    pub async fn background_tasks(&self, call: Option<ToolUseId>) -> Result<bool> {
        let request = HostRequest::BackgroundTasks { tool_use_id: call };
        Ok(self.field::<Option<bool>>(request, "backgrounded").await?.unwrap_or(true))
    }

    /// Ends the session, stopping any turn and background work, and waits until the engine is gone.
    ///
    /// The session ends even if this is cancelled. It is an error if the session had failed.
    #[doc(alias = "disconnect")]
    pub async fn close(&self) -> Result<()> {
        self.shared.stop.cancel();
        self.closed().await
    }

    /// Waits until the session has ended, for any reason. In its own SessionEnd hook, it has.
    #[doc(alias = "exited")]
    pub async fn closed(&self) -> Result<()> {
        if !self.shared.is_in_last_work() {
            self.commands.closed().await;
        }
        self.shared.failure().map_or(Ok(()), Err)
    }
}

/// # What the session has
impl Controls {
    /// The session's id. It is known from the first message on, and `/clear` changes it.
    pub fn session_id(&self) -> Option<SessionId> {
        self.shared.session_id()
    }

    /// What the engine said of itself when it started, with its commands kept up to date.
    #[doc(alias = "get_server_info")]
    pub fn initialization_result(&self) -> Arc<EngineInfo> {
        self.shared.info()
    }

    /// Asks the engine for that again.
    pub async fn reinitialize(&self) -> Result<Arc<EngineInfo>> {
        let info = self.reply(HostRequest::Initialize(self.shared.initialize.clone())).await?;
        self.shared.update_info(|known| *known = info);
        Ok(self.shared.info())
    }

    /// The slash commands and skills.
    pub fn supported_commands(&self) -> Vec<SlashCommand> {
        self.shared.info().commands.clone()
    }

    /// The models on offer.
    pub fn supported_models(&self) -> Vec<ModelInfo> {
        self.shared.info().models.clone()
    }

    /// The kinds of subagent.
    pub fn supported_agents(&self) -> Vec<AgentInfo> {
        self.shared.info().agents.clone()
    }

    /// Who is signed in.
    pub fn account_info(&self) -> AccountInfo {
        self.shared.info().account.clone()
    }

    /// What fills the context window.
    pub async fn get_context_usage(&self, detail: ContextDetail) -> Result<ContextUsage> {
        self.reply(HostRequest::GetContextUsage { detail }).await
    }

    /// What the session has cost, and the limits of its plan. Claude Code calls this experimental.
    pub async fn usage(&self) -> Result<UsageReport> {
        self.reply(HostRequest::GetUsage { skip_behaviors: true }).await
    }
}

/// # Model, permissions and settings
impl Controls {
    /// Changes the model, or with `None` returns to the default.
    pub async fn set_model<'a>(&self, model: impl Into<Option<&'a str>>) -> Result<()> {
        self.order(HostRequest::SetModel { model: model.into().map(str::to_owned) }).await
    }

    /// Changes the thinking budget, or with `None` returns to the session's own.
    pub async fn set_max_thinking_tokens(&self, tokens: Option<u32>) -> Result<()> {
        let (max_thinking_tokens, thinking_display) = (Some(tokens), None);
        self.order(HostRequest::SetMaxThinkingTokens { max_thinking_tokens, thinking_display })
            .await
    }

    /// Changes how much thinking is returned, or with `None` returns to the default.
    pub async fn set_thinking_display(&self, display: Option<ThinkingDisplay>) -> Result<()> {
        let (max_thinking_tokens, thinking_display) = (None, Some(display));
        self.order(HostRequest::SetMaxThinkingTokens { max_thinking_tokens, thinking_display })
            .await
    }

    /// Changes the permission mode.
    pub async fn set_permission_mode(&self, mode: PermissionMode) -> Result<()> {
        self.order(HostRequest::SetPermissionMode { mode }).await
    }

    /// Holds one MCP server's tools to the `Default` or `Auto` mode, or with `None` releases them.
    /// Returns the engine's warning, such as that it knows no such server yet.
    pub async fn set_mcp_permission_mode_override(
        &self,
        server: impl Into<String>,
        mode: Option<PermissionMode>,
    ) -> Result<Option<String>> {
        let request =
            HostRequest::SetMcpPermissionModeOverride { server_name: server.into(), mode };
        self.field(request, "warning").await
    }

    /// Changes the session's own layer of settings.
    pub async fn apply_flag_settings(&self, patch: SettingsPatch) -> Result<()> {
        self.order(HostRequest::ApplyFlagSettings { settings: patch.0 }).await
    }

    /// Saves a setting to the user's or the local file, and applies it. Claude Code takes only a few
    /// keys this way, such as `outputStyle`.
    pub async fn update_settings(
        &self,
        file: Destination,
        key: impl Into<String>,
        value: impl Into<String>,
    ) -> Result<()> {
        let SettingsPatch(settings) = SettingsPatch::new().set(key, value.into());
        self.order(HostRequest::UpdateSettings { source: file, settings }).await
    }

    /// Loads the plugins again.
    pub async fn reload_plugins(&self, how: PluginReload) -> Result<ReloadedPlugins> {
        let reloaded: ReloadedPlugins = self.reply(how.into_request()).await?;
        self.shared.update_info(|info| {
            info.commands.clone_from(&reloaded.commands);
            info.agents.clone_from(&reloaded.agents);
        });
        Ok(reloaded)
    }

    /// Loads the skills again, and returns them.
    pub async fn reload_skills(&self) -> Result<Vec<SlashCommand>> {
        self.field(HostRequest::ReloadSkills, "skills").await
    }

    /// Loads the output styles again, and returns their names.
    pub async fn reload_output_styles(&self) -> Result<Vec<String>> {
        let styles = self.field(HostRequest::ReloadOutputStyles, "available_output_styles").await?;
        self.shared.update_info(|info| info.available_output_styles.clone_from(&styles));
        Ok(styles)
    }
}

/// # Files
impl Controls {
    /// Puts the files that the agent's tools have edited back as they were before a prompt. What
    /// commands changed stays. It needs
    /// [`enable_file_checkpointing`](crate::Options::enable_file_checkpointing).
    pub async fn rewind_files(&self, prompt: impl Into<MessageId>) -> Result<RewindFilesResult> {
        self.reply(HostRequest::RewindFiles { user_message_id: prompt.into(), dry_run: false })
            .await
    }

    /// Says what [`rewind_files`](Self::rewind_files) would change.
    #[doc(alias = "dry_run")]
    pub async fn preview_rewind(&self, prompt: impl Into<MessageId>) -> Result<RewindFilesResult> {
        self.reply(HostRequest::RewindFiles { user_message_id: prompt.into(), dry_run: true }).await
    }

    /// Reads a file on the engine's machine, if the session may read it.
    pub async fn read_file(
        &self,
        path: impl Into<PathBuf>,
        encoding: FileEncoding,
        max_bytes: Option<u64>,
    ) -> Result<FileContents> {
        self.reply(HostRequest::ReadFile { path: path.into(), max_bytes, encoding }).await
    }

    /// Counts a file as read by the model, unless it has changed since `modified`.
    pub async fn seed_read_state(
        &self,
        path: impl Into<PathBuf>,
        modified: SystemTime,
    ) -> Result<()> {
        let millis = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let mtime = millis.try_into().unwrap_or(u64::MAX);
        self.order(HostRequest::SeedReadState { path: path.into(), mtime }).await
    }
}

impl Controls {
    pub(crate) fn address(&self, prompt: Prompt, priority: Priority) -> Result<Addressed> {
        prompt.address(priority, self.shared.verbatim_prompts)
    }

    pub(crate) fn command(&self, command: Command) -> Result<()> {
        if self.shared.stop.is_cancelled() {
            return Err(self.shared.why_ended());
        }
        self.commands.send(command).map_err(|_| self.shared.why_ended())
    }

    /// Sends the command now, so that several can be under way before any is awaited.
    fn ask<T, F>(&self, command: F) -> impl Future<Output = Result<T>> + use<'_, T, F>
    where
        F: FnOnce(oneshot::Sender<Result<T>>) -> Command,
    {
        let (done, answer) = oneshot::channel();
        let sent = self.command(command(done));
        async move {
            sent?;
            let limit = self.shared.control_timeout;
            match tokio::time::timeout(limit, answer).await {
                Ok(answer) => answer.unwrap_or_else(|_| Err(self.shared.why_ended())),
                Err(_) => Err(Error::Timeout { waiting_for: Wait::Control, limit }),
            }
        }
    }

    pub(crate) fn request(&self, request: HostRequest) -> impl Future<Output = Result<Value>> {
        self.ask(|done| Command::Request(request, done))
    }

    async fn order(&self, request: HostRequest) -> Result<()> {
        self.request(request).await.map(drop)
    }

    async fn reply<T: DeserializeOwned>(&self, request: HostRequest) -> Result<T> {
        decode(self.request(request).await?)
    }

    async fn field<T: DeserializeOwned>(&self, request: HostRequest, name: &str) -> Result<T> {
        decode(self.request(request).await?.get_mut(name).map(Value::take).unwrap_or_default())
    }
}

pub(crate) fn decode<T: DeserializeOwned>(reply: Value) -> Result<T> {
    serde_json::from_value(reply)
        .map_err(|error| Error::Decode { what: "the engine's reply", reason: error.to_string() })
}
