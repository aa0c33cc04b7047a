//! Subagents and background commands.

use std::path::PathBuf;

use crate::macros::{apply, keyword, message, record};
use crate::{TaskId, ToolUseId};

/// A task began.
#[apply(message)]
pub struct TaskStarted {
    /// The task.
    pub task_id: TaskId,
    /// This run of it.
    pub run_id: Option<String>,
    /// The call that began it.
    pub tool_use_id: Option<ToolUseId>,
    /// What it does.
    pub description: String,
    /// Its kind, such as `local_agent` or `local_bash`.
    pub task_type: Option<String>,
    /// A subagent's kind.
    pub subagent_type: Option<String>,
    /// What a subagent was asked.
    pub prompt: Option<String>,
    /// Whether the call that began it has already returned.
    pub is_backgrounded: Option<bool>,
    /// How deeply a subagent is nested, from 1.
    pub spawn_depth: Option<u32>,
    /// The subagent that began it.
    pub parent_task_id: Option<TaskId>,
    /// A workflow's name.
    pub workflow_name: Option<String>,
    /// Set for housekeeping that a transcript should not show.
    pub skip_transcript: Option<bool>,
    /// Set when it does not count as work, as a watcher does not.
    pub ambient: Option<bool>,
}

/// A task's state changed.
#[apply(message)]
pub struct TaskUpdated {
    /// The task.
    pub task_id: TaskId,
    /// This run of it.
    pub run_id: Option<String>,
    /// What changed.
    pub patch: TaskPatch,
}

/// The parts of a task's state that changed.
#[apply(record)]
pub struct TaskPatch {
    /// Where it stands.
    pub status: Option<TaskStatus>,
    /// What it does.
    pub description: Option<String>,
    /// When it ended, in Unix milliseconds.
    pub end_time: Option<u64>,
    /// How long it has been paused.
    pub total_paused_ms: Option<u64>,
    /// Why it failed.
    pub error: Option<String>,
    /// Whether it moved to the background.
    pub is_backgrounded: Option<bool>,
}

/// Where a task stands.
#[apply(keyword)]
pub enum TaskStatus {
    /// It has not begun.
    Pending = "pending",
    /// It is running.
    Running = "running",
    /// It is paused.
    Paused = "paused",
    /// It finished.
    Completed = "completed",
    /// It failed.
    Failed = "failed",
    /// It was stopped, as an update puts it.
    Killed = "killed",
    /// It was stopped, as a notification puts it.
    Stopped = "stopped",
}

/// A task is getting on.
#[apply(message)]
pub struct TaskProgress {
    /// The task.
    pub task_id: TaskId,
    /// This run of it.
    pub run_id: Option<String>,
    /// The call that began it.
    pub tool_use_id: Option<ToolUseId>,
    /// What it is doing.
    pub description: String,
    /// A subagent's kind.
    pub subagent_type: Option<String>,
    /// What it has used.
    pub usage: TaskUsage,
    /// The tool that it last called.
    pub last_tool_name: Option<String>,
    /// A model's summary of its progress.
    pub summary: Option<String>,
}

/// What a task has used.
#[apply(record)]
pub struct TaskUsage {
    /// Tokens.
    pub total_tokens: u64,
    /// Tool calls.
    pub tool_uses: u64,
    /// Time.
    pub duration_ms: u64,
}

/// A task ended.
#[apply(message)]
pub struct TaskNotification {
    /// The task.
    pub task_id: TaskId,
    /// This run of it.
    pub run_id: Option<String>,
    /// The call that began it.
    pub tool_use_id: Option<ToolUseId>,
    /// How it ended.
    pub status: TaskStatus,
    /// Why it was cut short, such as `unfinished_at_resume`.
    pub reason: Option<String>,
    /// Its kind.
    pub task_type: Option<String>,
    /// The file that holds its output.
    pub output_file: PathBuf,
    /// What came of it.
    pub summary: String,
    /// What it used.
    pub usage: Option<TaskUsage>,
    /// How long it ran.
    pub duration_ms: Option<u64>,
    /// The resources that a backgrounded MCP call returned.
    pub resource_links: Option<Vec<ResourceLink>>,
    /// Set for housekeeping that a transcript should not show.
    pub skip_transcript: Option<bool>,
    /// Set when it did not count as work.
    pub ambient: Option<bool>,
}

/// A resource of an MCP server.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ResourceLink {
    /// Its address.
    pub uri: String,
    /// Its name.
    pub name: String,
    /// Its name for people.
    pub title: Option<String>,
    /// What it is.
    pub description: Option<String>,
    /// Its media type.
    pub mime_type: Option<String>,
    /// Its size in bytes.
    pub size: Option<u64>,
}

/// The set of background tasks changed.
#[apply(message)]
pub struct BackgroundTasksChanged {
    /// All that are now running.
    pub tasks: Vec<BackgroundTask>,
}

/// A task that is running in the background.
#[apply(record)]
pub struct BackgroundTask {
    /// The task.
    pub task_id: TaskId,
    /// This run of it.
    pub run_id: Option<String>,
    /// Its kind.
    pub task_type: String,
    /// A subagent's kind.
    pub subagent_type: Option<String>,
    /// What it does.
    pub description: String,
    /// The subagent that began it.
    pub parent_task_id: Option<TaskId>,
    /// Set when it does not count as work.
    pub ambient: Option<bool>,
}
