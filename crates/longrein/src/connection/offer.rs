//! The tools and skills that the options name, which the engine skips silently if it lacks them.

use longrein_protocol::{Init, Selection, SessionConfig};

#[derive(Debug)]
pub(super) struct Wanted {
    tools: Option<Selection>,
    skills: Option<Selection>,
}

impl Wanted {
    pub(super) fn new(config: &SessionConfig) -> Self {
        Self { tools: config.tools.clone(), skills: config.skills.clone() }
    }

    /// It only warns: the engine also leaves out of its lists a tool that a rule hides or that has
    /// a newer name, and a skill that only the model may use or that waits for a path.
    pub(super) fn report_missing(self, init: &Init) {
        let skills = [&init.skills[..], &init.slash_commands].concat();
        let lists = [("tools", self.tools, &init.tools), ("skills", self.skills, &skills)];
        for (option, wanted, listed) in lists {
            let Some(Selection::Only(names)) = wanted else { continue };
            for name in names.iter().filter(|name| !listed.iter().any(|full| answers(full, name))) {
                tracing::warn!(option, name, "the engine does not list this name");
            }
        }
    }
}

/// A plugin's skill is listed as `plugin:skill`, and the Agent tool by its older name.
fn answers(listed: &str, name: &str) -> bool {
    listed == name || listed.rsplit(':').next() == Some(name) || (listed, name) == ("Task", "Agent")
}
