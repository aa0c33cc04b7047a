//! Where the user's own files are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// The user's Claude directory: `CLAUDE_CONFIG_DIR`, or else `.claude` in the home directory.
///
/// `env` looks a variable up, so that a session can answer from its own environment. An empty
/// variable counts as unset.
///
/// ```
/// # mod longrein { pub use longrein_settings as settings; }
/// let dir = longrein::settings::config_dir(|name| std::env::var_os(name));
/// ```
pub fn config_dir(env: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let set = |name| env(name).filter(|value| !value.is_empty());
    set("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(&set(HOME)?).join(".claude")))
}
