//! How the model thinks.

use serde::{Deserialize, Serialize};

use crate::macros::{apply, keyword};

/// How much the model thinks before it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "ThinkingConfig")]
pub enum Thinking {
    /// The model decides.
    Adaptive,
    /// Up to this many tokens. Models that only think adaptively take it as "on".
    #[doc(alias = "max_thinking_tokens")]
    Budget(u32),
    /// Not at all.
    Disabled,
}

/// How much of the model's thinking is returned.
#[apply(keyword)]
pub enum ThinkingDisplay {
    /// None of it.
    Omitted = "omitted",
    /// A summary.
    Summarized = "summarized",
    /// Short notes on its progress.
    Updates = "updates",
    /// A title for each stretch. Only hosted sessions have this.
    Highlights = "highlights",
}

/// How hard the model works.
#[apply(keyword)]
#[doc(alias = "EffortLevel")]
pub enum Effort {
    /// The fastest.
    Low = "low",
    /// Moderate.
    Medium = "medium",
    /// Thorough.
    High = "high",
    /// More thorough.
    XHigh = "xhigh",
    /// The most that the model can do.
    Max = "max",
}

/// How hard a subagent works.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum AgentEffort {
    /// A named level.
    Level(Effort),
    /// A level as a number.
    Number(u32),
}

impl From<Effort> for AgentEffort {
    fn from(level: Effort) -> Self {
        Self::Level(level)
    }
}
