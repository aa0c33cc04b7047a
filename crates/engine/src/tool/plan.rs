//! The tools that begin and end plan mode.

use std::sync::Arc;

use longrein_protocol::{JsonObject, PermissionMode};
use serde_json::{Value, json};

use super::{Access, CallContext, Invalid, Output, Prepared, Simple, has_user};

const ENTER: &str = "EnterPlanMode";
const EXIT: &str = "ExitPlanMode";

pub(super) fn both() -> [Simple; 2] {
    let enter = "Switches to plan mode, in which you study the project without changing it and \
        then put a plan to the user. Use it before large or risky work where the user would \
        want a say in the approach. Small or clearly specified tasks do not need it.";
    let exit = "Puts your finished plan to the user. If they approve, plan mode ends and you \
        carry the plan out. Use it only in plan mode, and not for mere research.";
    let plan = json!({ "type": "string", "description": "The whole plan, in Markdown." });
    [
        Simple::new(ENTER, enter, json!({}), &[], prepare_entry),
        Simple::new(EXIT, exit, json!({ "plan": plan }), &[], prepare_exit),
    ]
    .map(|tool| tool.offered_if(has_user))
}

fn prepare_entry(_: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    const ENTERED: &str = "You are now in plan mode.";
    let scope = Arc::clone(&call.scope);
    Ok(Prepared::new(Access::Harmless, async move {
        match scope.set_mode(PermissionMode::Plan) {
            Ok(()) => Output::text(ENTERED, json!({ "message": ENTERED })),
            Err(error) => Output::error(error.to_string()),
        }
    }))
}

fn prepare_exit(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let scope = Arc::clone(&call.scope);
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
