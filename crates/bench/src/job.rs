//! What a host is asked to do, and what it reports. The drivers read and write the same JSON.

#![allow(missing_docs, reason = "the names are those of the SDKs' options")]

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    /// The engine's executable, unless it is embedded.
    pub cli: Option<PathBuf>,
    /// How often to do the work.
    pub runs: usize,
    pub at_once: usize,
    /// Where sessions are kept, if not in the usual files. Only longrein takes this.
    pub store: Option<Store>,
    pub work: Work,
}

impl Job {
    pub fn new(runs: usize, work: impl Into<Work>) -> Self {
        Self { cli: None, runs, at_once: 1, store: None, work: work.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Store {
    Files {
        dir: PathBuf,
        fsync: bool,
    },
    /// It starts with a copy of the usual files.
    Memory,
    Postgres {
        url: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    Query(Query),
    /// A conversation, which is kept open until the job is done.
    Converse {
        turns: usize,
    },
    List,
    Read {
        session: String,
    },
    /// Like `Read`, a message at a time.
    Stream {
        session: String,
    },
    Fork {
        session: String,
    },
}

/// A query in a session of its own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Query {
    pub partial_messages: bool,
    pub allowed_tools: Vec<String>,
    pub resume: Option<String>,
    /// Whether a callback approves tool calls.
    pub approve: bool,
    /// Whether there is a PreToolUse hook.
    pub hook: bool,
    /// Whether there is the in-process tool `mcp__bench__echo`.
    pub echo: bool,
    /// How many fields the output schema has, if there is one. Only longrein takes this.
    pub schema_fields: usize,
    pub warmth: Warmth,
}

/// What is running before the prompt is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Warmth {
    #[default]
    Cold,
    Session,
    /// An engine that does not know its directory yet. Only longrein takes this.
    Spare,
}

impl From<Query> for Work {
    fn from(query: Query) -> Self {
        Self::Query(query)
    }
}

/// Loading the SDK is in the memory, but not in the times.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sample {
    pub runs: Vec<Run>,
    pub wall_ms: f64,
    /// Of the host alone, and so of the engine only if that is embedded.
    pub cpu_ms: f64,
    pub peak_mb: f64,
    /// At the end, without the pages of the executable and its libraries, which processes share.
    pub private_mb: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub wall_ms: f64,
    /// From the prompt to the result. Python does not report it.
    pub result_ms: f64,
    /// A query's result, a fork's id, or a line for each session or message.
    pub text: String,
    pub deltas: usize,
    /// The text of each tool result that is not an error.
    pub tool_results: Vec<String>,
    /// Calls of the approval callback, the hook and the tool.
    pub callbacks: usize,
}
