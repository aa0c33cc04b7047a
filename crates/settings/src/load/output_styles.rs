//! Output styles.

use super::page::Page;
use super::{Loader, last_of_each};
use crate::Error;

/// A way for the model to write.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct OutputStyle {
    /// What the `outputStyle` setting calls it.
    pub name: String,
    /// What the model is told.
    pub prompt: String,
}

impl Loader {
    /// The styles of plugins, the user, the project and policy. Of one name, the later counts.
    pub fn output_styles(&self) -> Result<Vec<OutputStyle>, Error> {
        let mut paths = Vec::new();
        for plugin in &self.plugins {
            let own = plugin.paths("outputStyles", "output-styles")?;
            paths.extend(own.into_iter().map(|path| (path, plugin.qualify(""))));
        }
        let dirs = self.claude_dirs("output-styles").into_iter();
        paths.extend(dirs.map(|(_, dir)| (dir.join("output-styles"), String::new())));
        let mut styles = Vec::new();
        for (path, prefix) in paths {
            styles.extend(Page::all(&path)?.iter().map(|page| OutputStyle {
                name: format!("{prefix}{}", page.text("name").as_ref().unwrap_or(&page.name)),
                prompt: page.body(),
            }));
        }
        Ok(last_of_each(styles, |style| &style.name))
    }
}
