//! Changing one cell of a notebook.

use longrein_protocol::tool::{CellEdit, CellType, NotebookEditInput, NotebookEditOutput};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::notebook::{Notebook, joined};
use super::split_bom;
use crate::limits;
use crate::outcome::{Failure, Result, fail, record};

/// The notebook's new bytes, and what was done to the cell.
pub(super) fn apply(
    input: &NotebookEditInput,
    former: &[u8],
) -> Result<(Vec<u8>, NotebookEditOutput)> {
    let mut notebook = Notebook::parse(former)?;
    let mode = input.edit_mode.clone().unwrap_or(CellEdit::Replace);
    let index = input.cell_id.as_deref().map(|id| position(&notebook, id)).transpose()?;
    let mut output = record!(NotebookEditOutput {
        new_source: &input.new_source,
        language: notebook.language(),
        edit_mode: mode.clone(),
        error: String::new(),
    });
    if mode == CellEdit::Insert {
        let Some(kind) = &input.cell_type else { fail!("An insertion needs `cell_type`.") };
        let mut cell = json!({ "cell_type": kind, "metadata": {} });
        let version = |key| notebook.document[key].as_u64().unwrap_or_default();
        // Older versions of the format forbid ids.
        if (version("nbformat"), version("nbformat_minor")) >= (4, 5) {
            cell["id"] = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0).into();
        }
        fill(&mut cell, kind, &input.new_source);
        let index = index.map_or(0, |index| index + 1);
        notebook.cells.insert(index, cell);
        output.cell_id = Some(notebook.cell_id(index));
        output.cell_type = kind.clone();
    } else {
        let Some(index) = index else { fail!("To {mode} a cell, give its `cell_id`.") };
        let cell = &mut notebook.cells[index];
        let old_kind = CellType::from(joined(&cell["cell_type"]).as_str());
        output.cell_id.clone_from(&input.cell_id);
        output.cell_type = input.cell_type.clone().unwrap_or_else(|| old_kind.clone());
        output.old_source = Some(joined(&cell["source"]));
        output.old_cell_type = Some(old_kind);
        if mode == CellEdit::Delete {
            notebook.cells.remove(index);
        } else {
            fill(cell, &output.cell_type, &input.new_source);
        }
    }
    notebook.document["cells"] = notebook.cells.into();
    Ok((serialize_like(former, &notebook.document)?, output))
}

fn position(notebook: &Notebook, id: &str) -> Result<usize> {
    let count = notebook.cells.len();
    let by_position = || id.strip_prefix("cell-")?.parse().ok().filter(|&index| index < count);
    match (0..count).find(|&index| notebook.cell_id(index) == id).or_else(by_position) {
        Some(index) => Ok(index),
        None => fail!("The notebook has no cell `{id}`. Read it for the ids."),
    }
}

/// Sets a cell's type and text, with the fields that the format asks of that type.
fn fill(cell: &mut Value, kind: &CellType, source: &str) {
    let Some(cell) = cell.as_object_mut() else { return };
    cell.insert("cell_type".into(), kind.as_str().into());
    cell.insert("source".into(), source.into());
    if *kind == CellType::Code {
        cell.insert("execution_count".into(), Value::Null);
        cell.insert("outputs".into(), json!([]));
        cell.shift_remove("attachments");
    } else {
        cell.shift_remove("execution_count");
        cell.shift_remove("outputs");
    }
}

/// Writes JSON with the byte order mark, indentation, line endings and last line of `former`.
fn serialize_like(former: &[u8], document: &Value) -> Result<Vec<u8>> {
    let (bom, former) = split_bom(former);
    let lines = former.split(|&byte| byte == b'\n');
    let mut lines = lines.filter(|line| !line.trim_ascii().is_empty());
    let [first_line, second_line] = [lines.next(), lines.next()].map(Option::unwrap_or_default);
    let indent = &second_line[..second_line.len() - second_line.trim_ascii_start().len()];
    // Every line repeats it, once for each level.
    let indent = &indent[..indent.len().min(limits::NOTEBOOK_INDENT)];
    let mut json = bom.to_vec();
    let written = if second_line.is_empty() {
        serde_json::to_writer(&mut json, document)
    } else {
        let formatter = PrettyFormatter::with_indent(indent);
        document.serialize(&mut Serializer::with_formatter(&mut json, formatter))
    };
    written.map_err(|error| Failure(format!("Cannot write the notebook: {error}")))?;
    if first_line.ends_with(b"\r") {
        json = json.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    }
    json.extend_from_slice(&former[former.trim_ascii_end().len()..]);
    Ok(json)
}
