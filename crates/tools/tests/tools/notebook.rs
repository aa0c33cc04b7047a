use longrein_tools::Tool;
use serde_json::{Value, json};

use crate::{Desk, assert_has, data};

fn notebook() -> Value {
    let outputs = json!([{ "output_type": "stream", "name": "stdout", "text": ["OLD\n"] }]);
    json!({
        "cells": [
            { "cell_type": "code", "id": "c1", "execution_count": 3, "outputs": outputs, "source": "1" },
            { "cell_type": "markdown", "source": ["# T\n", "x"] },
        ],
        "metadata": {}, "nbformat": 4, "nbformat_minor": 5,
    })
}

fn edit(id: &str, mode: &str) -> Value {
    json!({
        "notebook_path": "n.ipynb", "cell_id": id, "new_source": "2",
        "edit_mode": mode, "cell_type": "code",
    })
}

#[tokio::test]
async fn replacing_a_cell_clears_its_outputs_and_keeps_the_layout() {
    let saved = |notebook: &Value| format!("\u{feff}{notebook:#}\n").replace('\n', "\r\n");
    let (desk, mut notebook) = (Desk::new(), notebook());
    desk.put("n.ipynb", saved(&notebook));
    assert_has(&desk.refusal(Tool::NotebookEdit, edit("c1", "replace")).await, "Read");
    let read = desk.call(Tool::Read, json!({ "file_path": "n.ipynb" })).await;
    assert_has(&read.content.text(), "OLD");
    assert_eq!(data(&read)["file"]["cells"][1]["cell_id"], "cell-1");

    assert_eq!(desk.ok(Tool::NotebookEdit, edit("c1", "replace")).await["old_source"], "1");
    notebook["cells"][0] = json!({
        "cell_type": "code", "id": "c1", "execution_count": null, "outputs": [], "source": "2",
    });
    assert_eq!(desk.get("n.ipynb"), saved(&notebook));
}

#[tokio::test]
async fn cells_are_inserted_and_deleted() {
    let desk = Desk::new();
    desk.put("n.ipynb", notebook().to_string());
    desk.read("n.ipynb").await;
    assert_has(&desk.refusal(Tool::NotebookEdit, edit("zz", "delete")).await, "no cell");
    let inserted = desk.ok(Tool::NotebookEdit, edit("cell-1", "insert")).await;
    desk.ok(Tool::NotebookEdit, edit("c1", "delete")).await;
    let file = &desk.ok(Tool::Read, json!({ "file_path": "n.ipynb", "offset": 2 })).await["file"];
    assert_eq!(file["cells"][0]["cell_id"], inserted["cell_id"]);
    assert_eq!(file["part"], json!({ "firstCell": 2, "totalCells": 2 }));
}

#[tokio::test]
async fn blank_lines_say_nothing_of_the_layout() {
    let windows = |text: String| text.replace('\n', "\r\n");
    let mut edited = notebook();
    edited["cells"].as_array_mut().unwrap().remove(0);
    for (before, after) in [
        (format!("{}\n\n", notebook()), format!("{edited}\n\n")),
        (format!("{:#}", notebook()).replacen('\n', "\n\n", 1), format!("{edited:#}")),
        (format!("\n{:#}", notebook()), format!("{edited:#}")),
    ] {
        let desk = Desk::new();
        desk.put("n.ipynb", windows(before));
        desk.read("n.ipynb").await;
        desk.ok(Tool::NotebookEdit, edit("c1", "delete")).await;
        assert_eq!(desk.get("n.ipynb"), windows(after));
    }
}
