//! Lists sessions.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::blocking::unblock;
use longrein_protocol::setters;

use crate::error::Result;
use crate::info::SessionInfo;
use crate::key::{ProjectKey, real_path};
use crate::sessions::Sessions;
use crate::store::Listing;

/// Which sessions to list. By default, all.
#[derive(Debug, Clone)]
pub struct ListOptions {
    dir: Option<PathBuf>,
    include_worktrees: bool,
    include_programmatic: bool,
    offset: usize,
    limit: usize,
}

impl Default for ListOptions {
    fn default() -> Self {
        Self {
            dir: None,
            include_worktrees: true,
            include_programmatic: true,
            offset: 0,
            limit: usize::MAX,
        }
    }
}

impl ListOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Lists the sessions of one working directory. With a
        /// [`project_key`](Sessions::project_key), every directory has the same sessions.
        dir(into PathBuf);
        /// Whether [`dir`](Self::dir) takes in the other worktrees of its git repository, as it does
        /// by default.
        include_worktrees(value bool);
        /// Whether to list sessions that an SDK or a daemon started, as is the default.
        include_programmatic(value bool);
        /// Skips this many sessions.
        offset(value usize);
        /// Returns at most this many sessions.
        limit(value usize);
    }
}

impl Sessions {
    /// Lists sessions, the latest written first. One that has no prompt or title yet is left out.
    #[doc(alias = "list_sessions")]
    pub async fn list(&self, options: ListOptions) -> Result<Vec<SessionInfo>> {
        let dirs = match options.dir.filter(|_| self.project.is_none()) {
            Some(dir) => {
                Some(unblock(move || Dirs::around(&dir, options.include_worktrees)).await?)
            }
            None => None,
        };
        let listings = self.newest_first(dirs.as_ref()).await?;

        // Only a summary tells whether a session counts, so they are read until the page is full.
        let wanted = options.offset.saturating_add(options.limit);
        let mut infos = Vec::new();
        let mut unread = listings.as_slice();
        let mut spare = 0;
        while infos.len() < wanted && !unread.is_empty() {
            let batch;
            let size = (wanted - infos.len()).saturating_add(spare);
            (batch, unread) = unread.split_at(size.min(unread.len()));
            spare = batch.len();
            let keys: Vec<_> = batch.iter().map(|listing| listing.key.clone()).collect();
            for (listing, summary) in batch.iter().zip(self.store.summaries(&keys).await?) {
                let hidden = summary.is_subagent()
                    || (summary.is_programmatic() && !options.include_programmatic);
                let info = summary.into_info(listing);
                let foreign = dirs.as_ref().is_some_and(|dirs| dirs.has_namesake(&info));
                infos.extend((!hidden && !foreign && !info.summary.is_empty()).then_some(info));
            }
        }
        Ok(infos.into_iter().skip(options.offset).take(options.limit).collect())
    }

    async fn newest_first(&self, dirs: Option<&Dirs>) -> Result<Vec<Listing>> {
        let projects = match dirs {
            Some(dirs) => dirs.0.iter().map(|(_, project)| Some(project)).collect(),
            None => vec![self.project.as_ref()],
        };
        let mut listings = Vec::new();
        for project in projects {
            listings.extend(self.store.list(project, None).await?);
        }
        listings.sort_unstable_by(|a, b| {
            Reverse((a.modified, a.key.id())).cmp(&Reverse((b.modified, b.key.id())))
        });
        let mut seen = HashSet::new();
        listings.retain(|listing| seen.insert(listing.key.id().clone()));
        Ok(listings)
    }
}

/// The directories to list, each with its key.
struct Dirs(Vec<(PathBuf, ProjectKey)>);

impl Dirs {
    fn around(dir: &Path, include_worktrees: bool) -> Result<Self> {
        let mut dirs = vec![real_path(dir)?];
        if include_worktrees {
            for worktree in worktrees(&dirs[0]) {
                dirs.push(real_path(&worktree)?);
            }
        }
        dirs.sort();
        dirs.dedup();
        Ok(Self(dirs.into_iter().map(|dir| (dir.clone(), project_of(&dir))).collect()))
    }

    /// Whether the session is from another directory that has the same key as one of these, as
    /// two do whose names differ only in punctuation or in letters outside ASCII.
    fn has_namesake(&self, info: &SessionInfo) -> bool {
        info.cwd.as_deref().is_some_and(|cwd| {
            self.0.iter().all(|(dir, _)| dir != cwd)
                && self.0.iter().any(|(_, project)| *project == project_of(cwd))
        })
    }
}

fn project_of(real_dir: &Path) -> ProjectKey {
    ProjectKey::for_real_path(&real_dir.to_string_lossy())
}

/// The worktrees of the repository around `dir`, if it has several. Without git there are none.
fn worktrees(dir: &Path) -> Vec<PathBuf> {
    if !dir.ancestors().any(|dir| dir.join(".git").exists()) {
        return Vec::new();
    }
    let mut git = Command::new("git");
    git.arg("-C").arg(dir).args(["worktree", "list", "--porcelain"]);
    let listed = git.env_remove("GIT_DIR").output().map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let paths = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
    let paths: Vec<_> = paths.map(PathBuf::from).collect();
    if paths.len() > 1 { paths } else { Vec::new() }
}
