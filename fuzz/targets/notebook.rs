//! The input is a notebook.

#![no_main]
#![allow(dead_code, reason = "only a part of each file is used")]

#[path = "../../crates/tools/src/limits.rs"]
mod limits;
#[path = "../../crates/tools/src/files/notebook.rs"]
mod notebook;
#[path = "../../crates/tools/src/files/notebook_edit.rs"]
mod notebook_edit;
#[path = "../../crates/tools/src/outcome.rs"]
mod outcome;
#[path = "../../crates/tools/src/files/text.rs"]
mod text;

use longrein_protocol::parse_json;
use longrein_protocol::tool::{CellEdit, CellType, NotebookEditInput};
use outcome::{Outcome, record};
use serde_json::Value;
use text::{as_shown, split_bom};

libfuzzer_sys::fuzz_target!(|file: &str| {
    let (before, inserted) =
        (cells(file.as_bytes()), edit(file.as_bytes(), CellEdit::Insert, None));
    assert_eq!(before.is_some(), inserted.is_some(), "what can be read can be edited");
    let (Some(before), Some((inserted, id))) = (before, inserted) else { return };
    let after = cells(&inserted).unwrap();
    assert_eq!((after.len(), &after[0]["cell_id"]), (before.len() + 1, &id.as_str().into()));

    let (replaced, _) = edit(&inserted, CellEdit::Replace, Some(&id)).unwrap();
    assert_eq!(cells(&replaced).unwrap(), after, "the same text changes nothing");
    let (restored, _) = edit(&replaced, CellEdit::Delete, Some(&id)).unwrap();
    let json = |bytes| parse_json::<Value>(&as_shown(bytes)).unwrap();
    assert_eq!(json(&restored), json(file.as_bytes()), "the rest of the notebook stays");

    if !file.contains(['\r', '\u{feff}']) {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
        let deleted =
            |file: &[u8]| edit(file, CellEdit::Delete, Some("cell-0")).map(|(bytes, _)| bytes);
        let clean = deleted(file.as_bytes()).map(|bytes| windows(&as_shown(&bytes)));
        assert_eq!(deleted(&windows(file)), clean, "how a file is saved is kept");
    }
});

/// What Read reports.
fn cells(file: &[u8]) -> Option<Vec<Value>> {
    let window = read::Window { first: 1, count: u64::MAX, budget: limits::READ_LARGE_TEXT };
    let outcome = notebook::read("n.ipynb".as_ref(), file, window).ok()?;
    assert!(!outcome.content.text().is_empty(), "the model is shown something");
    outcome.output["file"]["cells"].as_array().cloned()
}

/// The new file, and the cell's id.
fn edit(file: &[u8], mode: CellEdit, id: Option<&str>) -> Option<(Vec<u8>, String)> {
    let input = record!(NotebookEditInput {
        cell_id: id.map(str::to_owned),
        new_source: "é\r\n\"",
        cell_type: CellType::Code,
        edit_mode: mode,
    });
    let (bytes, output) = notebook_edit::apply(&input, file).ok()?;
    Some((bytes, output.cell_id?))
}

#[derive(Debug)]
pub struct BackgroundCommand;

mod read {
    pub(crate) struct Window {
        pub(crate) first: u64,
        pub(crate) count: u64,
        pub(crate) budget: usize,
    }
}

/// Decoding pictures is a library's job, so here none decodes.
mod media {
    pub(crate) enum Picture {}

    impl Picture {
        pub(crate) fn fit(_: &[u8]) -> Result<Self, ()> {
            Err(())
        }

        pub(crate) fn block(&self) -> longrein_protocol::ContentBlock {
            match *self {}
        }
    }
}
