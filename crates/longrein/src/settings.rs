//! What is configured on disk for Claude Code.
//!
//! [`resolve_settings`] merges the layers of settings, and [`check_project`] says whether a project
//! can be loaded without trusting it. Both block on the file system, and neither starts a process.

#[doc(inline)]
pub use longrein_settings::{
    Error, Layer, Origin, PolicyOrigin, ResolveOptions, ResolvedSettings, Settings, Warning,
    WarningKind, check_project, config_dir, resolve_settings,
};
