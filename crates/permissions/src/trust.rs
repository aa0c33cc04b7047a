//! Claude Code's record of the projects that the user trusts.

use std::path::Path;

use crate::save;

/// Whether the user has accepted Claude Code's trust dialog for `cwd`.
///
/// `state_file` is `.claude.json`: in `CLAUDE_CONFIG_DIR` if that is set, or else in the home
/// directory. A file that cannot be read trusts nothing.
pub fn project_is_trusted(state_file: &Path, cwd: &Path) -> bool {
    let accepted = || {
        let state = save::read_json(state_file).ok()?;
        state.get("projects")?.get(cwd.to_str()?)?.get("hasTrustDialogAccepted")?.as_bool()
    };
    accepted() == Some(true)
}
