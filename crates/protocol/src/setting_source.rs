use crate::macros::{apply, keyword};

/// A settings file that a session may load. Later ones take precedence.
#[apply(keyword)]
pub enum SettingSource {
    /// The user's `settings.json`, with their agents, skills and `CLAUDE.md`.
    User = "user",
    /// The project's `.claude/settings.json`, with its agents, skills, `.mcp.json` and `CLAUDE.md`.
    Project = "project",
    /// The project's `.claude/settings.local.json`.
    Local = "local",
}
