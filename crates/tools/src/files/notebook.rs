//! Jupyter notebooks, and how Read shows them.

use std::fmt::Write as _;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use longrein_protocol::tool::{NotebookFile, NotebookPart, NotebookRead, ReadOutput};
use longrein_protocol::{Content, ContentBlock, parse_json};
use serde_json::{Value, json};

use super::media::Picture;
use super::read::Window;
use super::split_bom;
use crate::outcome::{Failure, Result, fail, record};
use crate::{Outcome, limits};

/// A notebook's JSON, and the cells that were taken out of it.
pub(super) struct Notebook {
    pub(super) document: Value,
    pub(super) cells: Vec<Value>,
}

impl Notebook {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = |cause: String| Failure(format!("The notebook is not valid: {cause}"));
        let text = str::from_utf8(split_bom(bytes).1).map_err(|e| invalid(e.to_string()))?;
        let mut document: Value = parse_json(text).map_err(|e| invalid(e.to_string()))?;
        match document.get_mut("cells").map(Value::take) {
            Some(Value::Array(cells)) if cells.iter().all(Value::is_object) => {
                Ok(Self { document, cells })
            }
            _ => fail!("The notebook is not valid: it has no list of cells."),
        }
    }

    pub(super) fn language(&self) -> &str {
        let name = self.document["metadata"]["language_info"]["name"].as_str().unwrap_or("python");
        &name[..name.floor_char_boundary(limits::NOTEBOOK_LABEL)]
    }

    /// A cell's own id or, in a notebook from before ids, one made from its position.
    pub(super) fn cell_id(&self, index: usize) -> String {
        self.cells[index]["id"].as_str().map_or_else(|| format!("cell-{index}"), str::to_owned)
    }
}

/// Text that the format stores either whole or as a list of lines.
pub(super) fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

pub(super) fn read(path: &Path, bytes: &[u8], window: Window) -> Result<Outcome> {
    let notebook = Notebook::parse(bytes)?;
    let total = notebook.cells.len();
    let mut view = View::default();
    let mut cells = Vec::new();
    for index in (0..total).skip(window.first as usize - 1).take(window.count as usize) {
        if view.length > window.budget {
            break;
        }
        cells.push(view.cell(&notebook, index, window.budget));
    }
    let (first, shown) = (window.first, cells.len());
    let is_part = shown < total;
    if is_part || total == 0 {
        view.text(format!("[{shown} of {total} cells, from cell {first}. `offset` picks others.]"));
    }
    let part = record!(NotebookPart { first_cell: first, total_cells: total as u64 });
    let file =
        record!(NotebookFile { file_path: path, cells: cells, part: is_part.then_some(part) });
    let output = ReadOutput::Notebook(record!(NotebookRead { file: file }));
    Ok(Outcome::new(Content::Blocks(view.blocks), output))
}

/// What the model is shown.
#[derive(Default)]
struct View {
    blocks: Vec<ContentBlock>,
    length: usize,
    images: usize,
}

impl View {
    fn text(&mut self, text: String) {
        self.length += text.len();
        self.blocks.push(ContentBlock::text(text));
    }

    /// Shows a cell, and returns its structured form.
    fn cell(&mut self, notebook: &Notebook, index: usize, budget: usize) -> Value {
        let cell = &notebook.cells[index];
        let [id, kind] = [notebook.cell_id(index), joined(&cell["cell_type"])]
            .map(|label| cut(label, limits::NOTEBOOK_LABEL));
        let source = cut(joined(&cell["source"]), budget);
        self.text(format!("[{kind} cell, id {id}]\n{source}"));
        let mut shown = json!({ "cellType": kind, "source": source, "cell_id": id });
        if kind == "code" {
            shown["language"] = notebook.language().into();
        }
        if let Some(count) = cell["execution_count"].as_u64() {
            shown["execution_count"] = count.into();
        }
        if let Some(outputs) = cell["outputs"].as_array().filter(|all| !all.is_empty()) {
            let end = self.length + budget;
            let fitting = |output| (self.length < end).then(|| self.output(output));
            shown["outputs"] = outputs.iter().map_while(fitting).collect();
        }
        shown
    }

    fn output(&mut self, output: &Value) -> Value {
        let text = match output["output_type"].as_str() {
            Some("stream") => joined(&output["text"]),
            Some("error") => {
                let lines = output["traceback"].as_array().into_iter().flatten();
                let head = format!("{}: {}", joined(&output["ename"]), joined(&output["evalue"]));
                lines.filter_map(Value::as_str).fold(head, |text, line| text + "\n" + line)
            }
            _ => joined(&output["data"]["text/plain"]),
        };
        let text = cut(text, limits::NOTEBOOK_OUTPUT);
        self.text(format!("[output]\n{text}"));
        let image = ["image/png", "image/jpeg"].iter().find_map(|kind| output["data"].get(kind));
        if let Some(image) = image {
            match self.picture(image) {
                Some(picture) => self.blocks.push(picture.block()),
                None => self.text("[An image is left out.]".into()),
            }
        }
        json!({ "output_type": output["output_type"], "text": text })
    }

    fn picture(&mut self, base64: &Value) -> Option<Picture> {
        self.images += 1;
        if self.images > limits::NOTEBOOK_IMAGES {
            return None;
        }
        Picture::fit(&BASE64_STANDARD.decode(joined(base64).replace('\n', "")).ok()?).ok()
    }
}

fn cut(mut text: String, limit: usize) -> String {
    let length = text.len();
    if length > limit {
        text.truncate(text.floor_char_boundary(limit));
        _ = write!(text, "\n[Cut for size, of {length} bytes.]");
    }
    text
}
