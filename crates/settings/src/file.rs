//! Where each layer's settings are kept.

/// The user's, under the configuration directory.
pub const USER: &str = "settings.json";
/// The project's, under its directory.
pub const PROJECT: &str = ".claude/settings.json";
/// The user's own for one project, under its directory.
pub const LOCAL: &str = ".claude/settings.local.json";
