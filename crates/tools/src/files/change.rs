//! The steps that Write, Edit and NotebookEdit share: check, back up, replace.

use std::sync::Arc;

use longrein_protocol::tool::{
    EditInput, EditOutput, NotebookEditInput, NotebookEditOutput, WriteInput, WriteKind,
    WriteOutput,
};
use serde_json::Value;

use super::{as_shown, diff, is_binary, is_notebook, notebook_edit, replace, split_bom};
use crate::fs::{self, Fingerprint, Snapshot};
use crate::outcome::{Failure, Result, fail, record};
use crate::{Outcome, Target, Workspace, limits};

#[derive(Debug)]
pub(crate) enum Change {
    Write(WriteInput),
    Edit(EditInput),
    Cell(NotebookEditInput),
}

#[derive(Debug)]
pub(crate) struct FileChange {
    pub(crate) target: Target,
    change: Change,
}

/// A change, worked out against the file as it is now.
struct Plan {
    former: Option<Snapshot>,
    bytes: Vec<u8>,
    /// The file holds changes that the model has not seen.
    is_stale: bool,
    cell: Option<NotebookEditOutput>,
}

impl FileChange {
    pub(crate) fn new(workspace: &Workspace, change: Change) -> Result<Self> {
        let path = match &change {
            Change::Write(write) => &write.file_path,
            Change::Edit(edit) if edit.old_string == edit.new_string => {
                fail!("old_string and new_string are the same, so there is nothing to change.")
            }
            Change::Edit(edit) if is_notebook(&edit.file_path) && !edit.old_string.is_empty() => {
                fail!("This is a Jupyter notebook. Change it with NotebookEdit.")
            }
            Change::Edit(edit) => &edit.file_path,
            Change::Cell(cell) if !is_notebook(&cell.notebook_path) => {
                fail!("This is not a Jupyter notebook (.ipynb). Change it with Edit.")
            }
            Change::Cell(cell) => &cell.notebook_path,
        };
        Ok(Self { target: workspace.target(path)?, change })
    }

    pub(crate) async fn check(self: &Arc<Self>, workspace: &Workspace) -> Result<()> {
        let (this, workspace) = (Arc::clone(self), workspace.clone());
        fs::by_size(self.size(), move || this.plan(&workspace).map(drop)).await
    }

    /// Plans afresh, since the file can change while the call waits for approval.
    pub(crate) async fn run(self: Arc<Self>, workspace: &Workspace) -> Result<Outcome> {
        let _changing = workspace.lock_changes().await;
        let workspace = workspace.clone();
        fs::by_size(self.size(), move || self.apply(self.plan(&workspace)?, &workspace)).await
    }

    fn size(&self) -> usize {
        let new_text = match &self.change {
            Change::Write(write) => &write.content,
            Change::Edit(edit) => &edit.new_string,
            Change::Cell(cell) => &cell.new_source,
        };
        fs::size(&self.target.resolved).saturating_add(new_text.len())
    }

    fn plan(&self, workspace: &Workspace) -> Result<Plan> {
        let path = self.target.written.display();
        // Whoever approves the call sees only the path as written.
        if self.target.written != self.target.resolved && self.target.written.is_symlink() {
            let target = self.target.resolved.display();
            fail!("{path} is a symbolic link. To change what it leads to, name {target}.");
        }
        let former = Snapshot::take_if_exists(&self.target.resolved);
        let former = former.map_err(Failure::io("change", &self.target.written))?;
        let seen = workspace.last_seen(&self.target);
        let needs_read = workspace.requires_read() || matches!(self.change, Change::Cell(_));
        if needs_read && former.is_some() && seen.is_none() {
            fail!("Read {path} before you change it.");
        }
        let is_stale = seen.zip(former.as_ref()).is_some_and(|(seen, file)| !seen.matches(file));
        // An Edit that still matches loses nobody's work.
        if is_stale && !matches!(self.change, Change::Edit(_)) {
            fail!("{path} has changed since you read it. Read it again first.");
        }
        let mut cell = None;
        let bytes = match (&self.change, &former) {
            // Read hides a byte order mark, so the model cannot know to write it back.
            (Change::Write(write), Some(file)) if !write.content.starts_with('\u{feff}') => {
                [split_bom(&file.bytes).0, write.content.as_bytes()].concat()
            }
            (Change::Write(write), _) => write.content.clone().into_bytes(),
            (Change::Edit(edit), None) if edit.old_string.is_empty() => {
                edit.new_string.clone().into_bytes()
            }
            (_, None) => fail!("{path} does not exist."),
            (Change::Edit(_), Some(file)) if is_binary(&file.bytes) => {
                fail!("{path} is binary or UTF-16, so it cannot be edited as text.")
            }
            (Change::Edit(edit), Some(file)) => replace::apply(edit, &file.bytes)?,
            (Change::Cell(input), Some(file)) => {
                let (bytes, output) = notebook_edit::apply(input, &file.bytes)?;
                cell = Some(output);
                bytes
            }
        };
        if bytes.len() > limits::CHANGED_FILE {
            fail!("The file would be over the limit of {} bytes.", limits::CHANGED_FILE);
        }
        Ok(Plan { former, bytes, is_stale, cell })
    }

