//! The context window: how full it is, and when it is compacted.

mod commands;
mod meter;
mod usage;

use longrein_api::env::is_on;
use serde_json::Value;

pub(crate) use self::commands::{compact, show_usage};
pub(crate) use self::meter::{Meter, Side, estimate, total_tokens};
use crate::agent::Scope;

/// The most tokens that the model may spend on a summary.
pub(crate) const SUMMARY_TOKENS: u32 = 32_000;

/// What is kept free, so that a summary can still be asked for and written.
const RESERVE: u64 = SUMMARY_TOKENS as u64 + 1_000;

/// A smaller window would be compacted at almost every step.
const MIN_WINDOW: u64 = 100_000;

impl Scope {
    /// The tokens that this agent's next request would take.
    pub(crate) fn context_tokens(&self) -> u64 {
        let tools = self.tools().iter().map(|tool| tool.definition().byte_len()).sum();
        self.meter.lock().tokens(meter::tokens_in(tools))
    }

    /// How much of the model's window this agent uses.
    pub(crate) fn window(&self) -> u64 {
        let project = self.session.project.current();
        let setting = project.settings.get("autoCompactWindow").and_then(Value::as_u64);
        let own = self.kind.as_ref().and_then(|kind| kind.definition.auto_compact_window);
        let limits = [self.session.limits.window.or(setting), own];
        let limits = limits.into_iter().flatten().map(|tokens| tokens.max(MIN_WINDOW));
        limits.fold(self.model().context_window, u64::min)
    }

    /// The tokens at which it compacts, if it does so by itself.
    pub(crate) fn compact_threshold(&self) -> Option<u64> {
        let window = self.window();
        let project = self.session.project.current();
        let is_set = |name| is_on(&self.session.config.env, name);
        let compacts = project.settings.get("autoCompactEnabled").is_none_or(|on| on != false)
            && !["DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"].into_iter().any(is_set);
        compacts.then(|| window - RESERVE.min(window / 2))
    }
}
