//! The list in which the model keeps track of its work.

mod tools;

use std::collections::{BTreeMap, HashMap};

use longrein_api::env::{is_on, switch};
use longrein_protocol::tool::{Todo, TodoStatus};
use longrein_protocol::{JsonObject, Selection, SessionConfig, TaskId};
use serde::{Deserialize, Serialize};

pub(crate) use self::tools::tools;
use crate::transcript::Transcript;

const TOOLS: [&str; 5] = ["TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"];

/// The models that get a list without being asked for one, by the start of their names.
const LIST_KEEPERS: [&str; 9] = [
    "claude-3",
    "claude-haiku-4",
    "claude-sonnet-4",
    "claude-opus-4-0",
    "claude-opus-4-1",
    "claude-opus-4-2025",
    "claude-opus-4-5",
    "claude-opus-4-6",
    "claude-opus-4-7",
];

/// Which tools a session keeps its list with.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Tasks,
    Todos,
}

pub(crate) struct Checklist {
    style: Option<Style>,
    /// All agents share these. Deleted ones stay, so that no id is used twice.
    items: BTreeMap<u64, Item>,
    /// Each agent has its own.
    todos: HashMap<Option<TaskId>, Vec<Todo>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    id: u64,
    subject: String,
    description: String,
    status: TodoStatus,
    active_form: Option<String>,
    owner: Option<String>,
    blocked_by: Vec<u64>,
    metadata: JsonObject,
}

/// A transcript's entry for one change. Claude Code skips it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Change {
    items: Vec<Item>,
    /// The main agent's.
    todos: Option<Vec<Todo>>,
}

impl Change {
    pub(crate) const KIND: &str = "longrein-checklist";
}

impl Checklist {
    /// The list of a session that starts on `model`, after the changes of its earlier runs.
    pub(crate) fn new(config: &SessionConfig, model: &str, past: Vec<Change>) -> Self {
        let selected = match &config.tools {
            Some(Selection::Only(names)) => &names[..],
            _ => &[],
        };
        let is_wanted = is_on(&config.env, "CLAUDE_CODE_ENABLE_TODO_TOOLS")
            || LIST_KEEPERS.iter().any(|start| model.starts_with(start))
            || selected.iter().chain(&config.allowed_tools).any(|name| TOOLS.contains(&&**name));
        let style = match switch(&config.env, "CLAUDE_CODE_ENABLE_TASKS") {
            Some(false) => Style::Todos,
            _ => Style::Tasks,
        };
        let (items, todos) = Default::default();
        let mut list = Self { style: is_wanted.then_some(style), items, todos };
        past.into_iter().for_each(|change| list.apply(change));
        list
    }

    pub(crate) fn clear(&mut self) {
        (self.items, self.todos) = Default::default();
    }

    fn commit(&mut self, transcript: &Transcript, change: Change) {
        transcript.label(Change::KIND, &change);
        self.apply(change);
    }

    fn apply(&mut self, Change { items, todos }: Change) {
        self.items.extend(items.into_iter().map(|item| (item.id, item)));
        self.todos.extend(todos.map(|todos| (None, todos)));
    }

    fn all(&self) -> impl Iterator<Item = &Item> {
        self.items.values().filter(|item| item.status != TodoStatus::Deleted)
    }

    fn get(&self, id: &str) -> Option<&Item> {
        self.items.get(&id.parse().ok()?).filter(|item| item.status != TodoStatus::Deleted)
    }

    /// The unfinished items that `item` waits for.
    fn blockers(&self, item: &Item) -> Vec<String> {
        let blockers = item.blocked_by.iter().filter_map(|id| self.items.get(id));
        blockers.filter(|other| other.is_open()).map(|other| other.id.to_string()).collect()
    }

    /// The items that wait for `item`.
    fn blocked(&self, item: &Item) -> Vec<String> {
        let waiting = self.all().filter(|other| other.blocked_by.contains(&item.id));
        waiting.map(|other| other.id.to_string()).collect()
    }
}

impl Item {
    fn is_open(&self) -> bool {
        !matches!(self.status, TodoStatus::Completed | TodoStatus::Deleted)
    }

    /// Returns whether it did not wait for `other` already.
    fn wait_for(&mut self, other: u64) -> bool {
        let is_new = other != self.id && !self.blocked_by.contains(&other);
        self.blocked_by.extend(is_new.then_some(other));
        is_new
    }
}
