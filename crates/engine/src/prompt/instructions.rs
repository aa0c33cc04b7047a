//! CLAUDE.md files: those that a session starts with, and those met on the way.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use longrein_protocol::SettingSource;
use longrein_protocol::hook::InstructionsLoaded;
use serde_json::json;

use crate::agent::{Agent, Scope};
use crate::error::Result;
use crate::setup::{Places, read_text};
use crate::sync::unblock;

const LEAD: &str = "The user's and the project's standing instructions follow. Keep to them. Where \
    they differ, the later and more specific one holds.";

/// The directories whose instructions an agent has looked for since its start.
pub(crate) type Seen = HashSet<PathBuf>;

pub(crate) struct Instructions {
    at_start: Vec<File>,
    sources: Vec<SettingSource>,
}

struct File {
    path: PathBuf,
    /// Whose it is, as hooks are told.
    owner: &'static str,
    text: String,
}

impl Instructions {
    /// Blocks on the file system.
    pub(crate) fn load(places: &Places, sources: Vec<SettingSource>) -> Result<Self> {
        let user = places.config_dir.iter().filter(|_| sources.contains(&SettingSource::User));
        let mut paths: Vec<_> = user.map(|dir| (dir.join("CLAUDE.md"), "User")).collect();
        let directories: Vec<_> = places.project.ancestors().collect();
        paths.extend(directories.into_iter().rev().flat_map(|dir| candidates(dir, &sources)));
        Ok(Self { at_start: read(paths)?, sources })
    }
}

impl Agent {
    /// Gives the model the instructions of the session's start, unless it has them.
    pub(crate) async fn give_instructions(&mut self) {
        let scope = std::sync::Arc::clone(&self.scope);
        let files = &scope.session.instructions.at_start;
        if !files.is_empty() && self.keep_informed("instructions", &render(files)) {
            scope.report_loaded(files, "session_start", None).await;
        }
    }
}

impl Scope {
    /// The instructions that are new on the way from the working directory to a file that was read.
    pub(crate) async fn instructions_for(&self, file: &Path) -> Vec<String> {
        let (cwd, sources) = (&self.session.places.cwd, &self.session.instructions.sources);
        let below = file.ancestors().skip(1).take_while(|dir| dir.starts_with(cwd) && dir != cwd);
        let new: Vec<_> =
            below.filter(|&dir| self.instructions_seen.lock().insert(dir.into())).collect();
        let paths: Vec<_> =
            new.into_iter().rev().flat_map(|dir| candidates(dir, sources)).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let files = unblock(move || read(paths)).await.unwrap_or_else(|error| {
            self.session.inform("warning", error.to_string(), false);
            Vec::new()
        });
        self.report_loaded(&files, "nested_traversal", Some(file)).await;
        Vec::from_iter((!files.is_empty()).then(|| render(&files)))
    }

    async fn report_loaded(&self, files: &[File], reason: &str, trigger: Option<&Path>) {
        for file in files {
            let fields = || {
                json!({
                    "file_path": file.path,
                    "memory_type": file.owner,
                    "load_reason": reason,
                    "trigger_file_path": trigger,
                })
            };
            self.raise::<InstructionsLoaded>(Some(reason), fields).await;
        }
    }
}

fn candidates(dir: &Path, sources: &[SettingSource]) -> Vec<(PathBuf, &'static str)> {
    let names = [
        (SettingSource::Project, "CLAUDE.md", "Project"),
        (SettingSource::Project, ".claude/CLAUDE.md", "Project"),
        (SettingSource::Local, "CLAUDE.local.md", "Local"),
    ];
    let wanted = names.into_iter().filter(|(source, ..)| sources.contains(source));
    wanted.map(|(_, name, owner)| (dir.join(name), owner)).collect()
}

fn read(paths: Vec<(PathBuf, &'static str)>) -> Result<Vec<File>> {
    // A project's link could lead to any file of the user's.
    let is_usable = |path: &Path, owner| match owner {
        "User" => path.is_file(),
        _ => path.symlink_metadata().is_ok_and(|found| found.is_file()) || stays_beside(path),
    };
    let mut seen = HashSet::new();
    let found = paths
        .into_iter()
        .filter(|(path, owner)| is_usable(path, *owner) && seen.insert(path.clone()));
    found.map(|(path, owner)| Ok(File { text: read_text(&path)?, path, owner })).collect()
}

fn stays_beside(link: &Path) -> bool {
    link.is_file()
        && dunce::canonicalize(link)
            .is_ok_and(|real| link.parent().is_some_and(|dir| real.starts_with(dir)))
}

fn render(files: &[File]) -> String {
    let sections = files
        .iter()
        .map(|file| format!("\n\nFrom {}:\n\n{}", file.path.display(), file.text.trim()));
    format!("{LEAD}{}", sections.collect::<String>())
}
