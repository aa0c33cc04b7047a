//! Files whose contents other programs run, or take their orders from.

use std::path::Path;

/// A path is protected if any of its components has one of these names, in any letter case.
const NAMES: &str = ".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn .ssh \
    .gitconfig .gitmodules .mcp.json .claude.json .ripgreprc .envrc \
    .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile \
    .zshrc .zshenv .zprofile .zlogin .zlogout \
    .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .devcontainer.json .pre-commit-config.yaml";

pub(crate) fn has_protected_name(path: &Path) -> bool {
    path.iter().filter_map(|name| name.to_str()).filter(|name| name.starts_with('.')).any(|name| {
        // Windows ignores trailing dots and blanks, and what follows a colon names a stream.
        let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
        NAMES.split(' ').any(|protected| protected.eq_ignore_ascii_case(name))
    })
}
