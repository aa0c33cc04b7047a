//! The kinds of subagent that every session has.

use std::sync::{Arc, LazyLock};

use longrein_protocol::AgentDefinition;

use super::{AGENT, Kind};

pub(super) const GENERAL_PURPOSE: &str = "general-purpose";

/// Follows every subagent's own prompt.
pub(super) const ROLE: &str = "Another agent gave you this task, and sees only your last message. \
    You cannot ask it or the user anything. End with a report that stands alone: what you found or \
    did, with absolute paths, and whatever is unfinished or uncertain.";

const GENERAL: &str = "You carry out one task with the tools that you have. Do all of it and \
    nothing beyond it. Look before you change anything, follow the conventions around you, and \
    check your work where you can.";

const EXPLORE: &str = "You find things in a codebase, and change nothing: use the shell only for \
    commands that read. Search broadly first, with several searches at once and under other likely \
    names, then read just the parts that matter. Stop as soon as you can answer, and give the \
    files and lines that support your answer.";

const PLAN: &str = "You design a change to a codebase, and do not make it: use the shell only for \
    commands that read. Study the code involved and how similar things are done there. Then give \
    one recommended plan: the steps in order, the files that each touches, what can be reused, the \
    risks, and how to check the result.";

pub(super) fn kinds() -> &'static [Arc<Kind>] {
    static KINDS: LazyLock<[Arc<Kind>; 3]> = LazyLock::new(|| {
        let reader = |purpose, prompt| {
            AgentDefinition::new(purpose, prompt).disallowed_tools([
                AGENT,
                "Edit",
                "NotebookEdit",
                "Write",
            ])
        };
        let general = AgentDefinition::new("Any task of several steps, with your tools.", GENERAL);
        let explore = reader("Searches the code to answer a question. Changes nothing.", EXPLORE);
        let plan = reader("Designs how to make a change. Changes nothing.", PLAN);
        [(GENERAL_PURPOSE, general), ("Explore", explore.omit_claude_md(true)), ("Plan", plan)]
            .map(|(name, definition)| Arc::new(Kind::new(name, definition)))
    });
    &*KINDS
}
