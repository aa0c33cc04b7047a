//! What a sandboxed command may do with each part of the file system.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use longrein_protocol::SandboxFilesystem;
use path_clean::clean;

use super::SandboxError::{self, Unavailable, Unsupported};
use super::placeholder::{Filler, Placeholders, is_real};
use crate::{Environment, Guard, fs};

/// Names in a working directory that make programs run later, outside the sandbox. A command can
/// neither change nor create them. All of `.git` is one, since many files there can redirect git.
const RESERVED: [&str; 4] = [".claude", ".git", ".mcp.json", ".vscode"];

/// More of the kind, which are locked if they exist.
const PROTECTED: [&str; 5] = [".envrc", ".githooks", ".husky", ".idea", ".pre-commit-config.yaml"];

/// What shells, git and ssh run from the home directory. A command can neither change nor create
/// these.
const RESERVED_AT_HOME: [(&str, Filler); 16] = [
    // Bash reads only the first of these three that exists, so each stand-in leads to the next.
    (".bash_profile", Filler::File(". ~/.bash_login\n")),
    (".bash_login", Filler::File(". ~/.profile\n")),
    (".profile", Filler::File("")),
    (".bash_aliases", Filler::File("")),
    (".bash_logout", Filler::File("")),
    (".bashrc", Filler::File("")),
    (".gitconfig", Filler::File("")),
    (".zlogin", Filler::File("")),
    (".zlogout", Filler::File("")),
    (".zprofile", Filler::File("")),
    (".zshenv", Filler::File("")),
    (".zshrc", Filler::File("")),
    (".config/fish", Filler::Directory),
    (".config/git", Filler::Directory),
    (".config/systemd", Filler::Directory),
    (".ssh", Filler::Directory),
];

/// Locked only if it exists, since Claude Code would take a stand-in for its own state.
const CLAUDE_STATE: &str = "~/.claude.json";

/// How far below a working directory repositories are looked for.
const REPOSITORY_DEPTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mount {
    Writable,
    ReadOnly,
    Hidden,
}

#[derive(Debug, Clone)]
pub(super) struct FileRules {
    writable: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
    locked: Vec<PathBuf>,
    locked_if_present: Vec<PathBuf>,
    /// What stands in for a locked path that is missing, where that is known.
    fillers: BTreeMap<PathBuf, Filler>,
}

