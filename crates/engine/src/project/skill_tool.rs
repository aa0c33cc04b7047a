//! The tool through which the model takes up a skill.

use std::sync::Arc;

use longrein_protocol::{JsonObject, SessionConfig};
use serde_json::{Value, json};

use super::{Invocation, Snapshot, is_on_offer};
use crate::text::first_chars;
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Simple};

pub(super) const NAME: &str = "Skill";

const DESCRIPTION: &str = "Loads the instructions for one kind of task. When a listed skill fits \
    what you are about to do, call this first, and then follow what it gives you.";
const DESCRIPTION_CHARS: usize = 1_536;

pub(crate) fn skill_tool() -> Simple {
    let fields = json!({
        "skill": { "type": "string", "description": "Its name, as listed" },
        "args": { "type": "string", "description": "Its arguments, if it takes any" },
    });
    Simple::new(NAME, DESCRIPTION, fields, &["skill"], prepare)
        .offered_if(|scope| scope.session.project.current().offers_skills(&scope.session.config))
}

fn prepare(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let name = input.get("skill").and_then(Value::as_str).ok_or("`skill` must be a name.")?;
    let name = name.trim().trim_start_matches('/').to_owned();
    let arguments = match input.get("args") {
        None | Some(Value::Null) => "",
        Some(arguments) => arguments.as_str().ok_or("`args` must be a string.")?,
    };
    let (config, project) = (&call.scope.session.config, call.scope.session.project.current());
    let skill = project.skill(&name).ok_or_else(|| format!("There is no skill called {name}."))?;
    if !is_on_offer(skill, config) {
        return Err(format!("The skill {name} is not one that you may use.").into());
    }
    // The `skills` option stands for an allow rule.
    let grants_nothing = skill.allowed_tools.is_empty() && skill.hooks.is_empty();
    let harmless = grants_nothing || config.skills.is_some();
    let access = Access::Subject { name: skill.name.clone(), harmless };
    let invocation = Invocation { skill: Arc::clone(skill), arguments: arguments.to_owned() };
    Ok(Prepared::new(access, run(invocation, name, call.clone())))
}

async fn run(invocation: Invocation, name: String, call: CallContext) -> Output {
    let expansion = match invocation.expand(&call, "claude").await {
        Ok(expansion) if invocation.skill.forks => {
            let output = invocation.fork(expansion, &call).await;
            let (success, result) = (!output.is_error, output.content.text());
            let data = json!({
                "success": success,
                "commandName": name,
                "status": "forked",
                "result": result,
            });
            return Output { data, ..output };
        }
        Ok(expansion) => expansion,
        Err(why) => return Output::error(why),
    };
    let (skill, mut data) = (invocation.skill, json!({ "success": true, "commandName": name }));
    if !skill.allowed_tools.is_empty() {
        data["allowedTools"] = json!(skill.allowed_tools);
    }
    if skill.model.is_some() {
        data["model"] = call.scope.model().name.into();
    }
    Output {
        messages: vec![expansion.text],
        context: expansion.files.iter().map(|file| file.text()).collect(),
        ..Output::text(format!("Launching skill: {name}"), data)
    }
}

impl Snapshot {
    pub(super) fn offers_skills(&self, config: &SessionConfig) -> bool {
        self.skills.iter().any(|skill| is_on_offer(skill, config))
    }

    pub(super) fn skill_listing(&self, config: &SessionConfig) -> String {
        let skills = self.skills.iter().filter(|skill| is_on_offer(skill, config));
        let lines = skills.map(|skill| {
            let about = first_chars(&skill.description, DESCRIPTION_CHARS);
            format!("\n- {}: {about}", skill.name)
        });
        format!("These skills are on offer through the {NAME} tool:\n{}", lines.collect::<String>())
    }
}
