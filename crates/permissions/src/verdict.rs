//! The answer of a policy.

use std::fmt;
use std::path::PathBuf;

use longrein_protocol::{MatchedRule, PermissionMode, PermissionUpdate};

/// Whether a call may run.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub enum Verdict {
    /// It may.
    Allow(Reason),
    /// The host decides.
    Ask(Ask),
    /// It may not.
    Deny(Reason),
}

impl Verdict {
    /// Why.
    pub fn reason(&self) -> &Reason {
        match self {
            Self::Allow(reason) | Self::Deny(reason) | Self::Ask(Ask { reason, .. }) => reason,
        }
    }

    /// The one that permits less; `self` if they are level.
    pub(crate) fn stricter(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Deny(_), _) | (_, Self::Allow(_)) | (Self::Ask(_), Self::Ask(_)) => self,
            _ => other,
        }
    }
}

/// What the host is told when it is asked.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ask {
    /// Why it is asked.
    pub reason: Reason,
    /// The path that stands in the way, where the call's input does not show it plainly.
    pub blocked_path: Option<PathBuf>,
    /// Changes that would let such calls run without asking.
    pub suggestions: Vec<PermissionUpdate>,
}

impl Ask {
    /// The ask rule that matched.
    pub fn matched_rule(&self) -> Option<&MatchedRule> {
        match &self.reason {
            Reason::Rule(rule) => Some(rule),
            _ => None,
        }
    }
}

impl From<Reason> for Ask {
    fn from(reason: Reason) -> Self {
        Self { reason, blocked_path: None, suggestions: Vec::new() }
    }
}

/// The ground for a [`Verdict`]. It displays as a sentence for the model or the user.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// A rule matched.
    Rule(Box<MatchedRule>),
    /// The permission mode decided.
    Mode(PermissionMode),
    /// A `PreToolUse` hook decided, perhaps saying why.
    Hook(Option<String>),
    /// The call changes nothing, and reads only what it may.
    Harmless,
    /// The command runs in the sandbox.
    Sandboxed,
    /// The path is outside the working directories.
    Outside(PathBuf),
    /// The call would change a protected path.
    Protected(PathBuf),
    /// The command cannot be checked against the rules, for this cause.
    Unchecked(&'static str),
    /// The subagent was not given this tool.
    NotGiven,
    /// The call is a question for the host.
    Interactive,
    /// No rule or mode allows the call.
    NoRule,
}

impl Reason {
    /// The wire's `decision_reason_type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Rule(_) => "rule",
            Self::Mode(_) => "mode",
            Self::Hook(_) => "hook",
            Self::Outside(_) => "workingDir",
            Self::Protected(_) => "safetyCheck",
            _ => "other",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(rule) => {
                let MatchedRule { source, tool_name, rule_content, .. } = &**rule;
                let content = rule_content.as_ref().map(|content| format!("({content})"));
                let content = content.unwrap_or_default();
                write!(f, "The permission rule {tool_name}{content}, from {source}, applies.")
            }
            Self::Mode(mode) => write!(f, "The permission mode is {mode}."),
            Self::Hook(reason) => f.write_str(reason.as_deref().unwrap_or("A hook decided so.")),
            Self::Harmless => f.write_str("The call needs no permission."),
            Self::Sandboxed => f.write_str("The command runs in the sandbox."),
            Self::Outside(path) => {
                write!(f, "{} is outside the working directories.", path.display())
            }
            Self::Protected(path) => write!(f, "{} is a protected path.", path.display()),
            Self::Unchecked(cause) => write!(f, "The command cannot be checked: {cause}."),
            Self::NotGiven => f.write_str("This agent was not given the tool."),
            Self::Interactive => f.write_str("The call needs the user's answer."),
            Self::NoRule => f.write_str("No permission rule allows the call."),
        }
    }
}
