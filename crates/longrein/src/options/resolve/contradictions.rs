//! Options that rule each other out, and values that no engine can use.

use longrein_protocol::{Approver, Effort, PermissionMode, PromptBase, Thinking};

use crate::Options;

impl Options {
    /// The first of them, in words for the user.
    pub(super) fn contradiction(&self) -> Option<&'static str> {
        let config = &*self.config;
        let has_callback = self.callbacks.answers_approvals();
        let resumes = config.resumes();
        let settings = config.settings.as_ref().map(|settings| &settings.0);
        let policy = config.managed_settings.as_ref().map(|settings| &settings.0);
        let prompt = &config.system_prompt;
        let contradictions = [
            (
                config.resume.is_some() && config.continue_conversation,
                "`resume` and `continue_conversation` each pick the session; set only one",
            ),
            (
                config.fork_session && !resumes,
                "`fork_session` needs `resume` or `continue_conversation`",
            ),
            (
                config.session_id.is_some() && resumes && !config.fork_session,
                "a resumed session keeps its id, so `session_id` needs `fork_session`",
            ),
            (
                config.resume_session_at.is_some() && config.resume.is_none(),
                "`resume_session_at` needs `resume`",
            ),
            (
                config.resume_drops_turn.is_some() && config.resume_session_at.is_none(),
                "`resume_drops_turn` needs `resume_session_at`",
            ),
            (
                config.await_claim && (resumes || config.session_id.is_some()),
                "a spare becomes a new session, so it cannot resume, continue, fork or take a `session_id`",
            ),
            (
                config.permission_mode == Some(PermissionMode::BypassPermissions)
                    && !config.allow_dangerously_skip_permissions,
                "`PermissionMode::BypassPermissions` needs `allow_dangerously_skip_permissions(true)`",
            ),
            (
                has_callback && config.approver.as_ref().is_some_and(|who| *who != Approver::Host),
                "`approver` takes the place of `can_use_tool` and `on_question`; set only one",
            ),
            (
                config.ask_when_auto_mode_cannot_check && self.callbacks.can_use_tool.is_none(),
                "`ask_when_auto_mode_cannot_check` needs `can_use_tool`",
            ),
            (
                self.callbacks.on_user_dialog.is_some() && self.callbacks.dialog_kinds.is_empty(),
                "`on_user_dialog` needs at least one kind of dialog",
            ),
            (
                config.model.is_some() && config.model == config.fallback_model,
                "`fallback_model` must differ from `model`",
            ),
            (
                config.thinking == Some(Thinking::Disabled) && config.thinking_display.is_some(),
                "`thinking_display` has nothing to show with `Thinking::Disabled`",
            ),
            (
                prompt.exclude_dynamic_sections && prompt.base != PromptBase::Preset,
                "`exclude_dynamic_sections` needs `SystemPrompt::preset`",
            ),
            (
                matches!(config.effort, Some(Effort::Unknown(_))),
                "`effort` must be low, medium, high, xhigh or max",
            ),
            (config.max_turns == Some(0), "`max_turns` must be at least 1"),
            (config.task_budget == Some(0), "`task_budget` must be at least 1"),
            (
                config.max_budget_usd.is_some_and(|usd| !usd.is_finite() || usd <= 0.0),
                "`max_budget_usd` must be a number above 0",
            ),
            (
                config.output_schema.as_ref().is_some_and(|schema| schema["type"] != "object"),
                r#"`output_schema` must describe an object, with "type": "object""#,
            ),
            (
                settings.into_iter().chain(policy).any(|settings| !settings.is_object()),
                "`settings` and `managed_settings` take a JSON object; for a path, use `settings_file`",
            ),
            (
                config.settings_file.is_some() && (settings.is_some() || config.sandbox.is_some()),
                "`settings_file` takes the place of `settings` and `sandbox`; put them in the file",
            ),
            (
                config.sandbox.is_some()
                    && settings.is_some_and(|settings| settings.get("sandbox").is_some()),
                "`sandbox` and `settings` both configure the sandbox; use only one",
            ),
            (
                !self.is_local() && config.setting_sources.is_none(),
                "the project behind `spawn` or `transport` cannot be checked, so set `setting_sources`",
            ),
            (
                self.host.session_store.is_some() && config.persist_session == Some(false),
                "`session_store` copies the transcript, so it needs `persist_session`",
            ),
            (
                self.host.session_store.is_some()
                    && !self.is_embedded()
                    && self.config_dir().is_none(),
                "`session_store` needs the engine's configuration directory on this machine",
            ),
            (
                self.connector.is_some() && self.cli.first_set().is_some(),
                "`transport` takes the place of `cli_path`, `spawn`, `user`, `stderr` and `max_buffer_size`",
            ),
        ];
        contradictions.into_iter().find_map(|(holds, message)| holds.then_some(message))
    }
}
