//! The messages that open and close a turn.

use longrein_api::env;
use longrein_protocol::{
    Init, McpServerSummary, Message, Origin, ResultMessage, ResultSubtype, StopReason,
    SystemMessage, TerminalReason, UserMessage,
};
use serde_json::json;

use super::{CostState, Session, add_usage};
use crate::agent::{Agent, Ending, Scope, Turn};
use crate::subagent::{AGENT, AGENT_ALIAS};
use crate::text::first_chars;
use crate::wire::{message, millis, record};

/// The release of Claude Code whose protocol this engine speaks.
pub const PROTOCOL_RELEASE: &str = "2.1.358";

const CAPABILITIES: [&str; 5] = [
    "interrupt_receipt_v1",
    "interrupt_cancel_queued_v1",
    "mcp_read_resource_v1",
    "msg_lifecycle_v1",
    "sdk_mcp_tools_list_changed",
];

/// How much of a prompt a list of sessions shows, in characters.
const HEADLINE: usize = 200;

#[derive(Default)]
pub(super) struct Reporter {
    /// What began this turn, if not the host.
    pub(super) origin: Option<Origin>,
    /// The command that answered this turn without the model.
    pub(super) command: Option<String>,
    last_prompt: Option<String>,
    results: u32,
}

pub(super) fn capabilities() -> Option<Vec<String>> {
    Some(CAPABILITIES.map(str::to_owned).into())
}

pub(super) fn key_source(session: &Session) -> String {
    let is_set = |name| env::text(&session.config.env, name).is_some();
    let uses_key = is_set("ANTHROPIC_API_KEY") && !is_set("ANTHROPIC_AUTH_TOKEN");
    if uses_key { "ANTHROPIC_API_KEY" } else { "none" }.to_owned()
}

/// Hosts look for the Agent tool under its older name.
fn listed_name(tool: &str) -> String {
    if tool == AGENT { AGENT_ALIAS } else { tool }.to_owned()
}

impl Reporter {
    pub(super) fn init(&self, scope: &Scope) {
        let (session, options) = (&scope.session, scope.model_options.lock().clone());
        let project = session.project.current();
        let servers = session.mcp.statuses().into_iter().map(|server| {
            record!(McpServerSummary {
                name: server.name,
                status: server.status,
                source: server.source
            })
        });
        let mut tools = scope.tools();
        tools.sort_by(|a, b| a.name().cmp(b.name()));
        session.host.system(SystemMessage::Init(Box::new(message!(
            session,
            Init {
                cwd: scope.workspace.cwd(),
                model: scope.model().name,
                permission_mode: scope.policy.mode(),
                tools: tools.iter().map(|tool| listed_name(tool.name())).collect(),
                mcp_servers: servers.collect(),
                agents: Some(project.roster.all().map(|kind| kind.name.clone()).collect()),
                slash_commands: session
                    .command_list()
                    .into_iter()
                    .map(|command| command.name)
                    .collect(),
                skills: project.user_skills().map(|skill| skill.name).collect(),
                plugins: project.plugin_list(),
                output_style: project.style_name().to_owned(),
                api_key_source: key_source(session),
                betas: Some(options.betas).filter(|betas| !betas.is_empty()),
                effort: options.effort,
                claude_code_version: PROTOCOL_RELEASE.to_owned(),
                capabilities: capabilities(),
            }
        ))));
    }

    pub(super) fn note_prompt(&mut self, prompt: &UserMessage) {
        if let (Some(text), None) = (prompt.message.content.texts().next(), &prompt.origin) {
            self.last_prompt = Some(first_chars(text.trim(), HEADLINE).replace('\n', " "));
        }
    }

    /// Stores the end of a turn. A turn that is not stored does not count as done.
    pub(super) async fn store(&mut self, agent: &Agent, ending: Ending) -> Ending {
        let transcript = &agent.log.transcript;
        if matches!(ending, Ending::Broken(_)) {
            return ending;
        }
        // A blocked prompt must not be shown, and a session with no message must not be listed.
        let shown = self.last_prompt.take().filter(|_| !matches!(ending, Ending::Skipped(_)));
        if let Some(leaf) = &agent.log.leaf {
            let mut label = json!({ "leafUuid": leaf });
            shown.into_iter().for_each(|prompt| label["lastPrompt"] = prompt.into());
            transcript.label("last-prompt", label);
            transcript.label(CostState::KIND, agent.scope.session.ledger.lock().totals());
        }
        transcript.flush().await.map_or_else(Ending::Broken, |()| ending)
    }

