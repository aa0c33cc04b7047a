//! The limits that variables set. They are read at the start, so that a bad one is refused.

use std::time::Duration;

use longrein_api::env::{millis, number};
use longrein_protocol::Environment;
use longrein_tools::limits::{COMMAND_DEFAULT_TIME, COMMAND_TIME};

use crate::error::Result;

pub(crate) struct Limits {
    /// How many structured answers may fail in one turn.
    pub(crate) answer_attempts: u32,
    /// How often hooks may keep an agent working that calls no tool. Zero is no limit.
    pub(crate) stop_blocks: u32,
    /// The most tokens of a model's window to use.
    pub(crate) window: Option<u64>,
    /// How long a command is waited for, unless its call says.
    pub(super) command: Duration,
    pub(super) longest_command: Duration,
}

impl Limits {
    pub(super) fn new(env: &Environment) -> Result<Self> {
        let time = |name| millis(env, name).map(|time| time.filter(|time| !time.is_zero()));
        let command = time("BASH_DEFAULT_TIMEOUT_MS")?.unwrap_or(COMMAND_DEFAULT_TIME);
        Ok(Self {
            answer_attempts: number(env, "MAX_STRUCTURED_OUTPUT_RETRIES")?.unwrap_or(5),
            stop_blocks: number(env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")?.unwrap_or(8),
            window: number(env, "CLAUDE_CODE_AUTO_COMPACT_WINDOW")?,
            longest_command: time("BASH_MAX_TIMEOUT_MS")?.unwrap_or(COMMAND_TIME).max(command),
            command,
        })
    }
}