    fn apply(&self, plan: Plan, workspace: &Workspace) -> Result<Outcome> {
        let Target { written, resolved } = &self.target;
        let outcome = self.describe(&plan);
        if let Some(checkpoints) = &workspace.config().checkpoints {
            let saved = checkpoints.save(resolved, plan.former.as_ref());
            saved.map_err(|e| Failure(format!("Cannot back up {}: {e}", written.display())))?;
        }
        let former = plan.former.as_ref().map(|file| &file.metadata);
        let now = resolved.symlink_metadata().ok();
        if now.as_ref().map(Fingerprint::stamp) != former.map(Fingerprint::stamp) {
            fail!("{} is being changed by something else. Read it again.", written.display());
        }
        let metadata = fs::replace(resolved, &plan.bytes, former);
        let metadata = metadata.map_err(Failure::io("write", written))?;
        if !plan.is_stale {
            workspace.saw(&self.target, Snapshot { bytes: plan.bytes, metadata }.fingerprint());
        }
        Ok(outcome)
    }

    fn describe(&self, plan: &Plan) -> Outcome {
        let path = &self.target.written;
        let former = plan.former.as_ref().map(|file| file.bytes.as_slice());
        let before = former.unwrap_or_default();
        let reported =
            |bytes: &[u8]| (bytes.len() <= limits::REPORTED_TEXT).then(|| as_shown(bytes));
        let patch = || diff::hunks(split_bom(before).1, split_bom(&plan.bytes).1);
        let verb = if former.is_some() { "Updated" } else { "Created" };
        let mut text = format!("{verb} {}.", path.display());
        if plan.is_stale {
            text.push_str(" Something else has also changed it since you read it.");
        }
        match &self.change {
            Change::Write(write) => {
                let mut output = record!(WriteOutput {
                    kind: if former.is_some() { WriteKind::Update } else { WriteKind::Create },
                    file_path: path,
                    content: &write.content,
                    structured_patch: former.map(|_| patch()).unwrap_or_default(),
                    original_file: former.and_then(reported),
                    user_modified: false,
                });
                if output.original_file.is_none() {
                    // The official types promise the field.
                    output.extra.insert("originalFile", Value::Null);
                }
                Outcome::text(text, output)
            }
            Change::Edit(edit) => Outcome::text(
                text,
                record!(EditOutput {
                    file_path: path,
                    old_string: &edit.old_string,
                    new_string: &edit.new_string,
                    original_file: reported(before),
                    structured_patch: patch(),
                    replace_all: edit.replace_all == Some(true),
                }),
            ),
            Change::Cell(_) => {
                let mut output = plan.cell.clone().unwrap_or_default();
                let id = output.cell_id.as_deref().unwrap_or_default();
                text += &format!(" Done: {} cell {id}.", output.edit_mode);
                output.notebook_path.clone_from(path);
                output.original_file = reported(before).unwrap_or_default();
                output.updated_file = reported(&plan.bytes).unwrap_or_default();
                Outcome::text(text, output)
            }
        }
    }
}
