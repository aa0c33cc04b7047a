//! Git worktrees.

use std::path::PathBuf;

use crate::macros::{apply, keyword, record};

/// Moves the session into a git worktree.
#[apply(record)]
pub struct EnterWorktreeInput {
    /// The name for a new one.
    pub name: Option<String>,
    /// An existing one to use instead.
    pub path: Option<PathBuf>,
}

/// The worktree that the session is now in.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct EnterWorktreeOutput {
    /// Its directory.
    pub worktree_path: PathBuf,
    /// Its branch.
    pub worktree_branch: Option<String>,
    /// What the model is told.
    pub message: String,
}

/// Moves the session back out of its worktree.
#[apply(record)]
pub struct ExitWorktreeInput {
    /// What to do with the worktree.
    pub action: WorktreeAction,
    /// Removes it even if that loses work.
    pub discard_changes: Option<bool>,
}

/// What to do with a worktree on leaving it.
#[apply(keyword)]
pub enum WorktreeAction {
    /// Leave it and its branch.
    Keep = "keep",
    /// Delete both.
    Remove = "remove",
}

/// The worktree that the session has left.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ExitWorktreeOutput {
    /// What was done with it.
    pub action: WorktreeAction,
    /// Where the session was before.
    pub original_cwd: PathBuf,
    /// Its directory.
    pub worktree_path: PathBuf,
    /// Its branch.
    pub worktree_branch: Option<String>,
    /// The tmux session that belongs to it.
    pub tmux_session_name: Option<String>,
    /// How many changed files were lost.
    pub discarded_files: Option<u64>,
    /// How many commits were lost.
    pub discarded_commits: Option<u64>,
    /// What the model is told.
    pub message: String,
}
