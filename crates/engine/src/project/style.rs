//! Output styles, and the language of replies.

use super::Snapshot;
use crate::error::{Error, Result};

pub(super) const RETRACTION: &str = "Go back to your usual way of writing.";

const BUILT_IN: [(&str, &str); 3] = [
    ("default", ""),
    (
        "Explanatory",
        "As you work, explain briefly why you chose an approach, and what is worth knowing about \
         this codebase.",
    ),
    (
        "Learning",
        "Teach as you work. Leave small, instructive pieces of code for the user to write, mark \
         each with a comment, say what it should do, and wait for them.",
    ),
];

impl Snapshot {
    pub(crate) fn style_name(&self) -> &str {
        self.settings.text("outputStyle").unwrap_or("default")
    }

    pub(crate) fn style_names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.all_styles().map(|(name, _)| name.to_owned()));
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn style_prompt(&self, name: &str) -> Option<&str> {
        self.all_styles().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| text)
    }

    pub(super) fn check_style(&self) -> Result<()> {
        let name = self.style_name();
        let unknown = || Error::invalid(format!("there is no output style called {name:?}"));
        self.style_prompt(name).map(drop).ok_or_else(unknown)
    }

    pub(super) fn style_note(&self) -> Option<String> {
        let style = self.style_prompt(self.style_name()).filter(|prompt| !prompt.is_empty());
        let style = style.map(|prompt| format!("From now on, write in this style:\n\n{prompt}"));
        let language = self.settings.text("language").map(|name| format!("Reply in {name}."));
        Some(Vec::from_iter(style.into_iter().chain(language)).join("\n\n"))
            .filter(|all| !all.is_empty())
    }

    fn all_styles(&self) -> impl Iterator<Item = (&str, &str)> {
        self.styles.iter().map(|style| (&*style.name, &*style.prompt)).chain(BUILT_IN)
    }
}
