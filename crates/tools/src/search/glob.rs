//! The Glob tool.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use ignore::overrides::{Override, OverrideBuilder};
use longrein_protocol::tool::{GlobInput, GlobOutput};

use super::invalid;
use super::tree::{Findings, Halt, Hit, Tree, Visitor};
use crate::outcome::{Failure, Result, fail, record};
use crate::{Guard, Outcome, Workspace, limits};

#[derive(Debug)]
pub(crate) struct Glob {
    pub(crate) tree: Tree,
    /// The directory that was asked for. The tree starts as far below it as the pattern allows.
    directory: PathBuf,
    pattern: Override,
    depth: Option<usize>,
}

impl Glob {
    pub(crate) fn new(workspace: &Workspace, input: &GlobInput) -> Result<Self> {
        let directory = Tree::new(workspace, input.path.as_deref())?.root.written;
        let text = input.pattern.as_str();
        if text.trim().is_empty() {
            fail!("The pattern is empty.");
        }
        // The directories before the first wildcard are where the search really is, even with `..`.
        let literal = &text[..text.find(['*', '?', '[', '{', '\\', '!']).unwrap_or(text.len())];
        let (base, rest) = text.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
        let rest = if base.is_empty() { rest.to_owned() } else { format!("/{rest}") };
        let is_bounded = !base.is_empty() && !rest.contains("**");
        let depth = is_bounded.then(|| rest.matches('/').count());
        let root = workspace.env().expand(&directory, base.as_ref());
        let tree = Tree::new(workspace, Some(&root))?;
        let mut pattern = OverrideBuilder::new(&tree.root.resolved);
        // In this syntax a leading `#` would start a comment.
        let escape = if rest.starts_with('#') { "\\" } else { "" };
        pattern.add(&format!("{escape}{rest}")).map_err(invalid)?;
        Ok(Self { pattern: pattern.build().map_err(invalid)?, tree, directory, depth })
    }

    pub(crate) async fn run(self, guard: Arc<dyn Guard>) -> Result<Outcome> {
        let started = Instant::now();
        if !self.directory.metadata().map_err(Failure::io("search", &self.directory))?.is_dir() {
            fail!("{} is not a directory.", self.directory.display());
        }
        let mut found = Findings::default();
        if self.tree.root.resolved.is_dir() {
            let mut walk = self.tree.walk();
            walk.standard_filters(false).overrides(self.pattern).max_depth(self.depth);
            found = self.tree.search(walk, guard, limits::GLOB_FILES, Names).await?;
        }
        let names: Vec<_> = found.take_entries().collect();
        let truncated = names.len() < found.entries;
        let mut text = if names.is_empty() { "No files match.".into() } else { names.join("\n") };
        if truncated {
            text +=
                &format!("\n[The first {} of {}. Narrow the search.]", names.len(), found.files);
        }
        let output = record!(GlobOutput {
            duration_ms: started.elapsed().as_millis() as u64,
            num_files: names.len() as u64,
            filenames: names.into_iter().map(PathBuf::from).collect::<Vec<_>>(),
            truncated: truncated,
            total_matches: found.files,
            count_is_complete: !found.timed_out,
            timed_out: found.timed_out.then_some(true),
        });
        Ok(Outcome::text(text + &found.caveats(), output))
    }
}

#[derive(Clone)]
struct Names;

impl Visitor for Names {
    const TAKES_LINKS: bool = true;

    fn visit(&mut self, tree: &Tree, path: &Path, _: &Halt) -> io::Result<Option<Hit>> {
        Ok(Some(Hit::one(tree.label(path), 1)))
    }
}
