//! An agent: a conversation, and the loop that extends it. The main agent and subagents are alike.

mod briefing;
mod calls;
mod compact;
mod history;
mod reply;
mod run;
mod scope;
mod summary;
mod turn;

use std::collections::HashMap;
use std::sync::Arc;

use longrein_api::{Conversation, SystemText};
use longrein_protocol::{MessageId, ToolUseBlock, ToolUseId};

use self::compact::Unanswered;
pub(crate) use self::reply::synthetic;
pub(crate) use self::run::INTERRUPTED;
pub(crate) use self::scope::Scope;
pub(crate) use self::turn::{Ending, Failure, Turn};
use crate::transcript::Log;

pub(crate) struct Agent {
    pub(crate) scope: Arc<Scope>,
    pub(crate) log: Log,
    /// The most requests in one turn.
    pub(crate) max_turns: Option<u32>,
    /// Calls of the last reply that wait for a decision.
    pub(crate) deferred: Vec<ToolUseBlock>,
    /// The system prompt, if a resume is to keep it.
    pub(crate) snapshot: Option<Vec<String>>,
    system: Vec<SystemText>,
    /// It changes only together with the log, in [`history`], so a resume rebuilds it exactly.
    conversation: Conversation,
    /// The row of each call that has no result yet.
    call_rows: HashMap<ToolUseId, MessageId>,
    /// A hash of what the model was last told on each topic.
    topics: HashMap<String, u64>,
    unanswered: Unanswered,
}

impl Agent {
    /// An agent with an empty conversation.
    pub(crate) fn new(scope: Scope, log: Log, system: &[String]) -> Self {
        let system: Vec<_> = system.iter().map(|text| SystemText::new(text)).collect();
        scope.meter.lock().system.clone_from(&system);
        Self {
            scope: Arc::new(scope),
            log,
            max_turns: None,
            deferred: Vec::new(),
            snapshot: None,
            system,
            conversation: Conversation::default(),
            call_rows: HashMap::new(),
            topics: HashMap::new(),
            unanswered: Unanswered::default(),
        }
    }
}
