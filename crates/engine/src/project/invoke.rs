//! Turning a skill or a slash command into a prompt, for the user or the model.

use std::sync::Arc;

use futures_util::future::ready;
use longrein_permissions::Verdict;
use longrein_protocol::hook::{PreSkillShellCommand, UserPromptExpansion};
use longrein_protocol::{Content, Effort, JsonObject, MessageId, SlashCommand};
use longrein_settings::load::{MAX_ARGUMENTS_MIB, Piece, Skill};
use serde_json::json;

use crate::agent::{Ending, Scope, Turn};
use crate::hooks;
use crate::session::{Level, read_mentions};
use crate::subagent::AGENT;
use crate::tool::{CallContext, Output, Prepared};
use crate::wire::{given_fields, record};

const BASH: &str = "Bash";

/// A skill, and what was written after its name.
pub(crate) struct Invocation {
    pub(crate) skill: Arc<Skill>,
    pub(crate) arguments: String,
}

pub(super) struct Expansion {
    pub(super) text: String,
    /// The files that it names with `@`.
    pub(super) files: Vec<Content>,
}

/// The model and effort from before a skill changed them, and those that it chose.
pub(super) struct Override {
    before: (Option<String>, Option<Effort>),
    during: (Option<String>, Option<Effort>),
}

pub(crate) fn describe_skill(skill: &Skill) -> SlashCommand {
    record!(SlashCommand {
        name: skill.name.clone(),
        description: skill.description.clone(),
        argument_hint: Some(skill.argument_hint.clone().unwrap_or_default()),
        aliases: skill.alias.clone().map(|alias| vec![alias]),
    })
}

impl Invocation {
    /// What the model gets after the user's `prompt`. If nothing, the user gets `turn.text`.
    pub(crate) async fn for_user(
        &self,
        scope: &Arc<Scope>,
        turn: &mut Turn,
        prompt: &str,
        notices: &mut Vec<(Level, String)>,
    ) -> Result<Vec<Content>, Ending> {
        let name = &self.skill.name;
        let fields = || {
            json!({
                "expansion_type": "slash_command",
                "command_name": name,
                "command_args": self.arguments,
                "command_source": self.skill.tier.as_str(),
                "prompt": prompt,
            })
        };
        let expanded = if self.skill.is_for_user {
            let raised = scope.raise::<UserPromptExpansion>(Some(name), fields);
            let answers = turn.unless_interrupted(raised).await?;
            if let Some(why) = answers.veto() {
                let line = format!("A hook blocked /{name}: {why}");
                notices.push((Level::Halt, line.clone()));
                return Err(Ending::Skipped(line));
            }
            scope.notes.lock().extend(answers.context);
            let (scope, cancel) = (Arc::clone(scope), turn.cancel.clone());
            let call = CallContext { scope, id: MessageId::random().as_str().into(), cancel };
            let expanded = match self.expand(&call, "user").await {
                // The subagent's report is the turn's answer.
                Ok(expansion) if self.skill.forks => {
                    Err(self.fork(expansion, &call).await.content.text())
                }
                expanded => expanded,
            };
            turn.unless_interrupted(ready(expanded)).await?
        } else {
            Err(format!("The skill {name} is not one that the user may invoke."))
        };
        match expanded {
            Ok(Expansion { text, files }) => Ok([vec![Content::Text(text)], files].concat()),
            Err(why) => {
                turn.text.clone_from(&why);
                Err(Ending::Skipped(why))
            }
        }
    }

    /// Puts the skill's rules, hooks and model in force, and runs its inline commands.
    pub(super) async fn expand(&self, call: &CallContext, by: &str) -> Result<Expansion, String> {
        let (skill, scope) = (&self.skill, &call.scope);
        let cannot = |why| format!("The skill {} cannot be used: {why}.", skill.name);
        if scope.subagent.is_some() && !skill.disallowed_tools.is_empty() {
            return Err(cannot("its `disallowed-tools` cannot hold for a subagent alone".into()));
        }
        let pieces =
            skill.expand(&self.arguments, scope.session.id().as_str()).ok_or_else(|| {
                cannot(format!("its arguments would add over {MAX_ARGUMENTS_MIB} MiB to it"))
            })?;
        let rules = scope.policy.deny_for_turn(&skill.disallowed_tools);
        let rules = rules.and_then(|()| scope.policy.allow_for_turn(&skill.allowed_tools));
        rules.map_err(|error| cannot(error.to_string()))?;

        let lead = skill
            .dir
            .as_ref()
            .map(|dir| format!("This skill's files are in {}\n\n", dir.display()));
        let (mut text, mut written) = (lead.unwrap_or_default(), String::new());
        for piece in pieces {
            match piece {
                Piece::Text(part) => {
                    text.push_str(&part);
                    written.extend([&part, " "]);
                }
                Piece::Shell(command) => {
                    let output = self.run_inline(&command, call, by).await;
                    text.push_str(&output.map_err(|why| cannot(format!("`{command}` {why}")))?);
                }
            }
        }
        let files = call.cancel.run_until_cancelled(read_mentions(call, &written, false)).await;
        if !skill.forks {
            self.switch_model(scope).map_err(cannot)?;
        }
        self.add_hooks(scope);
        Ok(Expansion { text, files: files.unwrap_or_default() })
    }

