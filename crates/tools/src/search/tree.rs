//! A parallel walk whose results come in the order of their paths, in bounded memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use ignore::{WalkBuilder, WalkState};
use parking_lot::Mutex;

use crate::outcome::{Failure, Result, fail};
use crate::{Guard, Target, Workspace, fs, limits};

/// Where a search looks.
#[derive(Debug, Clone)]
pub(crate) struct Tree {
    pub(crate) root: Target,
    cwd: PathBuf,
}

/// What a search found in one file.
#[derive(Default)]
pub(super) struct Hit {
    /// The first of its entries, as they are reported.
    pub(super) entries: Vec<String>,
    /// How many it has in all.
    pub(super) total: usize,
    pub(super) matches: u64,
}

impl Hit {
    pub(super) fn one(entry: String, matches: u64) -> Self {
        Self { entries: vec![entry], total: 1, matches }
    }
}

/// What a search found. Only the first entries are kept, but all are counted.
#[derive(Default)]
pub(super) struct Findings {
    first: BTreeMap<PathBuf, Vec<String>>,
    kept: usize,
    pub(super) files: u64,
    pub(super) entries: usize,
    pub(super) matches: u64,
    pub(super) timed_out: bool,
    unreadable: usize,
}

impl Findings {
    fn add(&mut self, path: PathBuf, hit: Hit, keep: usize) {
        self.files += 1;
        self.entries += hit.total;
        self.matches += hit.matches;
        self.kept += hit.entries.len();
        self.first.insert(path, hit.entries);
        while let Some(last) = self.first.last_entry()
            && self.kept - last.get().len() >= keep
        {
            self.kept -= last.remove().len();
        }
    }

    pub(super) fn take_entries(&mut self) -> impl Iterator<Item = String> + use<> {
        std::mem::take(&mut self.first).into_values().flatten()
    }

    /// Tells the model what the search missed.
    pub(super) fn caveats(&self) -> String {
        let mut text = String::new();
        if self.timed_out {
            text += "\n[The search ran out of time, so there may be more. Narrow it.]";
        }
        if self.unreadable > 0 {
            text += &format!("\n[{} paths could not be searched.]", self.unreadable);
        }
        text
    }
}

/// Tells a search's threads to stop.
#[derive(Clone, Default)]
pub(super) struct Halt(Arc<AtomicBool>);

impl Halt {
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

struct HaltOnDrop(Halt);

impl Drop for HaltOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Relaxed);
    }
}

/// Looks at one file after another, on one thread.
pub(super) trait Visitor: Clone + Send + 'static {
    /// Whether it takes symbolic links as well as regular files.
    const TAKES_LINKS: bool;

    fn visit(&mut self, tree: &Tree, path: &Path, halt: &Halt) -> std::io::Result<Option<Hit>>;
}

impl Tree {
    pub(super) fn new(workspace: &Workspace, path: Option<&Path>) -> Result<Self> {
        let cwd = workspace.cwd();
        let path = path.filter(|path| !path.as_os_str().is_empty()).unwrap_or(&cwd);
        Ok(Self { root: workspace.target(path)?, cwd })
    }

    /// A walk that includes hidden files and follows no link.
    pub(super) fn walk(&self) -> WalkBuilder {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut walk = WalkBuilder::new(&self.root.resolved);
        // The user's global ignore file would be found through the process's environment.
        walk.hidden(false).git_global(false).current_dir(&self.cwd);
        walk.threads(threads.min(limits::SEARCH_THREADS));
        walk
    }

    /// How a path that the walk found is shown: under the root as it was written, and relative if
    /// it is in the working directory.
    pub(super) fn label(&self, path: &Path) -> String {
        let path = self.as_written(path);
        path.strip_prefix(&self.cwd).unwrap_or(&path).to_string_lossy().into_owned()
    }

    fn as_written(&self, path: &Path) -> PathBuf {
        let mut written = self.root.written.clone();
        written.extend(path.strip_prefix(&self.root.resolved).unwrap_or(path));
        written
    }

    fn is_hidden(&self, guard: &dyn Guard, path: &Path) -> bool {
        let Target { written, resolved } = &self.root;
        guard.hides(path) || (written != resolved && guard.hides(&self.as_written(path)))
    }

    /// Visits each file, and keeps at least the first `keep` entries.
    pub(super) async fn search(
        &self,
        walk: WalkBuilder,
        guard: Arc<dyn Guard>,
        keep: usize,
        visitor: impl Visitor,
    ) -> Result<Findings> {
        let Target { written, resolved } = &self.root;
        if fs::resolve(resolved).map_err(Failure::io("search", written))? != *resolved {
            fail!("{} changed after it was checked.", written.display());
        }
        let (tree, halt) = (self.clone(), Halt::default());
        let halt_on_drop = HaltOnDrop(halt.clone());
        let search = fs::offload(move || Ok(tree.run(&walk, &*guard, keep, &visitor, &halt)));
        let mut search = std::pin::pin!(search);
        if let Ok(findings) = tokio::time::timeout(limits::SEARCH_TIME, &mut search).await {
            return findings;
        }
        drop(halt_on_drop);
        Ok(Findings { timed_out: true, ..search.await? })
    }

    fn run<V: Visitor>(
        &self,
        walk: &WalkBuilder,
        guard: &dyn Guard,
        keep: usize,
        visitor: &V,
        halt: &Halt,
    ) -> Findings {
        let (findings, unreadable) = (&Mutex::new(Findings::default()), &AtomicUsize::new(0));
        walk.build_parallel().run(|| {
            let mut visitor = visitor.clone();
            Box::new(move |entry| {
                if halt.is_set() {
                    return WalkState::Quit;
                }
                let Some((kind, entry)) = entry.ok().and_then(|e| Some((e.file_type()?, e))) else {
                    unreadable.fetch_add(1, Relaxed);
                    return WalkState::Continue;
                };
                if kind.is_dir() && self.is_hidden(guard, entry.path()) {
                    return WalkState::Skip;
                }
                if kind.is_file() || (V::TAKES_LINKS && kind.is_symlink()) {
                    match visitor.visit(self, entry.path(), halt) {
                        Ok(None) => {}
                        // Asked only now, so that slow rules do not slow the files that miss.
                        _ if self.is_hidden(guard, entry.path()) => {}
                        Ok(Some(hit)) => findings.lock().add(entry.into_path(), hit, keep),
                        Err(_) => _ = unreadable.fetch_add(1, Relaxed),
                    }
                }
                WalkState::Continue
            })
        });
        let findings = std::mem::take(&mut *findings.lock());
        Findings { unreadable: unreadable.load(Relaxed), ..findings }
    }
}