    pub(super) fn result(&mut self, agent: &Agent, turn: &Turn, ending: Ending) {
        let session = &agent.scope.session;
        let prompts: Vec<_> = turn.prompts.iter().chain(&turn.joined).cloned().collect();
        let totals = session.ledger.lock().totals();
        let mut result = message!(
            session,
            ResultMessage {
                subtype: ResultSubtype::Success,
                stop_reason: turn.stop_reason.clone(),
                num_turns: turn.inputs + 1,
                permission_denials: std::mem::take(&mut session.denials.lock()),
                session_cost_usd: totals.total_cost_usd,
                session_model_usage: totals.model_usage,
                turn_model_usage: Some(session.ledger.lock().take_since_result()),
                duration_ms: millis(turn.began.elapsed()),
                duration_api_ms: millis(turn.api_time),
                ttft_ms: turn.first_block_after.map(millis),
                user_message_uuid: prompts.first().cloned(),
                user_message_uuids: Some(prompts).filter(|ids| !ids.is_empty()),
                origin: self.origin.take(),
                local_command: self.command.take(),
                queued_turn_count: session.queue.waiting().len().try_into().ok(),
                result_index: Some(self.results),
            }
        );
        add_usage(&mut result.usage, &turn.usage);
        conclude(&mut result, agent, turn, ending);
        self.results += 1;
        session.host.message(Message::Result(Box::new(result)));
    }
}

/// Fills in how the turn ended.
fn conclude(result: &mut ResultMessage, agent: &Agent, turn: &Turn, ending: Ending) {
    use ResultSubtype::{
        ErrorDuringExecution, ErrorMaxBudgetUsd, ErrorMaxStructuredOutputRetries, ErrorMaxTurns,
    };
    use TerminalReason as Reason;
    let (reason, outcome) = match ending {
        Ending::Completed => {
            result.structured_output.clone_from(&turn.answer);
            let text = turn.answer.as_ref().map_or_else(|| turn.text.clone(), ToString::to_string);
            (Some(Reason::Completed), Ok(text))
        }
        Ending::Skipped(text) => {
            result.num_turns = 0;
            (None, Ok(text))
        }
        Ending::Stopped(reason) => (Some(reason), Ok(turn.text.clone())),
        Ending::Deferred | Ending::DeferredToolMissing => {
            result.is_error = matches!(ending, Ending::DeferredToolMissing);
            result.stop_reason = Some(StopReason::ToolDeferred);
            result.deferred_tool_use = agent.deferred.first().cloned();
            result.deferred_tool_uses = Some(agent.deferred.clone());
            let reason = if result.is_error {
                Reason::ToolDeferredUnavailable
            } else {
                Reason::ToolDeferred
            };
            (Some(reason), Ok(String::new()))
        }
        Ending::Failed(failure) => {
            (result.is_error, result.api_error_status) = (true, failure.status());
            (Some(failure.reason), Ok(failure.message))
        }
        Ending::Interrupted { during_tools } => (
            Some(if during_tools { Reason::AbortedTools } else { Reason::AbortedStreaming }),
            Err((ErrorDuringExecution, "The turn was interrupted.".to_owned())),
        ),
        Ending::MaxTurns(limit) => {
            result.num_turns = limit.saturating_add(1);
            (
                Some(Reason::MaxTurns),
                Err((ErrorMaxTurns, format!("The limit of {limit} turns was reached."))),
            )
        }
        Ending::BudgetSpent => (
            Some(Reason::BudgetExhausted),
            Err((ErrorMaxBudgetUsd, "The budget is spent.".to_owned())),
        ),
        Ending::NoValidAnswer => (
            Some(Reason::StructuredOutputRetryExhausted),
            Err((ErrorMaxStructuredOutputRetries, "No answer fitted the schema.".to_owned())),
        ),
        Ending::Broken(error) => (None, Err((ErrorDuringExecution, error))),
    };
    result.terminal_reason = reason;
    match outcome {
        Ok(text) => result.result = Some(text),
        Err((subtype, error)) => {
            (result.subtype, result.is_error, result.errors) = (subtype, true, Some(vec![error]));
        }
    }
}
