//! Subagents, workflows and other background tasks.

use std::path::PathBuf;

use serde_json::Value;

use crate::macros::{apply, keyword, record, union};
use crate::{ContentBlock, Effort, PermissionMode, TaskId, Usage};

/// Hands work to a subagent.
#[apply(record)]
pub struct AgentInput {
    /// A label of a few words.
    pub description: String,
    /// The subagent's instructions.
    pub prompt: String,
    /// The name of the agent definition to use.
    pub subagent_type: Option<String>,
    /// A model alias, such as `haiku`, in place of the definition's.
    pub model: Option<String>,
    /// How hard the subagent thinks.
    pub effort: Option<Effort>,
    /// If false, the call waits for the answer. The default is true.
    pub run_in_background: Option<bool>,
    /// A name under which other agents can send it messages.
    pub name: Option<String>,
    /// No longer has an effect.
    pub team_name: Option<String>,
    /// No longer has an effect.
    pub mode: Option<PermissionMode>,
    /// Keeps its changes away from the working directory.
    pub isolation: Option<Isolation>,
}

/// Where an isolated subagent works.
#[apply(keyword)]
pub enum Isolation {
    /// In a temporary git worktree.
    Worktree = "worktree",
    /// In a cloud session.
    Remote = "remote",
}

/// A subagent's answer, or where to find it later.
#[apply(union)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum AgentOutput {
    /// It ran to its end.
    Completed(Box<AgentCompleted>),
    /// It is running in the background.
    AsyncLaunched(AgentLaunched),
    /// It is running in the cloud.
    RemoteLaunched(RemoteAgentLaunched),
}

/// A subagent that has finished.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct AgentCompleted {
    /// The subagent.
    pub agent_id: TaskId,
    /// The name of its definition.
    pub agent_type: Option<String>,
    /// Its answer, as text blocks.
    pub content: Vec<ContentBlock>,
    /// The model that it ran on.
    pub resolved_model: Option<String>,
    /// Each model that it ran on, in order.
    pub models_used: Option<Vec<String>>,
    /// How many tool calls it made.
    pub total_tool_use_count: u64,
    /// How long it ran.
    pub total_duration_ms: u64,
    /// How many tokens it used.
    pub total_tokens: u64,
    /// The API's account of those tokens.
    pub usage: Usage,
    /// The names of the tools that it called.
    pub tools_used: Option<Vec<String>>,
    /// Its calls, by kind.
    pub tool_stats: Option<ToolStats>,
    /// Its instructions.
    pub prompt: String,
    /// The worktree that holds its changes.
    pub worktree_path: Option<PathBuf>,
    /// That worktree's branch.
    pub worktree_branch: Option<String>,
}

/// Counts of what a subagent did.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ToolStats {
    /// Reads.
    pub read_count: u64,
    /// Searches.
    pub search_count: u64,
    /// Shell commands.
    pub bash_count: u64,
    /// Changes to files.
    pub edit_file_count: u64,
    /// Lines that those added.
    pub lines_added: u64,
    /// Lines that those removed.
    pub lines_removed: u64,
    /// All other calls.
    pub other_tool_count: u64,
    /// Frames, where the engine counts them.
    pub frame_count: Option<u64>,
}

/// A subagent that is running in the background.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct AgentLaunched {
    /// True, when present.
    pub is_async: Option<bool>,
    /// The subagent.
    pub agent_id: TaskId,
    /// Its label.
    pub description: String,
    /// The model that it is running on.
    pub resolved_model: Option<String>,
    /// Each model that it has run on so far, in order.
    pub models_used: Option<Vec<String>>,
    /// Its instructions.
    pub prompt: String,
    /// Where its progress is written.
    pub output_file: PathBuf,
    /// The caller has a tool that can read that file.
    pub can_read_output_file: Option<bool>,
}

/// A subagent that is running in the cloud.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct RemoteAgentLaunched {
    /// Its task.
    pub task_id: TaskId,
    /// The address of its session.
    pub session_url: String,
    /// Its label.
    pub description: String,
    /// Its instructions.
    pub prompt: String,
    /// Where its progress is written.
    pub output_file: PathBuf,
}

/// Stops a background task.
#[apply(record)]
pub struct TaskStopInput {
    /// The task, or the name of a background agent.
    pub task_id: Option<TaskId>,
    /// The older spelling of `task_id`.
    pub shell_id: Option<TaskId>,
}

/// A task that was stopped.
#[apply(record)]
pub struct TaskStopOutput {
    /// What the model is told.
    pub message: String,
    /// The task.
    pub task_id: TaskId,
    /// Its kind, such as `local_bash`.
    pub task_type: String,
    /// Its command or label.
    pub command: Option<String>,
}

/// Runs a script that directs many subagents.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowInput {
    /// The script's source.
    pub script: Option<String>,
    /// A saved workflow to run instead.
    pub name: Option<String>,
    /// Has no effect: the script describes itself.
    pub description: Option<String>,
    /// Has no effect: the script names itself.
    pub title: Option<String>,
    /// What the script sees as `args`.
    pub args: Option<Value>,
    /// A script file to run instead.
    pub script_path: Option<PathBuf>,
    /// An earlier run whose finished steps are reused.
    pub resume_from_run_id: Option<String>,
}

/// A workflow that has been launched.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct WorkflowOutput {
    /// Where it runs.
    pub status: WorkflowStatus,
    /// Its task.
    pub task_id: TaskId,
    /// That task's kind, such as `local_workflow`.
    pub task_type: Option<String>,
    /// The name that the script gives itself.
    pub workflow_name: Option<String>,
    /// Names this run, for resuming it.
    pub run_id: Option<String>,
    /// What it does.
    pub summary: Option<String>,
    /// Where its subagents' transcripts go.
    pub transcript_dir: Option<PathBuf>,
    /// A saved copy of the script.
    pub script_path: Option<PathBuf>,
    /// The address of its cloud session.
    pub session_url: Option<String>,
    /// A problem that did not stop it.
    pub warning: Option<String>,
    /// What is wrong with the script's syntax.
    pub error: Option<String>,
}

/// Where a workflow was launched.
#[apply(keyword)]
pub enum WorkflowStatus {
    /// In the background of this session.
    AsyncLaunched = "async_launched",
    /// In the cloud.
    RemoteLaunched = "remote_launched",
}
