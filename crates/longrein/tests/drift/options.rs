use longrein::hook::Stop;
use longrein::{Approval, Approver, Options, Plugin, StdioServer, Thinking};
use serde_json::json;

use crate::declarations::Declarations;
use crate::{any, assert_no_drift};

#[test]
fn options() {
    let covered = covered! { |o: Options|
        "additionalDirectories" => o.additional_directories([""]),
        "agent" => o.agent(""),
        "agentProgressSummaries" => o.agent_progress_summaries(true),
        "agents" => o.subagent("", any()),
        "allowDangerouslySkipPermissions" => o.allow_dangerously_skip_permissions(true),
        "allowedTools" => o.allowed_tools([""]),
        "askWhenAutoModeCannotCheck" => o.ask_when_auto_mode_cannot_check(true),
        "betas" => o.betas([""]),
        "canUseTool" => o.can_use_tool(async |request: Approval| Ok(request.allow())),
        "continue" => o.continue_conversation(true),
        "cwd" => o.cwd(""),
        "debug" => o.debug(true),
        "debugFile" => o.debug_file(""),
        "disallowedTools" => o.disallowed_tools([""]),
        "effort" => o.effort(any()),
        "enableFileCheckpointing" => o.enable_file_checkpointing(true),
        "env" => o.env("", ""),
        "extraArgs" => o.extra_arg("", None),
        "fallbackModel" => o.fallback_model(""),
        "forkSession" => o.fork_session(true),
        "forwardSubagentText" => o.forward_subagent_text(true),
        "hooks" => o.hook(any(), async |event: Stop| Ok(event.proceed())),
        "includeHookEvents" => o.include_hook_events(true),
        "includePartialMessages" => o.include_partial_messages(true),
        "loadTimeoutMs" => o.store_timeout(any()),
        "managedSettings" => o.managed_settings(json!({})),
        "maxBudgetUsd" => o.max_budget_usd(1.0),
        "maxThinkingTokens" => o.thinking(Thinking::Budget(1)),
        "maxTurns" => o.max_turns(1),
        "mcpServers" => o.mcp_server("", StdioServer::new("")),
        "model" => o.model(""),
        "onElicitation" => o.on_elicitation(async |_| Ok(any())),
        "onUserDialog" => o.on_user_dialog([""], async |_| Ok(any())),
        "outputFormat" => o.output_schema(json!({})),
        "pathToClaudeCodeExecutable" => o.cli_path(""),
        "perTaskStopAffordance" => o.per_task_stop_affordance(true),
        "permissionMode" => o.permission_mode(any()),
        "permissionPromptToolName" => o.approver(Approver::McpTool(any())),
        "permissionPrompts" => o.approver(Approver::Nobody),
        "persistSession" => o.persist_session(true),
        "planModeInstructions" => o.plan_mode_instructions(""),
        "plugins" => o.plugins([Plugin::local("")]),
        "projectConfigRoot" => o.project_config_root(""),
        "promptSuggestions" => o.prompt_suggestions(true),
        "resume" => o.resume(""),
        "resumeDropsTurn" => o.resume_drops_turn(""),
        "resumeSessionAt" => o.resume_session_at(""),
        "sandbox" => o.sandbox(any()),
        "sessionId" => o.session_id(""),
        "sessionStore" => o.session_store(any()),
        "settingSources" => o.setting_sources([]),
        "settings" => o.settings(json!({})).settings_file(""),
        "skills" => o.skills([""]),
        "spawnClaudeCodeProcess" => o.spawn(|_| any()),
        "stderr" => o.stderr(|_| {}),
        "strictMcpConfig" => o.strict_mcp_config(true),
        "supportedDialogKinds" => o.on_user_dialog([""], async |_| Ok(any())),
        "systemPrompt" => o.system_prompt(""),
        "taskBudget" => o.task_budget(1),
        "thinking" => o.thinking(any()),
        "title" => o.title(""),
        "toolAliases" => o.tool_alias("", ""),
        "toolConfig" => o.question_preview_format(any()),
        "tools" => o.tools([""]),
        "verbatimPrompts" => o.verbatim_prompts(true),
    };
    let runtime = "it picks a JavaScript runtime, and the CLI is a native program";
    let delivery = "these always go on standard input, never in the arguments";
    let left_out = [
        ("abortController", "dropping or closing a session stops it"),
        ("executable", runtime),
        ("executableArgs", runtime),
        ("mcpServersDelivery", delivery),
        ("pluginDelivery", delivery),
        ("sessionStoreFlush", "entries are always stored as the turn goes"),
        ("settingsDelivery", delivery),
    ];
    assert_no_drift(&Declarations::sdk().members("type Options"), &covered, &left_out);
}
