//! What a host is asked to do, and what it reports. The drivers read and write the same JSON.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The engine's executable. Without one, the engine is embedded.
    pub(crate) cli: Option<PathBuf>,
    /// How many queries to run, each in a new session.
    pub(crate) sessions: usize,
    pub(crate) at_once: usize,
    pub(crate) partial_messages: bool,
    /// Whether a callback approves tool calls.
    pub(crate) approve: bool,
    /// If not zero, each session is a conversation of this many turns, and is kept open.
    pub(crate) hold_after_turns: usize,
}

impl Job {
    pub(crate) fn queries(sessions: usize) -> Self {
        Self {
            cli: None,
            sessions,
            at_once: 1,
            partial_messages: false,
            approve: false,
            hold_after_turns: 0,
        }
    }
}

/// Loading the SDK is in the memory, but not in the times.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) sessions: Vec<Run>,
    pub(crate) wall_ms: f64,
    /// Of the host alone, and so of the engine only if that is embedded.
    pub(crate) cpu_ms: f64,
    pub(crate) peak_mb: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) wall_ms: f64,
    pub(crate) deltas: usize,
    /// Tool results that are not errors.
    pub(crate) tool_results: usize,
    pub(crate) result_chars: usize,
}
