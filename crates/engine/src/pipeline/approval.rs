//! Getting a decision on a call that the rules leave open.

use std::time::Duration;

use longrein_permissions::{Ask, Reason};
use longrein_protocol::hook::{Notification, PermissionRequest};
use longrein_protocol::{
    Approver, Decision, EngineRequest, PermissionUpdate, ToolPermissionRequest, parse_json,
};
use longrein_tools::Target;
use serde::Deserialize;
use serde_json::json;

use super::{Halt, Passage};
use crate::blocking::unblock;
use crate::host::NoAnswer;
use crate::session::{Activity, Level};
use crate::tool::{Access, Prepared};
use crate::wire::{given_fields, record};

/// How long an approval waits before Notification hooks hear of it.
const NUDGE_AFTER: Duration = Duration::from_secs(6);

impl Passage<'_> {
    pub(super) async fn seek_approval(
        &mut self,
        ask: Ask,
        prepared: &mut Prepared,
    ) -> Result<(), Halt> {
        let is_question = matches!(prepared.access, Access::Interactive);
        let decision = match self.ask_hooks(&ask, is_question).await {
            Some(decision) => decision,
            None => self.ask_approver(ask, is_question).await?,
        };
        match decision {
            Decision::Allow(allow) => {
                let judged = file_of(&prepared.access).cloned();
                self.edit(allow.updated_input, prepared).await?;
                // An edited call is prepared anew, and so follows the links as they are now.
                if let Some((then, now)) = judged.zip(file_of(&prepared.access))
                    && then.written == now.written
                    && then.resolved != now.resolved
                {
                    let path = now.written.display();
                    return Err(Halt::Invalid(format!("{path} has moved since it was checked.")));
                }
                self.check_denials(&prepared.access)?;
                self.update_permissions(allow.updated_permissions.unwrap_or_default()).await;
                Ok(())
            }
            Decision::Deny(deny) => {
                if deny.interrupt == Some(true) {
                    // A subagent stops alone: its parent may be in another turn by now.
                    if self.scope.subagent.is_none() {
                        self.scope.session.queue.interrupt_for("permission_denied");
                    }
                    self.call.cancel.cancel();
                }
                Err(Halt::Denied(deny.message))
            }
            _ => Err(Halt::Denied("The approval could not be understood.".to_owned())),
        }
    }

    /// The hooks are heard before the approver, so that a quick approval cannot beat their denial.
    async fn ask_hooks(&self, ask: &Ask, is_question: bool) -> Option<Decision> {
        let fields = || self.fields(json!({ "permission_suggestions": ask.suggestions }));
        let answers = self.scope.raise::<PermissionRequest>(Some(self.tool.name()), fields).await;
        let decisions =
            answers.all("decision").filter_map(|decision| match decision["behavior"].as_str() {
                // A denial needs no message here.
                Some("deny") if decision["message"].is_null() => {
                    Some(Decision::deny("A hook denied it."))
                }
                _ => Decision::deserialize(decision).ok(),
            });
        // To a question, a bare "allow" is no answer.
        let decisions = decisions.filter(|decision| !is_question || *decision != Decision::allow());
        let decisions = answers.objection().map(Decision::deny).into_iter().chain(decisions);
        decisions.min_by_key(|decision| matches!(decision, Decision::Allow(_)))
    }

    async fn ask_approver(&self, ask: Ask, is_question: bool) -> Result<Decision, Halt> {
        let session = &self.scope.session;
        match session.config.approver.as_ref().filter(|_| !self.scope.policy.never_prompts()) {
            Some(Approver::Host) => self.ask_host(ask, is_question).await,
            Some(Approver::McpTool(name)) => self.ask_tool(name).await.map_err(|reason| {
                Halt::Denied(format!("The approval tool {name} gave no decision: {reason}"))
            }),
            _ => {
                let reason =
                    format!("{} It needs approval, and nobody is here to give it.", ask.reason);
                Err(self.refuse(ask.reason.kind(), reason))
            }
        }
    }

    async fn ask_host(&self, ask: Ask, is_question: bool) -> Result<Decision, Halt> {
        let (session, name) = (&self.scope.session, self.tool.name());
        let reason =
            Some(&ask.reason).filter(|r| !matches!(r, Reason::NoRule | Reason::Interactive));
        let description = self.input.get("description").and_then(|text| text.as_str());
        let request = record!(ToolPermissionRequest {
            tool_name: name.to_owned(),
            display_name: Some(name.to_owned()),
            description: description.map(str::to_owned),
            tool_use_id: self.call.id.clone(),
            input: self.input.clone(),
            decision_reason: reason.map(Reason::to_string),
            decision_reason_type: reason.map(|reason| reason.kind().to_owned()),
            matched_ask_rule: ask.matched_rule().cloned(),
            blocked_path: ask.blocked_path,
            suggestions: Some(ask.suggestions).filter(|suggestions| !suggestions.is_empty()),
            agent_id: self.scope.agent_id(),
            mcp_server: self.tool.mcp_server(),
            requires_user_interaction: is_question.then_some(true),
        });
        let nudge = async {
            const KIND: &str = "permission_prompt";
            tokio::time::sleep(NUDGE_AFTER).await;
            let message = format!("The agent is waiting for permission to use {name}");
            let fields = || json!({ "message": message, "notification_type": KIND });
            self.scope.raise::<Notification>(Some(KIND), fields).await;
            std::future::pending().await
        };
        let _waiting = session.hold(Activity::AwaitingPerson);
        let answer = tokio::select! {
            answer = session.host.ask(EngineRequest::CanUseTool(Box::new(request))) => answer,
            never = nudge => never,
        };
        match answer {
            Ok(decision) => Ok(Decision::deserialize(&decision).unwrap_or_default()),
            Err(NoAnswer::Closed) if self.is_replay => Err(Halt::Deferred),
            Err(error) => Err(Halt::Denied(format!("The request for approval failed: {error}"))),
        }
    }

    async fn ask_tool(&self, name: &str) -> Result<Decision, String> {
        let tools = self.scope.session.mcp.tools();
        let tool = tools.iter().find(|tool| tool.name() == name).ok_or("there is no such tool")?;
        let input = given_fields(json!({
            "tool_name": self.tool.name(),
            "input": self.input,
            "tool_use_id": self.call.id,
        }));
        let prepared = tool.prepare(&input, self.call).await.map_err(|invalid| invalid.message)?;
        match prepared.run.await {
            output if output.is_error => Err(output.content.text()),
            output => parse_json(&output.content.text()).map_err(|error| error.to_string()),
        }
    }

    async fn update_permissions(&self, updates: Vec<PermissionUpdate>) {
        if updates.is_empty() {
            return;
        }
        let (policy, before) = (self.scope.policy.clone(), self.scope.policy.mode());
        if let Err(error) = unblock(move || policy.apply(&updates)).await {
            let text = format!("The change of permissions failed: {error}");
            self.scope.session.inform(Level::Warning, text);
        }
        self.scope.report_mode(before);
    }
}

fn file_of(access: &Access) -> Option<&Target> {
    match access {
        Access::Read(file) | Access::Write(file) => Some(file),
        _ => None,
    }
}