    /// Hands the prompt to a subagent, and waits for its report.
    pub(super) async fn fork(&self, expansion: Expansion, call: &CallContext) -> Output {
        let skill = &self.skill;
        let parts = [expansion.text].into_iter().chain(expansion.files.iter().map(Content::text));
        let input = given_fields(json!({
            "description": skill.name,
            "prompt": Vec::from_iter(parts).join("\n\n"),
            "subagent_type": skill.agent,
            "model": skill.model,
            "effort": skill.effort,
            "run_in_background": false,
        }));
        match prepare_allowed(AGENT, &input, call).await {
            Ok(prepared) => prepared.run.await,
            Err(why) => Output::error(format!("The subagent of the skill {} {why}.", skill.name)),
        }
    }

    async fn run_inline(
        &self,
        command: &str,
        call: &CallContext,
        by: &str,
    ) -> Result<String, String> {
        let scope = &call.scope;
        let input = given_fields(json!({ "command": command }));
        let prepared = prepare_allowed(BASH, &input, call).await?;
        let fields = || {
            json!({
                "tool_name": BASH,
                "tool_input": input,
                "tool_use_id": call.id,
                "command_name": self.skill.name,
                "command_source": self.skill.tier.as_str(),
                "invoked_by": by,
            })
        };
        let raised = scope.raise::<PreSkillShellCommand>(Some(BASH), fields);
        let answers = call.cancel.run_until_cancelled(raised).await.ok_or("was interrupted")?;
        if let Some(why) = answers.veto() {
            return Ok(format!("[A hook kept `{command}` from running: {why}]"));
        }
        let output = prepared.run.await;
        match output.content.text() {
            text if output.is_error => Err(format!("failed ({text})")),
            _ if output.data["stdout"] == "" => Ok(String::new()),
            text => Ok(text),
        }
    }

    fn switch_model(&self, scope: &Scope) -> Result<(), String> {
        let (skill, session) = (&self.skill, &scope.session);
        if skill.model.is_none() && skill.effort.is_none() {
            return Ok(());
        }
        if let Some(name) = &skill.model {
            session.ledger.lock().check_priced(&session.client.model(Some(name)))?;
        }
        let mut options = scope.model_options.lock();
        let before = (options.model.clone(), options.effort.clone());
        options.model = skill.model.clone().or(options.model.take());
        options.effort = skill.effort.as_deref().map(Effort::from).or(options.effort.take());
        if scope.subagent.is_none() {
            let mut overridden = session.project.overridden.lock();
            let before = overridden.take().map_or(before, |earlier| earlier.before);
            *overridden =
                Some(Override { before, during: (options.model.clone(), options.effort.clone()) });
        }
        Ok(())
    }

    fn add_hooks(&self, scope: &Scope) {
        let mut all = scope.session.project.skill_hooks.lock();
        let new =
            Vec::from_iter(self.skill.hooks.iter().filter(|hook| !all.contains(hook)).cloned());
        all.extend(new);
        scope.session.hooks.set("skills", hooks::configured(&all, None));
    }
}

/// Nobody is asked about what a skill runs, so the rules must allow it.
async fn prepare_allowed(
    name: &str,
    input: &JsonObject,
    call: &CallContext,
) -> Result<Prepared, String> {
    let scope = &call.scope;
    let tool = scope.tool(name).ok_or_else(|| format!("needs the {name} tool"))?;
    let prepared = tool.prepare(input, call).await;
    let prepared = prepared.map_err(|invalid| format!("is invalid ({})", invalid.message))?;
    match scope.policy.decide(&scope.describe(tool.name(), &prepared.access)) {
        Verdict::Allow(_) => Ok(prepared),
        verdict => Err(format!("is not allowed ({})", verdict.reason())),
    }
}

impl Scope {
    /// Ends a skill's choice of model and effort, unless the host has made another since.
    pub(crate) fn end_skills(&self) {
        let Some(Override { before, during }) = self.session.project.overridden.lock().take()
        else {
            return;
        };
        let mut options = self.model_options.lock();
        if options.model == during.0 {
            options.model = before.0;
        }
        if options.effort == during.1 {
            options.effort = before.1;
        }
    }
}
