//! The tools that begin and end plan mode.

use std::sync::{Arc, LazyLock};

use futures_util::future::{BoxFuture, ready};
use longrein_protocol::{JsonObject, PermissionMode};
use serde_json::{Value, json};

use super::{Access, CallContext, Invalid, Output, Prepared, Tool, has_user};
use crate::agent::Scope;

const ENTER: &str = "EnterPlanMode";
const EXIT: &str = "ExitPlanMode";

pub(super) fn both() -> [Arc<dyn Tool>; 2] {
    static BOTH: LazyLock<[Arc<dyn Tool>; 2]> = LazyLock::new(|| {
        let enter = "Switches to plan mode, in which you study the project without changing it and \
            then put a plan to the user. Use it before large or risky work where the user would \
            want a say in the approach. Small or clearly specified tasks do not need it.";
        let exit = "Puts your finished plan to the user. If they approve, plan mode ends and you \
            carry the plan out. Use it only in plan mode, and not for mere research.";
        let plan = json!({ "type": "string", "description": "The whole plan, in Markdown." });
        [
            PlanTool::shared(ENTER, enter, json!({}), prepare_entry),
            PlanTool::shared(EXIT, exit, json!({ "plan": plan }), prepare_exit),
        ]
    });
    BOTH.clone()
}

type Prepare = fn(&JsonObject, Arc<Scope>) -> Result<Prepared, Invalid>;

struct PlanTool {
    name: &'static str,
    definition: longrein_api::Tool,
    prepare: Prepare,
}

impl PlanTool {
    fn shared(name: &'static str, purpose: &str, fields: Value, prepare: Prepare) -> Arc<dyn Tool> {
        let schema = json!({ "type": "object", "properties": fields });
        Arc::new(Self {
            name,
            definition: longrein_api::Tool::new(name, purpose, &schema),
            prepare,
        })
    }
}

impl Tool for PlanTool {
    fn name(&self) -> &str {
        self.name
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        has_user(scope)
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(ready((self.prepare)(input, Arc::clone(&call.scope))))
    }
}

fn prepare_entry(_: &JsonObject, scope: Arc<Scope>) -> Result<Prepared, Invalid> {
    const ENTERED: &str = "You are now in plan mode.";
    Ok(Prepared::new(Access::Harmless, async move {
        match scope.set_mode(PermissionMode::Plan) {
            Ok(()) => Output::text(ENTERED, json!({ "message": ENTERED })),
            Err(error) => Output::error(error.to_string()),
        }
    }))
}

fn prepare_exit(input: &JsonObject, scope: Arc<Scope>) -> Result<Prepared, Invalid> {
    if scope.policy.mode() != PermissionMode::Plan {
        return Err(
            "Plan mode is not on, so there is nothing to leave. Go on with the task.".into()
        );
    }
    let plan = input.get("plan").and_then(Value::as_str).map(str::to_owned);
    Ok(Prepared::new(Access::Interactive, async move {
        // The approval may have chosen the next mode already.
        if scope.policy.mode() == PermissionMode::Plan
            && let Err(error) = scope.leave_plan_mode()
        {
            return Output::error(error.to_string());
        }
        // The user may have edited the plan, so it is repeated.
        let text = format!(
            "The user approved the plan. Carry it out.\n\n{}",
            plan.as_deref().unwrap_or_default()
        );
        Output::text(text.trim_end(), json!({ "plan": plan, "isAgent": false }))
    }))
}