impl FileRules {
    /// Blocks on the file system.
    pub(super) fn new(
        rules: SandboxFilesystem,
        cwd: &Path,
        additional_directories: &[PathBuf],
        env: &Environment,
    ) -> Result<Self, SandboxError> {
        let resolve = |path: &Path| {
            let resolved = fs::resolve(&clean(env.expand(cwd, path)));
            resolved.map_err(|error| Unavailable(format!("{}: {error}", path.display())))
        };
        let paths = |patterns: Option<Vec<String>>| -> Result<Vec<PathBuf>, SandboxError> {
            let path = |pattern: &String| match pattern.trim_end_matches("/**") {
                glob if glob.contains(['*', '?', '[']) => {
                    Err(Unsupported(format!("the wildcard in the sandbox path `{pattern}`")))
                }
                path => resolve(path.as_ref()),
            };
            patterns.iter().flatten().map(path).collect()
        };
        let working = additional_directories.iter().map(PathBuf::as_path).chain([cwd]);
        let working = working.map(resolve).collect::<Result<Vec<_>, _>>()?;
        let writable = [paths(rules.allow_write)?, working.clone()].concat();
        let inside = |names: &'static [&str]| {
            working.iter().flat_map(move |root| names.iter().map(move |name| root.join(name)))
        };
        let is_closed = |path: &PathBuf| !writable.iter().any(|open| open == path);
        // These are not resolved: a link in their place could be replaced, so it is refused.
        let home = env.has_home().then(|| resolve("~".as_ref())).and_then(Result::ok);
        let at_home =
            |home: &PathBuf| RESERVED_AT_HOME.map(|(name, filler)| (home.join(name), filler));
        let fillers: BTreeMap<_, _> = home.iter().flat_map(at_home).collect();
        let reserved = inside(&RESERVED).chain(fillers.keys().cloned());
        let reserved = reserved.filter(|path| resolve(path).map_or(true, |real| is_closed(&real)));
        let gits: Vec<_> = working.iter().flat_map(|root| repositories(root)).collect();
        let opened = gits.iter().filter(|git| !is_closed(git) && git.is_dir());
        let reserved =
            reserved.chain(opened.flat_map(|git| ["config", "hooks"].map(|n| git.join(n))));
        // A link at home can lead into a working directory.
        let at_home = fillers.keys().cloned().chain([CLAUDE_STATE.into()]);
        let protected = inside(&PROTECTED).chain(at_home).chain(gits.iter().cloned());
        let protected = protected.filter_map(|path| resolve(&path).ok());
        Ok(Self {
            readable: paths(rules.allow_read)?,
            hidden: paths(rules.deny_read)?,
            locked: paths(rules.deny_write)?.into_iter().chain(reserved).collect(),
            locked_if_present: protected.filter(is_closed).collect(),
            writable,
            fillers,
        })
    }

    /// Adds what the permission rules deny, as the files are now. Blocks on the file system.
    pub(super) fn add_denials(&mut self, guard: &dyn Guard) {
        for (root, depth) in guard.denied_areas() {
            let mut walk = WalkBuilder::new(&root);
            let below = walk.standard_filters(false).max_depth(depth).build().flatten().skip(1);
            // The walk is depth first, so what is under a match follows it.
            let (mut hidden, mut locked) = (None::<PathBuf>, None::<PathBuf>);
            for path in [root].into_iter().chain(below.map(ignore::DirEntry::into_path)) {
                let is_under = |top: &Option<PathBuf>| top.iter().any(|top| path.starts_with(top));
                if is_under(&hidden) {
                    continue;
                }
                if guard.hides(&path) {
                    self.hidden.extend(fs::resolve(&path));
                    hidden = Some(path);
                } else if !is_under(&locked) && guard.locks(&path) {
                    self.locked.extend(fs::resolve(&path));
                    locked = Some(path);
                }
            }
        }
    }

    /// The mounts of one command, in order: later ones cover earlier ones.
    pub(super) fn mounts(mut self, held: &mut Placeholders) -> io::Result<Vec<(PathBuf, Mount)>> {
        let is_writable = |path: &&PathBuf| nearest(path, &self.writable) > 0;
        let present =
            self.locked_if_present.iter().filter(is_writable).filter(|path| is_real(path));
        let mut locked: Vec<_> = present.cloned().collect();
        for path in self.locked.iter().filter(is_writable) {
            let missing = path.ancestors().take_while(|path| !is_real(path)).last();
            let path = missing.unwrap_or(path);
            if path.parent().is_some_and(|dir| dir.is_dir() && nearest(dir, &self.writable) > 0) {
                held.hold(path, self.fillers.get(path).copied().unwrap_or(Filler::Directory))?;
            }
            locked.push(path.to_owned());
        }
        self.locked = locked;

        // A mount point cannot be renamed, so these keep a denied path from being moved aside.
        let above_denied = self.locked.iter().chain(&self.hidden).flat_map(|path| path.ancestors());
        let pinned = above_denied.filter(|path| self.mount(path) == Mount::Writable);
        let named = [&self.writable, &self.locked, &self.hidden, &self.readable];
        let all = named.into_iter().flatten().map(PathBuf::as_path).chain(pinned);
        let mut mounts: Vec<_> = all.map(|path| (path.to_owned(), self.mount(path))).collect();
        mounts.sort();
        mounts.dedup();
        Ok(mounts)
    }

    fn mount(&self, path: &Path) -> Mount {
        let writable = nearest(path, &self.writable);
        // A working directory stays usable inside a hidden one.
        let open = nearest(path, &self.readable).max(writable.saturating_sub(1));
        if nearest(path, &self.hidden) > open {
            Mount::Hidden
        } else if writable > 0 && nearest(path, &self.locked) == 0 {
            Mount::Writable
        } else {
            Mount::ReadOnly
        }
    }
}

/// The `.git` of each repository in or near `root`.
fn repositories(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_searched = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != ".git"
    };
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).max_depth(Some(REPOSITORY_DEPTH)).filter_entry(is_searched);
    walk.build().flatten().map(|entry| entry.path().join(".git")).filter(|git| is_real(git))
}

/// The depth of the deepest of `roots` that holds `path`, or zero if none does.
fn nearest(path: &Path, roots: &[PathBuf]) -> usize {
    let holders = roots.iter().filter(|root| path.starts_with(root));
    holders.map(|root| root.components().count()).max().unwrap_or_default()
}
