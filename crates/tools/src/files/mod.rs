//! Read, Write, Edit and NotebookEdit.

mod change;
mod diff;
mod media;
mod notebook;
mod notebook_edit;
mod read;
mod replace;
mod text;

pub(crate) use change::{Change, FileChange};
pub(crate) use diff::changed_lines;
pub(crate) use read::Read;

use std::path::Path;

use text::{as_shown, is_binary, lines, split_bom};

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

fn is_notebook(path: &Path) -> bool {
    has_extension(path, &["ipynb"])
}
