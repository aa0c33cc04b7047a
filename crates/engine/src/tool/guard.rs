//! The permission rules, as a running tool consults them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_permissions::{Call, Policy, Verdict};
use longrein_tools::{Guard, HostAccess, Tool as Kind, Url};

use crate::agent::Scope;

/// An agent's rules, as its tools consult them while they run.
pub(crate) fn guard(scope: &Scope) -> Arc<dyn Guard> {
    Arc::new(Rules { hides: scope.policy.hidden(), policy: scope.policy.clone() })
}

struct Rules<H> {
    policy: Policy,
    hides: H,
}

impl<H: Fn(&Path) -> bool + Send + Sync + 'static> Guard for Rules<H> {
    fn hides(&self, path: &Path) -> bool {
        (self.hides)(path)
    }

    fn locks(&self, path: &Path) -> bool {
        self.policy.locks(path)
    }

    fn denied_areas(&self) -> Vec<(PathBuf, Option<usize>)> {
        self.policy.denied_areas()
    }

    fn host(&self, url: &Url) -> HostAccess {
        host_access(&self.policy, url)
    }

    fn is_additional_directory(&self, path: &Path) -> bool {
        self.policy.working_directories().iter().any(|directory| path.starts_with(directory))
    }
}

/// What the rules say of an address that a call reaches, at first or by a redirect.
fn host_access(policy: &Policy, url: &Url) -> HostAccess {
    let call = Call::url(Kind::WebFetch.name(), url.as_str());
    let is_named = url.host_str().is_some_and(|host| policy.names_host(host));
    match policy.decide(&call) {
        Verdict::Allow(_) if is_named => HostAccess::Named,
        Verdict::Allow(_) => HostAccess::Allowed,
        // A mode that denies whatever would ask must not undo a hook's approval.
        _ if matches!(policy.decide(&call.hook_allowed()), Verdict::Deny(_)) => HostAccess::Denied,
        _ => HostAccess::Unlisted,
    }
}
