//! Agents that other agents start.

mod built_in;
mod kind;
mod roster;
mod run;
mod tool;

use std::time::Instant;

use longrein_protocol::{
    ApiMessage, ContentBlock, SystemMessage, TaskId, TaskProgress, TaskUsage, ToolUseId,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) use self::kind::Kind;
pub(crate) use self::roster::Roster;
pub(crate) use self::tool::{AGENT, AGENT_ALIAS, agent_tool};
use crate::context::total_tokens;
use crate::session::Session;
use crate::wire::{message, millis, record};

/// How many levels of subagents there may be below the main agent.
const MAX_DEPTH: u32 = 3;
/// How many subagents a session may have running.
const MAX_RUNNING: usize = 256;

/// What marks the messages, hook events and approvals of a subagent.
pub(crate) struct Subagent {
    pub(crate) id: TaskId,
    pub(crate) kind: String,
    pub(crate) description: String,
    /// The call that started it.
    pub(crate) call: ToolUseId,
    /// Ends it, and the tasks that it started.
    pub(crate) stop: CancellationToken,
    /// 1 if the main agent started it.
    depth: u32,
    detach: CancellationToken,
    began: Instant,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The size of the latest request and its reply.
    tokens: u64,
    calls: u64,
    tools: Vec<String>,
}

impl Subagent {
    pub(crate) fn is_in_background(&self) -> bool {
        self.detach.is_cancelled()
    }

    /// Counts a reply, and tells the host of each call in it.
    pub(crate) fn report_progress(&self, session: &Session, reply: &ApiMessage) {
        self.progress.lock().tokens = total_tokens(&reply.usage);
        for block in &reply.content {
            let ContentBlock::ToolUse(call) = block else { continue };
            self.progress.lock().add_call(&call.name);
            let purpose = call.input.get("description").and_then(|text| text.as_str());
            session.host.system(SystemMessage::TaskProgress(Box::new(message!(
                session,
                TaskProgress {
                    task_id: self.id.clone(),
                    tool_use_id: Some(self.call.clone()),
                    description: purpose.map_or_else(|| format!("Using {}", call.name), Into::into),
                    subagent_type: Some(self.kind.clone()),
                    usage: self.usage(),
                    last_tool_name: Some(call.name.clone()),
                }
            ))));
        }
    }

    fn usage(&self) -> TaskUsage {
        let progress = self.progress.lock();
        record!(TaskUsage {
            total_tokens: progress.tokens,
            tool_uses: progress.calls,
            duration_ms: millis(self.began.elapsed()),
        })
    }
}

impl Progress {
    fn add_call(&mut self, tool: &str) {
        self.calls += 1;
        if !self.tools.iter().any(|used| used == tool) {
            self.tools.push(tool.to_owned());
        }
    }
}
