//! The updates that are offered with a question.

use std::path::Path;

use longrein_protocol::{
    Destination, DirectoriesUpdate, ModeUpdate, PermissionBehavior, PermissionMode, PermissionRule,
    PermissionUpdate, RulesUpdate,
};

use crate::call::Access;
use crate::rule::READ;
use crate::rule::syntax::escape;

pub(crate) fn allow(
    rules: impl IntoIterator<Item = PermissionRule>,
    destination: Destination,
) -> PermissionUpdate {
    PermissionUpdate::AddRules(RulesUpdate::new(PermissionBehavior::Allow, rules, destination))
}

pub(crate) fn for_named(tool: &str, subject: Option<&str>) -> Option<PermissionUpdate> {
    let rule = PermissionRule::tool(tool);
    let rule = match (tool, subject) {
        ("WebFetch", None) => return None,
        // The model chose the subject, and must not choose a wildcard.
        (_, Some(subject)) if subject.contains('*') => return None,
        ("WebFetch", Some(host)) => rule.matching(format!("domain:{host}")),
        (_, Some(subject)) => rule.matching(subject),
        (_, None) => rule,
    };
    Some(allow([rule], Destination::LocalSettings))
}

pub(crate) fn accept_edits(mode: &PermissionMode) -> Option<PermissionUpdate> {
    let update = || ModeUpdate::new(PermissionMode::AcceptEdits, Destination::Session);
    (*mode == PermissionMode::Default).then(update).map(PermissionUpdate::SetMode)
}

/// Opens `dir` for the session. The root is never offered.
pub(crate) fn directory(access: Access, dir: &Path) -> Option<PermissionUpdate> {
    dir.parent()?;
    Some(match access {
        Access::Read => {
            let dir = dir.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            let pattern = format!("//{}/**", escape(dir.trim_start_matches('/'), "*?[\\"));
            allow([PermissionRule::tool(READ).matching(pattern)], Destination::Session)
        }
        Access::Write => {
            PermissionUpdate::AddDirectories(DirectoriesUpdate::new([dir], Destination::Session))
        }
    })
}
