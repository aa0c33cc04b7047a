//! The tool that starts a subagent.

use longrein_api::{ModelOptions, env};
use longrein_permissions::Verdict;
use longrein_protocol::tool::{AgentInput, read_input};
use longrein_protocol::{AgentDefinition, AgentMcpServer, JsonObject};
use serde_json::json;

use super::built_in::GENERAL_PURPOSE;
use super::run::Launch;
use super::{Kind, MAX_DEPTH};
use crate::agent::{Agent, Scope};
use crate::tasks::has_background;
use crate::tool::{Access, CallContext, Invalid, Prepared, Simple};

pub(crate) const AGENT: &str = "Agent";
/// Its older name, which hosts still know it by.
pub(crate) const AGENT_ALIAS: &str = "Task";

const PURPOSE: &str = "Hands a task to a subagent, which works in a context of its own and returns \
    one report. Use it for work that can run side by side (make those calls in one reply), or that \
    would fill your context with detail; do small things yourself. It knows nothing of this \
    conversation, so give it the goal, what you know, whether to change anything, and what to \
    report. The user does not see the report. By default it runs in the background, and you are \
    told when it ends: do not poll, repeat its work or guess its result.";

pub(crate) fn agent_tool() -> Simple {
    let text = |purpose| json!({ "type": "string", "description": purpose });
    let fields = json!({
        "description": text("The task in three to five words."),
        "prompt": text("The whole task."),
        "subagent_type": text("One of the kinds that you were told of. Default general-purpose."),
        "model": { "enum": ["sonnet", "opus", "haiku"], "description": "Seldom needed." },
        "run_in_background": { "type": "boolean", "description": "False waits for the report." },
    });
    let tool = Simple::new(AGENT, PURPOSE, fields, &["description", "prompt"], prepare);
    tool.offered_if(|scope| scope.depth() < MAX_DEPTH).in_parallel()
}

impl Agent {
    /// Gives the model the skills of its own kind, and the kinds that it can start.
    pub(crate) fn explain_kinds(&mut self) {
        let session = &self.scope.session;
        let skills = self.scope.kind.as_ref().and_then(|kind| kind.skills(session));
        for (topic, text) in [("own skills", skills), ("subagents", self.scope.subagent_kinds())] {
            text.into_iter().for_each(|text| _ = self.keep_informed(topic, &text));
        }
    }
}

impl Scope {
    /// Which subagents this agent may start, if any. That is said apart from the tool's definition,
    /// which all sessions share.
    fn subagent_kinds(&self) -> Option<String> {
        self.tool(AGENT)?;
        let is_open = |kind: &&Kind| self.may_start(kind);
        let line = |kind: &Kind| format!("\n- {}: {}", kind.name, kind.definition.description);
        let project = self.session.project.current();
        let kinds: String = project.roster.all().filter(is_open).map(line).collect();
        Some(format!("The kinds of subagent that {AGENT} can start:{kinds}"))
    }

    fn may_start(&self, kind: &Kind) -> bool {
        !matches!(self.policy.decide(&self.describe(AGENT, &access(kind))), Verdict::Deny(_))
    }

    pub(super) fn depth(&self) -> u32 {
        self.subagent.as_ref().map_or(0, |subagent| subagent.depth)
    }
}

fn prepare(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let (input, scope) = (read_input::<AgentInput>(input)?, &call.scope);
    if input.prompt.trim().is_empty() {
        return Err("The `prompt` is empty.".into());
    }
    if input.isolation.is_some() {
        return Err("A subagent cannot be isolated in this session.".into());
    }
    let name = input.subagent_type.as_deref().filter(|name| !name.is_empty());
    let project = scope.session.project.current();
    let kind = project.roster.find(name.unwrap_or(GENERAL_PURPOSE))?;
    // Like a tool that a rule removes, it was never on offer, so this counts as no denial.
    if !scope.may_start(&kind) {
        return Err(format!("A permission rule forbids the subagent {}.", kind.name).into());
    }
    let access = access(&kind);
    let unusable = |why: String| Invalid {
        message: format!("The subagent {} cannot start: {why}", kind.name),
        access: Some(access.clone()),
    };
    kind.check(&project).map_err(|error| unusable(error.to_string()))?;
    check_servers(scope, &kind.definition).map_err(unusable)?;
    let policy = scope.policy.subagent(&kind.definition).map_err(|e| unusable(e.to_string()))?;
    let model = model_options(scope, &kind, &input).map_err(unusable)?;
    let in_background = has_background(&scope.session.config)
        && (kind.definition.background == Some(true) || input.run_in_background != Some(false));
    let launch = Launch { call: call.clone(), kind, input, policy, model, in_background };
    Ok(Prepared::new(access, launch.run()))
}

fn access(kind: &Kind) -> Access {
    Access::Subject { name: kind.name.clone(), harmless: true }
}

/// It shares the session's servers, so those that it names must be among them.
fn check_servers(scope: &Scope, agent: &AgentDefinition) -> Result<(), String> {
    for server in agent.mcp_servers.iter().flatten() {
        if let AgentMcpServer::Named(name) = server
            && !scope.session.mcp.statuses().iter().any(|server| server.name == *name)
        {
            return Err(format!("the session has no MCP server {name:?}"));
        }
    }
    Ok(())
}

/// The call's choice, then the definition's, then the session's for subagents, then the parent's.
fn model_options(scope: &Scope, kind: &Kind, input: &AgentInput) -> Result<ModelOptions, String> {
    let session = &scope.session;
    let mut options = scope.model_options.lock().clone();
    let default = env::text(&session.config.env, "CLAUDE_CODE_SUBAGENT_MODEL");
    let name = input.model.as_deref().or(kind.model()).or(default.as_deref());
    if let Some(name) = name.filter(|name| !matches!(*name, "" | "inherit")) {
        options.model = Some(name.to_owned());
    }
    options.effort = input.effort.clone().or(kind.effort()).or(options.effort);
    (options.task_budget, options.task_budget_remaining) = (None, None);
    session.ledger.lock().check_priced(&session.client.model(options.model.as_deref()))?;
    Ok(options)
}
