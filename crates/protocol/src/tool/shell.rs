//! Running and watching commands.

use std::path::PathBuf;

use serde_json::Value;

use crate::TaskId;
use crate::macros::{apply, keyword, record};

/// Runs a shell command.
#[apply(record)]
pub struct BashInput {
    /// The command.
    pub command: String,
    /// How long it may run, in milliseconds.
    pub timeout: Option<u64>,
    /// The model's own account of what it does.
    pub description: Option<String>,
    /// Returns at once, and leaves the command running as a task.
    pub run_in_background: Option<bool>,
    /// Asks to run outside the sandbox.
    #[serde(rename = "dangerouslyDisableSandbox")]
    pub dangerously_disable_sandbox: Option<bool>,
    /// Hosts that it asks to reach, beyond those that the sandbox allows.
    pub allowed_domains: Option<Vec<String>>,
}

/// What a command printed, or the task that it became.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct BashOutput {
    /// Its output. Claude Code merges standard error into this.
    pub stdout: String,
    /// Error text that is kept apart from `stdout`.
    pub stderr: String,
    /// A file with the unprocessed output.
    pub raw_output_path: Option<PathBuf>,
    /// It was stopped before it ended.
    pub interrupted: bool,
    /// `stdout` holds an image.
    pub is_image: Option<bool>,
    /// The task, if it is still running.
    pub background_task_id: Option<TaskId>,
    /// The user moved it to the background.
    pub backgrounded_by_user: Option<bool>,
    /// The timeout that moved it to the background.
    pub timed_out_after_ms: Option<u64>,
    /// Tells the model that a background `cd` does not move the session.
    pub background_cwd_hint: Option<String>,
    /// The task ends when the agent that started it answers.
    pub background_ends_with_final_response: Option<bool>,
    /// The subagent that started the task waits for it.
    pub background_wakes_owner: Option<bool>,
    /// It asked to run outside the sandbox.
    pub dangerously_disable_sandbox: Option<bool>,
    /// The meaning of an exit code that is neither zero nor a failure.
    pub return_code_interpretation: Option<String>,
    /// This command is silent when it succeeds.
    pub no_output_expected: Option<bool>,
    /// The output as content blocks.
    pub structured_content: Option<Vec<Value>>,
    /// A file with all of an output that was too long.
    pub persisted_output_path: Option<PathBuf>,
    /// The size of that output in bytes.
    pub persisted_output_size: Option<u64>,
    /// Tells the model which files changed since it read them.
    pub stale_read_file_state_hint: Option<String>,
    /// Tells the model that `gh` hit GitHub's rate limit.
    pub gh_rate_limit_hint: Option<String>,
    /// What it did with `git` or `gh`.
    pub git_operation: Option<GitOperation>,
}

/// What a command did to a repository.
#[apply(record)]
pub struct GitOperation {
    /// The commit that it made.
    pub commit: Option<GitCommit>,
    /// What it pushed.
    pub push: Option<GitPush>,
    /// What it merged or rebased.
    pub branch: Option<GitBranchChange>,
    /// The pull request that it acted on.
    pub pr: Option<PullRequestChange>,
}

/// A new commit.
#[apply(record)]
pub struct GitCommit {
    /// Its hash.
    pub sha: String,
    /// How it was made.
    pub kind: CommitKind,
    /// The branch that it is on.
    pub branch: Option<String>,
}

/// How a commit was made.
#[apply(keyword)]
pub enum CommitKind {
    /// From new changes.
    Committed = "committed",
    /// By rewriting the last one.
    Amended = "amended",
    /// By copying another.
    CherryPicked = "cherry-picked",
}

/// A push.
#[apply(record)]
pub struct GitPush {
    /// The branch that was pushed.
    pub branch: String,
}

/// A merge or a rebase.
#[apply(record)]
pub struct GitBranchChange {
    /// The other branch or commit.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Which of the two it was.
    pub action: BranchAction,
}

/// How two histories were joined.
#[apply(keyword)]
pub enum BranchAction {
    /// By a merge.
    Merged = "merged",
    /// By a rebase.
    Rebased = "rebased",
}

/// Something done to a pull request.
#[apply(record)]
pub struct PullRequestChange {
    /// Its number.
    pub number: u64,
    /// Its address.
    pub url: Option<String>,
    /// What was done.
    pub action: PullRequestAction,
    /// False if it was in that state already.
    pub changed: Option<bool>,
}

/// What was done to a pull request.
#[apply(keyword)]
pub enum PullRequestAction {
    /// It was opened.
    Created = "created",
    /// It was edited.
    Edited = "edited",
    /// It was merged.
    Merged = "merged",
    /// It got a comment.
    Commented = "commented",
    /// It was closed.
    Closed = "closed",
    /// It was opened again.
    Reopened = "reopened",
    /// It was marked ready for review.
    Ready = "ready",
    /// It was turned into a draft.
    Draft = "draft",
    /// It was set to merge by itself.
    AutoMergeEnabled = "auto-merge-enabled",
    /// It was set not to merge by itself.
    AutoMergeDisabled = "auto-merge-disabled",
}

/// Watches a command or a WebSocket in the background, and tells the model of each event.
#[apply(record)]
pub struct MonitorInput {
    /// What is being watched.
    pub description: String,
    /// When to stop watching.
    pub timeout_ms: Option<u64>,
    /// A shell command. Each line that it prints is an event.
    pub command: Option<String>,
    /// Hosts that it asks to reach, beyond those that the sandbox allows.
    pub allowed_domains: Option<Vec<String>>,
    /// A WebSocket to watch instead. Each frame is an event.
    pub ws: Option<WebSocketSource>,
}

/// A WebSocket to connect to.
#[apply(record)]
pub struct WebSocketSource {
    /// Its address.
    pub url: String,
    /// The subprotocols to offer.
    pub protocols: Option<Vec<String>>,
}

/// A watch that has started.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct MonitorOutput {
    /// Its task.
    pub task_id: TaskId,
    /// When it stops, or 0 if it is persistent.
    pub timeout_ms: u64,
    /// It lasts until it is stopped or the session ends.
    pub persistent: Option<bool>,
    /// Its approval depended on the sandbox, so an exemption was not used.
    pub kept_in_sandbox_by_check: Option<bool>,
    /// It ends when the agent that started it answers.
    pub ends_with_final_response: Option<bool>,
}
