//! The Markdown files of agents, skills, commands and styles, and typed access to their keys.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::disk::{self, Walk};
use crate::{Document, Error};

const HEADLINE_CHARS: usize = 100;

pub(super) struct Page {
    pub(super) file: PathBuf,
    /// Its path below the directory that was searched, with colons and no `.md`.
    pub(super) name: String,
    pub(super) document: Document,
}

impl Page {
    pub(super) fn read(file: PathBuf, name: String) -> Result<Option<Self>, Error> {
        // A project's link to a key or to credentials would send their first line to the model.
        if file.canonicalize().is_ok_and(|real| !disk::is_markdown(&real)) {
            return Err(Error::refused(&file, "it links to a file that is not Markdown"));
        }
        Ok(Document::read(&file)?.map(|document| Self { file, name, document }))
    }

    /// Every page below a directory, or the one that `path` is.
    pub(super) fn all(path: &Path) -> Result<Vec<Self>, Error> {
        let (files, base) = match disk::metadata(path)? {
            None => return Ok(Vec::new()),
            Some(found) if found.is_dir() => (Walk::default().markdown_below(path)?, path),
            Some(_) => (vec![path.to_owned()], path.parent().unwrap_or(path)),
        };
        let read = |file: PathBuf| {
            let below = file.strip_prefix(base).unwrap_or(&file).with_extension("");
            let name = Vec::from_iter(below.iter().map(|part| part.to_string_lossy())).join(":");
            Self::read(file, name).transpose()
        };
        files.into_iter().filter_map(read).collect()
    }

    pub(super) fn invalid(&self, key: &str) -> Error {
        Error::invalid(&self.file, key)
    }

    pub(super) fn value(&self, key: &str) -> Option<Value> {
        self.document.get(key).filter(|value| !value.is_null() && value != "")
    }

    /// People write hints such as `[file]`, which YAML reads as a list.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.value(key).map(|value| match value {
            Value::Array(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(word)).join(", "))
            }
            value => word(&value).trim().to_owned(),
        })
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        let parse = |text: String| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(self.invalid(key)),
        };
        self.text(key).map(parse).transpose()
    }

    /// A YAML list, or a text whose items are divided by `separators` outside any brackets.
    pub(super) fn list(&self, key: &str, separators: &[char]) -> Option<Vec<String>> {
        let text = match self.value(key)? {
            Value::Array(items) => return Some(items.iter().map(word).collect()),
            value => word(&value),
        };
        let mut depth = 0_usize;
        let items = text.split(|character| {
            match character {
                '(' | '{' => depth += 1,
                ')' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && separators.contains(&character)
        });
        Some(items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    /// A list of names or permission rules.
    pub(super) fn names(&self, key: &str) -> Option<Vec<String>> {
        self.list(key, &[',', ' '])
    }

    pub(super) fn body(&self) -> String {
        self.document.body().replace("\r\n", "\n").trim().to_owned()
    }

    /// The description, or else the start of the body.
    pub(super) fn description(&self) -> String {
        self.text("description").unwrap_or_else(|| {
            let first = self.document.body().trim_start().lines().next().unwrap_or_default();
            first.trim_start_matches('#').trim().chars().take(HEADLINE_CHARS).collect()
        })
    }
}

fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
