//! The work that goes on beside the turns.

use std::collections::HashMap;

use longrein_protocol::{Message, SystemMessage, TaskId, ToolUseId};

#[derive(Debug, Default)]
pub(super) struct Tasks {
    /// The background tasks that a run waits for.
    awaited: Vec<TaskId>,
    started: HashMap<TaskId, Task>,
    follow_up_due: bool,
}

#[derive(Debug)]
struct Task {
    call: Option<ToolUseId>,
    /// Whether it comes from any turn but the current prompt's.
    is_leftover: bool,
}

impl Tasks {
    pub(super) fn any(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// The engine says that a task has ended a moment before it starts the turn about that, and
    /// for some tasks it starts none.
    pub(super) fn follow_up_due(&self) -> bool {
        self.follow_up_due
    }

    pub(super) fn give_up_on_follow_up(&mut self) {
        self.follow_up_due = false;
    }

    pub(super) fn end_turn(&mut self) {
        self.started.values_mut().for_each(|task| task.is_leftover = true);
    }

    /// Notes a message, and returns whether it comes from work that an earlier turn left running.
    pub(super) fn on_message(&mut self, message: &Message, in_prompt: bool) -> bool {
        let Message::System(system) = message else {
            let Some(call) = message.parent_tool_use_id() else {
                // The request that follows a tool's result carries any news of tasks.
                self.follow_up_due &= !matches!(message, Message::User(_));
                return false;
            };
            return self
                .started
                .values()
                .any(|task| task.is_leftover && task.call.as_ref() == Some(call));
        };
        match system {
            SystemMessage::TaskStarted(task) => {
                let parent_is_leftover =
                    task.parent_task_id.as_ref().is_some_and(|id| self.is_leftover(id));
                let is_leftover = parent_is_leftover || !in_prompt;
                self.started.insert(
                    task.task_id.clone(),
                    Task { call: task.tool_use_id.clone(), is_leftover },
                );
                is_leftover
            }
            SystemMessage::TaskProgress(task) => self.is_leftover(&task.task_id),
            SystemMessage::TaskUpdated(task) => self.is_leftover(&task.task_id),
            SystemMessage::TaskNotification(task) => {
                self.follow_up_due |= self.awaited.contains(&task.task_id);
                self.started.remove(&task.task_id).is_some_and(|task| task.is_leftover)
            }
            SystemMessage::BackgroundTasksChanged(now) => {
                let awaited = now.tasks.iter().filter(|task| task.ambient != Some(true));
                self.awaited = awaited.map(|task| task.task_id.clone()).collect();
                false
            }
            SystemMessage::Init(_) => {
                self.follow_up_due = false;
                false
            }
            _ => false,
        }
    }

    fn is_leftover(&self, task: &TaskId) -> bool {
        self.started.get(task).is_some_and(|task| task.is_leftover)
    }
}
