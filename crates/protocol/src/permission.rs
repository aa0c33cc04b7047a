//! Permission modes, rules, and changes to them.

use std::fmt;
use std::path::PathBuf;

use crate::macros::{apply, keyword, record, union};

/// What happens to a tool call that no rule decides.
#[apply(keyword)]
pub enum PermissionMode {
    /// Ask the host.
    Default = "default",
    /// Allow file edits inside the working directories, and ask about the rest.
    AcceptEdits = "acceptEdits",
    /// Allow everything that no rule denies.
    BypassPermissions = "bypassPermissions",
    /// Explore and plan; ask before any change.
    Plan = "plan",
    /// Deny instead of asking.
    DontAsk = "dontAsk",
    /// Let a classifier decide, and ask the host only when it cannot.
    Auto = "auto",
}

/// What a rule does to the calls that it matches.
#[apply(keyword)]
pub enum PermissionBehavior {
    /// Refuse them.
    Deny = "deny",
    /// Ask the host.
    Ask = "ask",
    /// Run them.
    Allow = "allow",
}

/// Where a [`PermissionUpdate`] is kept.
#[apply(keyword)]
#[doc(alias = "PermissionUpdateDestination")]
pub enum Destination {
    /// In memory, until the session ends.
    Session = "session",
    /// The project's `.claude/settings.local.json`.
    LocalSettings = "localSettings",
    /// The project's `.claude/settings.json`.
    ProjectSettings = "projectSettings",
    /// The user's `settings.json`.
    UserSettings = "userSettings",
    /// Beside the rules that the session was started with.
    CliArg = "cliArg",
}

/// A tool, or some of its calls. It displays as `Bash(npm test *)`.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "PermissionRuleValue")]
pub struct PermissionRule {
    /// The tool's name.
    pub tool_name: String,
    /// The pattern for its input. Without one, the rule matches every call.
    pub rule_content: Option<String>,
}

impl PermissionRule {
    /// Every call of a tool.
    pub fn tool(name: impl Into<String>) -> Self {
        Self { tool_name: name.into(), ..Self::default() }
    }

    /// Only the calls that match `pattern`.
    #[must_use]
    pub fn matching(self, pattern: impl Into<String>) -> Self {
        Self { rule_content: Some(pattern.into()), ..self }
    }
}

impl fmt::Display for PermissionRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule_content {
            Some(pattern) => write!(f, "{}({pattern})", self.tool_name),
            None => f.write_str(&self.tool_name),
        }
    }
}

/// A change to a session's permissions.
#[apply(union)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum PermissionUpdate {
    /// Adds rules.
    AddRules(RulesUpdate),
    /// Replaces all rules of one behavior at the destination.
    ReplaceRules(RulesUpdate),
    /// Removes rules.
    RemoveRules(RulesUpdate),
    /// Changes the permission mode.
    SetMode(ModeUpdate),
    /// Adds working directories.
    AddDirectories(DirectoriesUpdate),
    /// Removes working directories.
    RemoveDirectories(DirectoriesUpdate),
}

/// The rules that a [`PermissionUpdate`] changes.
#[apply(record)]
pub struct RulesUpdate {
    /// The rules.
    pub rules: Vec<PermissionRule>,
    /// What they do.
    pub behavior: PermissionBehavior,
    /// Where they are kept.
    pub destination: Destination,
}

impl RulesUpdate {
    /// `rules` with one behavior, kept at `destination`.
    pub fn new(
        behavior: PermissionBehavior,
        rules: impl IntoIterator<Item = PermissionRule>,
        destination: Destination,
    ) -> Self {
        Self { rules: rules.into_iter().collect(), behavior, destination, ..Self::default() }
    }
}

/// The mode that a [`PermissionUpdate`] sets.
#[apply(record)]
pub struct ModeUpdate {
    /// The new mode.
    pub mode: PermissionMode,
    /// Where it is kept.
    pub destination: Destination,
}

impl ModeUpdate {
    /// `mode`, kept at `destination`.
    pub fn new(mode: PermissionMode, destination: Destination) -> Self {
        Self { mode, destination, ..Self::default() }
    }
}

/// The directories that a [`PermissionUpdate`] changes.
#[apply(record)]
pub struct DirectoriesUpdate {
    /// The directories.
    pub directories: Vec<PathBuf>,
    /// Where the change is kept.
    pub destination: Destination,
}

impl DirectoriesUpdate {
    /// `directories`, kept at `destination`.
    pub fn new(
        directories: impl IntoIterator<Item: Into<PathBuf>>,
        destination: Destination,
    ) -> Self {
        let directories = directories.into_iter().map(Into::into).collect();
        Self { directories, destination, ..Self::default() }
    }
}
