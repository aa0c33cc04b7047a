//! Changing files.

use std::path::PathBuf;

use crate::macros::{apply, keyword, record};

/// Creates or overwrites a file.
#[apply(record)]
#[doc(alias = "FileWriteInput")]
pub struct WriteInput {
    /// The file.
    pub file_path: PathBuf,
    /// All of its new text.
    pub content: String,
}

/// A written file.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "FileWriteOutput")]
pub struct WriteOutput {
    /// Whether it is new.
    #[serde(rename = "type")]
    pub kind: WriteKind,
    /// The file.
    pub file_path: PathBuf,
    /// Its new text.
    pub content: String,
    /// The change. It can be empty for a new or very large file.
    pub structured_patch: Vec<Hunk>,
    /// Its former text, unless it is new or was very large.
    pub original_file: Option<String>,
    /// The change as git sees it.
    pub git_diff: Option<GitDiff>,
    /// The user changed the text while approving it.
    pub user_modified: Option<bool>,
    /// The change awaits review, and the file is as it was.
    pub staged: Option<bool>,
}

/// What a write did.
#[apply(keyword)]
pub enum WriteKind {
    /// It made a new file.
    Create = "create",
    /// It replaced a file.
    Update = "update",
}

/// Replaces text in a file.
#[apply(record)]
#[doc(alias = "FileEditInput")]
pub struct EditInput {
    /// The file.
    pub file_path: PathBuf,
    /// The text to find. If empty, the file is created.
    pub old_string: String,
    /// What takes its place.
    pub new_string: String,
    /// Replaces every match. Otherwise there must be exactly one.
    pub replace_all: Option<bool>,
}

/// An edited file.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "FileEditOutput")]
pub struct EditOutput {
    /// The file.
    pub file_path: PathBuf,
    /// The text that was found.
    pub old_string: String,
    /// What took its place.
    pub new_string: String,
    /// The file's former text.
    pub original_file: Option<String>,
    /// The change.
    pub structured_patch: Vec<Hunk>,
    /// The user changed the edit while approving it.
    pub user_modified: bool,
    /// Every match was replaced.
    pub replace_all: bool,
    /// The change as git sees it.
    pub git_diff: Option<GitDiff>,
    /// The change awaits review, and the file is as it was.
    pub staged: Option<bool>,
}

/// One stretch of a unified diff.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// Its first line before the change.
    pub old_start: u64,
    /// Its length before the change.
    pub old_lines: u64,
    /// Its first line after the change.
    pub new_start: u64,
    /// Its length after the change.
    pub new_lines: u64,
    /// The lines, each behind `+`, `-` or a space.
    pub lines: Vec<String>,
}

/// A file's changes in a git repository.
#[apply(record)]
pub struct GitDiff {
    /// The file.
    pub filename: PathBuf,
    /// Whether it is new.
    pub status: GitFileStatus,
    /// Lines added.
    pub additions: u64,
    /// Lines removed.
    pub deletions: u64,
    /// Both together.
    pub changes: u64,
    /// The diff as text.
    pub patch: String,
    /// The GitHub repository, as `owner/name`.
    pub repository: Option<String>,
}

/// What happened to a file in a [`GitDiff`].
#[apply(keyword)]
pub enum GitFileStatus {
    /// It was there before.
    Modified = "modified",
    /// It is new.
    Added = "added",
}

/// Changes one cell of a Jupyter notebook.
#[apply(record)]
pub struct NotebookEditInput {
    /// The notebook.
    pub notebook_path: PathBuf,
    /// The cell to change, or to insert after.
    pub cell_id: Option<String>,
    /// The cell's new text.
    pub new_source: String,
    /// The cell's new type. An insertion needs one.
    pub cell_type: Option<CellType>,
    /// What to do. The default is to replace.
    pub edit_mode: Option<CellEdit>,
}

/// An edited notebook.
#[apply(record)]
pub struct NotebookEditOutput {
    /// The cell's new text.
    pub new_source: String,
    /// Its former text, unless it was inserted.
    pub old_source: Option<String>,
    /// Its former type, unless it was inserted.
    pub old_cell_type: Option<CellType>,
    /// The cell.
    pub cell_id: Option<String>,
    /// Its type now.
    pub cell_type: CellType,
    /// The notebook's programming language.
    pub language: String,
    /// What was done.
    pub edit_mode: CellEdit,
    /// Why the edit failed.
    pub error: Option<String>,
    /// The notebook.
    pub notebook_path: PathBuf,
    /// Its JSON before the edit.
    pub original_file: String,
    /// Its JSON after the edit.
    pub updated_file: String,
}

/// What a notebook cell holds.
#[apply(keyword)]
pub enum CellType {
    /// Code to run.
    Code = "code",
    /// Prose.
    Markdown = "markdown",
    /// Anything else.
    Raw = "raw",
}

/// A change to a notebook cell.
#[apply(keyword)]
pub enum CellEdit {
    /// Overwrite it.
    Replace = "replace",
    /// Add a cell after it.
    Insert = "insert",
    /// Remove it.
    Delete = "delete",
}
