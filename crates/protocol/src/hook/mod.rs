//! Hook events, and what a hook can answer.
//!
//! Each event is a type. Its methods make the answers that are valid for it, so a hook cannot give
//! one that the engine would ignore.

mod answers;
mod events;
mod output;

use std::path::PathBuf;

pub use events::*;
pub use output::HookOutput;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{PermissionMode, SessionId, TaskId};

mod sealed {
    pub trait Sealed {}
}

/// An event that a hook can handle. Only the types of this module implement it.
pub trait HookEvent: sealed::Sealed + DeserializeOwned + Send + 'static {
    /// The event's name on the wire.
    const NAME: &'static str;
    /// Whether it guards an action, which a hook that fails must then block.
    const IS_GATE: bool;
}

/// What every hook event says about its session.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "BaseHookInput")]
pub struct HookContext {
    /// The event's name.
    pub hook_event_name: String,
    /// The session.
    pub session_id: SessionId,
    /// Its transcript, on the engine's machine.
    pub transcript_path: PathBuf,
    /// Its working directory.
    pub cwd: PathBuf,
    /// The prompt being worked on.
    pub prompt_id: Option<String>,
    /// The permission mode.
    pub permission_mode: Option<PermissionMode>,
    /// The subagent that the event is in, or about.
    pub agent_id: Option<TaskId>,
    /// The kind of that agent, or of the main one.
    pub agent_type: Option<String>,
    /// The model.
    pub model: Option<String>,
    /// The effort in force.
    pub effort: Option<EffortInForce>,
    /// The model's context window.
    pub context_window: Option<ContextWindow>,
}
