//! A task's transcript as the page shows it.

use std::collections::HashMap;
use std::path::Path;

use longrein::ContentBlock;
use longrein::protocol::{ToolUseBlock, ToolUseId};
use longrein::sessions::{Entry, MessageKind, MessageOptions, SessionMessage};
use serde::Serialize;

use crate::call::Call;
use crate::problem::Problem;
use crate::tasks::{Heading, Status, Task, Tasks};
use crate::verdict::{Record, Ruling};

#[derive(Debug, Serialize)]
pub(crate) struct Timeline {
    #[serde(flatten)]
    heading: Heading,
    items: Vec<Item>,
    pending: Option<Pending>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Item {
    Prompt { text: String },
    Reply { text: String },
    Call { call: Box<Call>, ruling: Option<Ruling>, output: Option<Output> },
}

#[derive(Debug, Serialize)]
struct Output {
    text: String,
    is_error: bool,
}

/// The call to decide now.
#[derive(Debug, Serialize)]
struct Pending {
    call: Call,
    may_have_run: bool,
    /// How many calls of the same reply wait behind it.
    behind: usize,
}

impl Timeline {
    pub(crate) async fn load(tasks: &Tasks, task: Task) -> Result<Self, Problem> {
        let id = &task.info.session_id;
        let history = tasks.sessions.messages(id, MessageOptions::new()).await?;
        let entries = tasks.sessions.entries(id).await?;
        let dir = tasks.dir.clone();
        tokio::task::spawn_blocking(move || Self::new(&task, &history.messages, &entries, &dir))
            .await?
    }

    fn new(
        task: &Task,
        messages: &[SessionMessage],
        entries: &[Entry],
        dir: &Path,
    ) -> Result<Self, Problem> {
        let waiting = if task.status == Status::Waiting { &task.info.deferred[..] } else { &[] };
        let decisions = Decisions::new(entries);
        let mut blocks = Vec::new();
        for message in messages {
            blocks.extend(message.content()?.into_iter().map(|block| (message.kind, block)));
        }
        let mut outputs: HashMap<_, _> = blocks.iter().filter_map(|(_, b)| output(b)).collect();

        let items = blocks.into_iter().filter_map(|block| match block {
            (MessageKind::User, ContentBlock::Text(block)) => {
                Some(Item::Prompt { text: block.text })
            }
            (_, ContentBlock::Text(block)) => Some(Item::Reply { text: block.text }),
            (_, ContentBlock::ToolUse(call)) if waiting.iter().all(|w| w.call.id != call.id) => {
                Some(Item::Call {
                    ruling: decisions.ruling(&call.id),
                    output: outputs.remove(&call.id),
                    call: Box::new(Call::new(&decisions.as_run(&call), dir, false)),
                })
            }
            _ => None,
        });
        let items = items.collect();
        let pending = waiting.split_first().map(|(first, rest)| {
            let call = if first.released { &decisions.as_run(&first.call) } else { &first.call };
            Pending {
                call: Call::new(call, dir, true),
                may_have_run: first.released,
                behind: rest.len(),
            }
        });
        Ok(Self { heading: task.heading(), items, pending })
    }
}

fn output(block: &ContentBlock) -> Option<(ToolUseId, Output)> {
    let ContentBlock::ToolResult(result) = block else { return None };
    let output = Output { text: result.text(), is_error: result.is_error == Some(true) };
    Some((result.tool_use_id.clone(), output))
}

/// The records among a transcript's entries, oldest first.
struct Decisions(Vec<Record>);

impl Decisions {
    fn new(entries: &[Entry]) -> Self {
        Self(entries.iter().filter_map(|entry| serde_json::from_str(entry.as_str()).ok()).collect())
    }

    fn ruling(&self, call: &ToolUseId) -> Option<Ruling> {
        self.0.iter().rfind(|record| record.call == *call).map(|record| record.ruling)
    }

    /// `call`, with any edit that it was approved with.
    fn as_run(&self, call: &ToolUseBlock) -> ToolUseBlock {
        let decided = |r: &&Record| r.call == call.id && r.ruling != Ruling::MayHaveRun;
        let mut call = call.clone();
        if let Some(input) = self.0.iter().rfind(decided).and_then(|r| r.edited.clone()) {
            call.input = input;
        }
        call
    }
}
