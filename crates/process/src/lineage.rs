//! Finding the processes that no group and no parent leads to.

use std::process::Command;
use std::sync::Arc;
#[cfg(unix)]
use std::sync::OnceLock;

#[cfg(unix)]
use crate::watchdog::Mark;

/// It lists the marks of a process, the outermost host's first.
#[cfg(unix)]
const VARIABLE: &str = "LONGREIN_LINEAGE";

/// All that a session has started, daemons and orphans too. Dropping the last clone ends them, as
/// does the end of the host.
///
/// They are known by a mark in the environment that they inherit, which only Linux can search for.
/// That is one search for the whole session, and none if it has started nothing.
#[derive(Debug, Clone, Default)]
pub struct Lineage(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    #[cfg(unix)]
    mark: OnceLock<Mark>,
}

impl Lineage {
    /// Takes in what `command` will start. A later `env_clear` undoes this.
    pub fn adopt(&self, command: &mut Command) {
        #[cfg(unix)]
        {
            let mut marks = std::env::var_os(VARIABLE).unwrap_or_default();
            marks.push(self.0.mark.get_or_init(Mark::issue).as_str());
            command.env(VARIABLE, marks);
        }
        #[cfg(not(unix))]
        let _ = (&self.0, command);
    }
}
