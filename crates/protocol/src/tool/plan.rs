//! Plan mode and the model's list of things to do.

use std::path::PathBuf;

use crate::JsonObject;
use crate::macros::{apply, keyword, record};

/// Switches to plan mode.
#[apply(record)]
pub struct EnterPlanModeInput {}

/// Plan mode has begun.
#[apply(record)]
pub struct EnterPlanModeOutput {
    /// What the model is told.
    pub message: String,
}

/// Asks for approval of a plan, in order to leave plan mode.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ExitPlanModeInput {
    /// The plan, which Claude Code adds from the plan file.
    pub plan: Option<String>,
    /// That file.
    pub plan_file_path: Option<PathBuf>,
    /// No longer has an effect.
    pub allowed_prompts: Option<Vec<AllowedPrompt>>,
}

/// A kind of action that a plan asks leave for.
#[apply(record)]
pub struct AllowedPrompt {
    /// The tool that it needs.
    pub tool: String,
    /// The action, in words.
    pub prompt: String,
}

/// A plan that was put forward.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ExitPlanModeOutput {
    /// Its text.
    pub plan: Option<String>,
    /// A subagent wrote it.
    pub is_agent: bool,
    /// That subagent must repeat it in its answer.
    pub reports_to_caller: Option<bool>,
    /// Where it is kept.
    pub file_path: Option<PathBuf>,
    /// The model can start subagents to carry it out.
    pub has_task_tool: Option<bool>,
    /// The user changed it.
    pub plan_was_edited: Option<bool>,
    /// The leader of the agent's team has yet to approve it.
    pub awaiting_leader_approval: Option<bool>,
    /// Names that request for approval.
    pub request_id: Option<String>,
}

/// How far a thing to do has got.
#[apply(keyword)]
pub enum TodoStatus {
    /// Not begun.
    Pending = "pending",
    /// Begun.
    InProgress = "in_progress",
    /// Done.
    Completed = "completed",
    /// To be taken off the list. Only a [`TaskUpdateInput`] has this.
    Deleted = "deleted",
}

/// Replaces the whole list of things to do.
#[apply(record)]
pub struct TodoWriteInput {
    /// The new list.
    pub todos: Vec<Todo>,
}

/// One thing to do.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct Todo {
    /// What it is, such as "Run the tests".
    pub content: String,
    /// How far it has got.
    pub status: TodoStatus,
    /// What to show meanwhile, such as "Running the tests".
    pub active_form: String,
}

/// A list that was replaced.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TodoWriteOutput {
    /// The list as it was.
    pub old_todos: Vec<Todo>,
    /// The list as it is.
    pub new_todos: Vec<Todo>,
}

/// Adds an item to the task list. Such items are not background tasks.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskCreateInput {
    /// Its title.
    pub subject: String,
    /// The work to do.
    pub description: String,
    /// What to show while it is in progress.
    pub active_form: Option<String>,
    /// Anything else to keep with it.
    pub metadata: Option<JsonObject>,
}

/// An item that was added to the task list.
#[apply(record)]
pub struct TaskCreateOutput {
    /// The item.
    pub task: CreatedTask,
}

/// A new item of the task list.
#[apply(record)]
pub struct CreatedTask {
    /// Its id.
    pub id: String,
    /// Its title.
    pub subject: String,
    /// The work to do, as it was saved.
    pub description: Option<String>,
}

/// Looks up an item of the task list.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskGetInput {
    /// The item.
    pub task_id: String,
}

/// An item that was looked up.
#[apply(record)]
pub struct TaskGetOutput {
    /// The item, if there is one with that id.
    pub task: Option<TaskDetails>,
}

/// An item of the task list, in full.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskDetails {
    /// Its id.
    pub id: String,
    /// Its title.
    pub subject: String,
    /// The work to do.
    pub description: String,
    /// How far it has got.
    pub status: TodoStatus,
    /// The items that wait for it.
    pub blocks: Vec<String>,
    /// The items that it waits for.
    pub blocked_by: Vec<String>,
}

/// Changes an item of the task list. Absent fields stay as they are.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskUpdateInput {
    /// The item.
    pub task_id: String,
    /// Its title.
    pub subject: Option<String>,
    /// The work to do.
    pub description: Option<String>,
    /// What to show while it is in progress.
    pub active_form: Option<String>,
    /// How far it has got.
    pub status: Option<TodoStatus>,
    /// More items that wait for it.
    pub add_blocks: Option<Vec<String>>,
    /// More items that it waits for.
    pub add_blocked_by: Option<Vec<String>>,
    /// The agent that is to do it.
    pub owner: Option<String>,
    /// Keys to set. A null removes its key.
    pub metadata: Option<JsonObject>,
}

/// What came of changing an item.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskUpdateOutput {
    /// The change was made.
    pub success: bool,
    /// The item.
    pub task_id: String,
    /// The names of the fields that changed.
    pub updated_fields: Vec<String>,
    /// Why it was not made.
    pub error: Option<String>,
    /// Present if the status changed.
    pub status_change: Option<StatusChange>,
    /// Unfinished items that it still waits for.
    pub open_blockers: Option<Vec<String>>,
}

/// A step from one status to another.
#[apply(record)]
pub struct StatusChange {
    /// The old status.
    pub from: TodoStatus,
    /// The new status.
    pub to: TodoStatus,
}

/// Shows the task list.
#[apply(record)]
pub struct TaskListInput {}

/// The task list.
#[apply(record)]
pub struct TaskListOutput {
    /// Its items.
    pub tasks: Vec<TaskSummary>,
}

/// An item of the task list, in brief.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    /// Its id.
    pub id: String,
    /// Its title.
    pub subject: String,
    /// How far it has got.
    pub status: TodoStatus,
    /// The agent that is to do it.
    pub owner: Option<String>,
    /// The items that it waits for.
    pub blocked_by: Vec<String>,
}
