//! Stopping tasks and moving them to the background, for the host and for the model.

use std::sync::Arc;

use longrein_protocol::tool::{TaskStopInput, read_input};
use longrein_protocol::{JsonObject, SystemMessage, TaskId, TaskPatch, TaskUpdated, ToolUseId};
use serde_json::{Value, json};

use super::{Entry, has_background, report_background};
use crate::session::{Refusal, Session};
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Simple};
use crate::wire::{message, record};

impl Session {
    /// The `stop_task` request. A task that has ended is no error, as the host cannot rule it out.
    pub(crate) async fn stop_task(&self, id: &TaskId) -> Value {
        self.tasks.stop(|entry| entry.info.task_id == *id).await;
        json!({})
    }

    /// The `background_tasks` request, for one call or for all.
    pub(crate) fn background_tasks(&self, call: Option<ToolUseId>) -> Result<Value, Refusal> {
        if !has_background(&self.config) {
            return Err("background tasks are turned off in this session".to_owned().into());
        }
        let moved = self.detach(|entry| call.is_none() || entry.info.tool_use_id == call);
        Ok(json!({ "backgrounded": moved || call.is_none() }))
    }

    /// An interrupt stops background subagents, unless the host can stop them one by one.
    pub(crate) fn interrupt_tasks(&self) {
        if !self.config.per_task_stop_affordance {
            self.tasks.signal_stop(Entry::is_subagent);
        }
    }

    /// Moves the chosen tasks to the background, and returns whether any was not there yet.
    pub(super) fn detach(&self, which: impl Fn(&Entry) -> bool) -> bool {
        let running = self.tasks.running.lock();
        let mut moved = false;
        for entry in running.iter().filter(|entry| !entry.is_in_background() && which(entry)) {
            entry.detach.cancel();
            let patch = record!(TaskPatch { is_backgrounded: Some(true) });
            let update = message!(self, TaskUpdated { task_id: entry.info.task_id.clone(), patch });
            self.host.system(SystemMessage::TaskUpdated(Box::new(update)));
            moved = true;
        }
        if moved {
            report_background(self, &running);
        }
        moved
    }
}

pub(crate) fn stop_tool() -> Simple {
    let purpose = "Stops a background command, monitor or subagent, with all that it started.";
    let fields = json!({ "task_id": { "type": "string" } });
    Simple::new("TaskStop", purpose, fields, &["task_id"], prepare_stop)
}

fn prepare_stop(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let input = read_input::<TaskStopInput>(input)?;
    let id = input.task_id.or(input.shell_id).ok_or("TaskStop needs the parameter `task_id`.")?;
    let (session, caller) = (Arc::clone(&call.scope.session), call.scope.agent_id());
    let entry = session.tasks.find(&id).ok_or_else(|| format!("No task {id} is running."))?;
    if caller.is_some() && caller != entry.info.parent_task_id {
        return Err("A subagent can stop only the tasks that it started.".into());
    }
    Ok(Prepared::new(Access::Harmless, async move {
        session.stop_task(&id).await;
        let message = format!("Task {id} was stopped.");
        let data = json!({
            "message": message,
            "task_id": id,
            "task_type": entry.task_type(),
            "command": entry.command.unwrap_or(entry.info.description),
        });
        Output::text(message, data)
    }))
}
