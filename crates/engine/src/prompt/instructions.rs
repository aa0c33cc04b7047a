//! CLAUDE.md files and rules: those that a session starts with, and those met on the way.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::hook::InstructionsLoaded;
use longrein_settings::load::{Instruction, Tier};
use serde_json::json;

use crate::agent::{Agent, Scope};
use crate::blocking::unblock;
use crate::session::Level;

const LEAD: &str = "The user's and the project's standing instructions follow. Keep to them. Where \
    they differ, the later and more specific one holds.";

/// The instruction files that an agent has been given since its start.
pub(crate) type Seen = HashSet<PathBuf>;

impl Agent {
    /// Gives the model the instructions of the session's start, unless it has them.
    pub(crate) async fn give_instructions(&mut self) {
        let scope = Arc::clone(&self.scope);
        let project = scope.session.project.current();
        let files = scope.readable(&project.instructions.always);
        if !files.is_empty() && self.keep_informed("instructions", &render(&files)) {
            scope.report_loaded(&files, None).await;
        }
    }
}

impl Scope {
    /// The instructions that are new for a file that was read.
    pub(crate) async fn instructions_for(&self, file: &Path) -> Vec<String> {
        let (project, read) = (self.session.project.current(), file.to_owned());
        let found = unblock(move || project.loader.instructions_for(&project.instructions, &read));
        let mut found = found.await.unwrap_or_else(|error| {
            self.session.inform(Level::Warning, error.to_string());
            Vec::new()
        });
        found.retain(|new| self.instructions_seen.lock().insert(new.file.clone()));
        let files = self.readable(&found);
        self.report_loaded(&files, Some(file)).await;
        Vec::from_iter((!files.is_empty()).then(|| render(&files)))
    }

    /// The path, owner and text of each file that an agent starts with.
    pub(crate) fn standing_instructions(&self) -> Vec<(PathBuf, String, String)> {
        let project = self.session.project.current();
        let files = self.readable(&project.instructions.always).into_iter();
        files.map(|file| (file.file.clone(), owner(file).to_owned(), file.text.clone())).collect()
    }

    /// A project cannot import its way round a rule that denies reading a file.
    fn readable<'a>(&self, files: &'a [Instruction]) -> Vec<&'a Instruction> {
        let hides = self.policy.hidden();
        let is_barred = |found: &Instruction| {
            let is_projects = matches!(found.tier, Tier::Project | Tier::Local);
            is_projects && (hides(&found.file) || hides(&found.real_file))
        };
        files.iter().filter(|found| !found.text.is_empty() && !is_barred(found)).collect()
    }

    async fn report_loaded(&self, files: &[&Instruction], trigger: Option<&Path>) {
        for file in files {
            let reason = match trigger {
                _ if file.parent.is_some() => "include",
                None => "session_start",
                Some(_) if file.globs.is_empty() => "nested_traversal",
                Some(_) => "path_glob_match",
            };
            let fields = || {
                json!({
                    "file_path": file.file,
                    "memory_type": owner(file),
                    "load_reason": reason,
                    "globs": Some(&file.globs).filter(|globs| !globs.is_empty()),
                    "trigger_file_path": trigger,
                    "parent_file_path": file.parent,
                })
            };
            self.raise::<InstructionsLoaded>(Some(reason), fields).await;
        }
    }
}

fn owner(file: &Instruction) -> &'static str {
    match file.tier {
        Tier::Managed => "Managed",
        Tier::User => "User",
        Tier::Local => "Local",
        _ => "Project",
    }
}

fn render(files: &[&Instruction]) -> String {
    let sections =
        files.iter().map(|file| format!("\n\nFrom {}:\n\n{}", file.file.display(), file.text));
    format!("{LEAD}{}", sections.collect::<String>())
}
