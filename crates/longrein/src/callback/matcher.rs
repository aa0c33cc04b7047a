//! Which occurrences of an event a hook is for.

use std::time::Duration;

use longrein_settings::HookPattern;

/// Which occurrences of an event a hook is for, and how long it may take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[doc(alias("HookMatcher", "HookCallbackMatcher"))]
pub struct Matcher {
    pub(super) pattern: Option<String>,
    pub(super) timeout: Duration,
    pub(super) is_detached: bool,
}

impl Matcher {
    /// Every occurrence.
    pub fn any() -> Self {
        Self { pattern: None, timeout: Duration::from_secs(600), is_detached: false }
    }

    /// Those whose subject fits `pattern`: the tool for tool events, the trigger for compaction, the
    /// kind of agent for subagents, and so on.
    ///
    /// A pattern is an exact name, names joined by `|`, or a JavaScript regular expression. An
    /// invalid one fails the session's start.
    pub fn new(pattern: impl Into<String>) -> Self {
        let pattern = Some(pattern.into()).filter(|pattern| !matches!(&**pattern, "" | "*"));
        Self { pattern, ..Self::any() }
    }

    /// Calls of the tools that fit `pattern`, such as `Edit|Write` or `mcp__docs__.*`.
    pub fn tool(pattern: impl Into<String>) -> Self {
        Self::new(pattern)
    }

    /// Gives up on the hook after this long, instead of ten minutes.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets the engine go on at once, while the hook runs until it ends or times out. Its answer and
    /// its failure then have no effect on the session.
    #[must_use]
    #[doc(alias("async", "AsyncHookJSONOutput"))]
    pub fn detached(self) -> Self {
        Self { is_detached: true, ..self }
    }

    pub(super) fn matches(&self, subject: &str) -> bool {
        HookPattern::new(self.pattern.as_deref()).is_ok_and(|pattern| pattern.matches(subject))
    }

    /// Why it would never match, which the engine does not report.
    pub(super) fn fault(&self, is_for_tools: bool) -> Option<String> {
        let text = self.pattern.as_deref()?;
        let pattern = HookPattern::new(Some(text));
        if let Some(names) = pattern.as_ref().ok().and_then(HookPattern::names) {
            let is_server = |name: &&String| {
                name.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__"))
            };
            let server = names.iter().find(is_server).filter(|_| is_for_tools)?;
            return Some(format!("names no tool; all of a server's are `{server}__.*`"));
        }
        if is_for_tools && [" ", "/", ":*"].iter().any(|sign| text.contains(sign)) {
            return Some(
                "must fit a tool's name alone; check its arguments in the hook".to_owned(),
            );
        }
        pattern.err().map(|error| format!("is invalid: {error}"))
    }
}
