//! Judges shell commands. None is parsed yet, so each is in doubt.

use std::path::Path;

use crate::decide::{Case, Judge};
use crate::rule::Behavior;
use crate::{Ask, Reason};

pub(crate) struct Shell;

impl Shell {
    pub(crate) fn new(_: Judge<'_>, _: &str, _: &str, _: &Path) -> Self {
        Self
    }
}

impl Case for Shell {
    fn restriction(&self, _: Behavior) -> Option<Reason> {
        None
    }

    fn doubt(&self) -> Option<Ask> {
        self.permission().err()
    }

    fn permission(&self) -> Result<Reason, Ask> {
        Err(Reason::Unchecked("it was not parsed").into())
    }
}
