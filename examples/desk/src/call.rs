//! A tool call as the page shows it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use longrein::ToolInput;
use longrein::protocol::tool::Question;
use longrein::protocol::{JsonObject, ToolUseBlock, ToolUseId};
use serde::Serialize;
use similar::TextDiff;

/// A larger file that is about to be overwritten is not compared.
const LARGEST_COMPARED: u64 = 1 << 20;
/// After this long, a diff is finished coarsely.
const DIFF_TIME: Duration = Duration::from_millis(200);
const LINES_OF_CONTEXT: usize = 3;

#[derive(Debug, Serialize)]
pub(crate) struct Call {
    id: ToolUseId,
    tool: String,
    #[serde(flatten)]
    subject: Subject,
    /// Those that `subject` does not show, so that nothing is approved unseen.
    arguments: JsonObject,
    /// The text that a person may change.
    editable: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "subject", rename_all = "snake_case")]
enum Subject {
    Command {
        command: String,
    },
    /// Each line of a hunk starts with `+`, `-` or a space.
    Change {
        path: String,
        hunks: Vec<Vec<String>>,
        overwrites: bool,
    },
    File {
        path: String,
    },
    Questions {
        questions: Vec<Question>,
    },
    Other,
}

impl Call {
    /// A Write that `is_pending` is compared with the file that it would replace. It blocks.
    pub(crate) fn new(call: &ToolUseBlock, dir: &Path, is_pending: bool) -> Self {
        let short = |path: &Path| path.strip_prefix(dir).unwrap_or(path).display().to_string();
        let (subject, shown): (_, &[&str]) = match call.input() {
            ToolInput::Bash(bash) => (Subject::Command { command: bash.command }, &["command"]),
            ToolInput::Edit(edit) => {
                let hunks = hunks(&edit.old_string, &edit.new_string);
                let change =
                    Subject::Change { path: short(&edit.file_path), hunks, overwrites: false };
                (change, &["file_path", "old_string", "new_string"])
            }
            ToolInput::Write(write) => {
                let file = dir.join(&write.file_path);
                let overwrites = is_pending && file.exists();
                let old = overwrites.then(|| small_text_file(&file)).flatten();
                let hunks = hunks(&old.unwrap_or_default(), &write.content);
                let change = Subject::Change { path: short(&write.file_path), hunks, overwrites };
                (change, &["file_path", "content"])
            }
            ToolInput::Read(read) => {
                (Subject::File { path: short(&read.file_path) }, &["file_path"])
            }
            ToolInput::AskUserQuestion(asked) => {
                (Subject::Questions { questions: asked.questions }, &["questions"])
            }
            _ => (Subject::Other, &[]),
        };
        let mut arguments = call.input.clone();
        arguments.retain(|name, _| !shown.contains(&name.as_str()));
        let editable = editable_argument(call).and_then(|name| call.input.get(name)?.as_str());
        let editable = editable.filter(|_| is_pending).map(str::to_owned);
        Self { id: call.id.clone(), tool: call.name.clone(), subject, arguments, editable }
    }
}

pub(crate) fn editable_argument(call: &ToolUseBlock) -> Option<&'static str> {
    match call.name.as_str() {
        "Bash" => Some("command"),
        "Edit" => Some("new_string"),
        "Write" => Some("content"),
        _ => None,
    }
}

fn hunks(old: &str, new: &str) -> Vec<Vec<String>> {
    // `diff_lines` would also break at a lone carriage return, where a shell does not.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
    let groups = diff.grouped_ops(LINES_OF_CONTEXT).into_iter();
    groups
        .map(|group| {
            let lines = group.iter().flat_map(|op| diff.iter_changes(op));
            lines.map(|line| format!("{}{}", line.tag(), line.value())).collect()
        })
        .collect()
}

fn small_text_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_COMPARED)?;
    fs::read_to_string(path).ok()
}
