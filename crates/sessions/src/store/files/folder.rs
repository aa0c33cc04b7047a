//! The layout of a configuration directory. Everything here blocks.

use std::fs::{self, DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::SessionId;
use serde_json::json;

use super::{disk, peek};
use crate::entry::{self, Entry};
use crate::error::{IoContext, Result};
use crate::key::{Part, ProjectKey, SessionKey, TRANSCRIPT_SUFFIX};
use crate::row::{Row, kind};
use crate::store::Listing;
use crate::summary::Summary;
use crate::time;

/// What is ours lives beside `projects`, where Claude Code never looks.
const OWN_FOLDER: &str = "longrein";

#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub(super) config_dir: Arc<Path>,
    pub(super) fsync: bool,
}

impl Folder {
    pub(super) fn path(&self, key: &SessionKey, part: &Part) -> PathBuf {
        let mut path = self.session_dir(key);
        if part.is_main() {
            path.as_mut_os_string().push(TRANSCRIPT_SUFFIX);
        } else {
            path.extend(part.as_str().split('/'));
        }
        path
    }

    /// Named by id alone, since Claude Code resumes an id from any project.
    pub(super) fn lock_path(&self, key: &SessionKey) -> PathBuf {
        self.config_dir.join(OWN_FOLDER).join("locks").join(key.id().as_str())
    }

    fn projects_dir(&self) -> PathBuf {
        self.config_dir.join("projects")
    }

    fn session_dir(&self, key: &SessionKey) -> PathBuf {
        let mut dir = self.projects_dir();
        dir.extend([key.project().as_str(), key.id().as_str()]);
        dir
    }

    fn archive_mark(&self, key: &SessionKey) -> PathBuf {
        self.session_dir(key).join("archived.json")
    }

    /// It says that a store has held the session, and goes when the local copy is deleted.
    pub(super) fn stored_mark(&self, key: &SessionKey) -> PathBuf {
        self.session_dir(key).join("longrein-stored")
    }

    pub(super) fn list(
        &self,
        project: Option<ProjectKey>,
        id: Option<&SessionId>,
    ) -> Result<Vec<Listing>> {
        let projects = match project {
            Some(project) => vec![project],
            None => children(&self.projects_dir())?
                .iter()
                .filter_map(|(name, _)| ProjectKey::new(name).ok())
                .collect(),
        };
        let mut found = Vec::new();
        for project in projects {
            if let Some(id) = id {
                found.extend(self.listing(SessionKey::new(project, id)?)?);
                continue;
            }
            let dir = self.projects_dir().join(project.as_str());
            for (name, file) in children(&dir)? {
                let id = name.strip_suffix(TRANSCRIPT_SUFFIX);
                let Some(Ok(key)) = id.map(|id| SessionKey::new(project.clone(), id)) else {
                    continue;
                };
                found.extend(match file.metadata().if_present(&dir)? {
                    Some(metadata) if metadata.is_symlink() => self.listing(key)?,
                    metadata => metadata.and_then(|metadata| listing(key, &metadata)),
                });
            }
        }
        Ok(found)
    }

    pub(super) fn listing(&self, key: SessionKey) -> Result<Option<Listing>> {
        let path = self.path(&key, &Part::MAIN);
        Ok(fs::metadata(&path).if_present(&path)?.and_then(|metadata| listing(key, &metadata)))
    }

    pub(super) fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
        let mut buffer = Vec::new();
        let summarise = |key| {
            let path = self.path(key, &Part::MAIN);
            let summary = peek::summary(&path, &mut buffer).if_present(&path)?;
            let mut summary = summary.unwrap_or_default();
            summary.set_archived(self.is_archived(key)?);
            Ok(summary)
        };
        keys.iter().map(summarise).collect()
    }

    pub(super) fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        let mut dirs = vec![(String::new(), self.session_dir(key))];
        while let Some((prefix, dir)) = dirs.pop() {
            for (name, child) in children(&dir)? {
                if child.file_type().at(&dir)?.is_dir() {
                    dirs.push((format!("{prefix}{name}/"), child.path()));
                } else {
                    parts.extend(Part::new(&format!("{prefix}{name}")).ok());
                }
            }
        }
        Ok(parts)
    }

    /// Returns the length that the file had.
    pub(super) fn append(&self, key: &SessionKey, part: &Part, entries: &[Entry]) -> Result<u64> {
        let path = self.path(key, part);
        if part.is_metadata() {
            return disk::replace(&path, &entry::to_lines(entries.last())).at(&path).map(|()| 0);
        }
        let has_prompt = || entries.iter().any(|entry| entry.row().is_prompt());
        if part.is_main() && self.is_archived(key)? && has_prompt() {
            self.set_archived(key, false)?;
        }
        disk::append(&path, &entry::to_lines(entries), self.fsync).at(&path)
    }

    /// Listings read only the end of a file, so labels that a writer has pushed out of it, by
    /// appending from `start` on, are written again.
    pub(super) fn restate_labels(&self, key: &SessionKey, start: u64) -> Result<()> {
        let path = self.path(key, &Part::MAIN);
        let kinds = [kind::TITLE, kind::AI_TITLE, kind::TAG];
        let labels = peek::out_of_reach(&path, start, kinds).if_present(&path)?.unwrap_or_default();
        if !labels.is_empty() {
            disk::append(&path, &labels, self.fsync).at(&path)?;
        }
        Ok(())
    }

    fn is_archived(&self, key: &SessionKey) -> Result<bool> {
        let path = self.archive_mark(key);
        let mark = fs::read(&path).if_present(&path)?;
        Ok(mark.is_some_and(|mark| {
            Row::parse(entry::trim_line(&mark)).is_ok_and(|mark| mark.archived.is_true())
        }))
    }

    pub(super) fn set_archived(&self, key: &SessionKey, archived: bool) -> Result<()> {
        let path = self.archive_mark(key);
        let mark = json!({ "archived": archived, "at": time::now(), "by": "sdk" });
        disk::replace(&path, mark.to_string().as_bytes()).at(&path)
    }

    pub(super) fn delete(&self, key: &SessionKey) -> Result<()> {
        // The transcript goes last, so that a failed attempt can be repeated.
        let (dir, main) = (self.session_dir(key), self.path(key, &Part::MAIN));
        fs::remove_dir_all(&dir).if_present(&dir)?;
        fs::remove_file(&main).if_present(&main).map(drop)
    }

    pub(super) fn set_aside(&self, key: &SessionKey, part: &Part) -> Result<PathBuf> {
        let from = self.path(key, part);
        let dir = self.config_dir.join(OWN_FOLDER).join("diverged").join(key.id().as_str());
        let name = from.file_name().unwrap_or_default().display();
        let to = dir.join(format!("{}-{name}", uuid::Uuid::new_v4().simple()));
        // Copied, since `projects` may be a volume of its own.
        disk::create_dir(&dir).at(&dir)?;
        fs::copy(&from, &to).at(&to)?;
        fs::remove_file(&from).at(&from)?;
        Ok(to)
    }
}

fn listing(key: SessionKey, metadata: &Metadata) -> Option<Listing> {
    let modified = metadata.modified().ok().filter(|_| metadata.is_file() && metadata.len() > 0)?;
    Some(Listing { key, modified, file_size: Some(metadata.len()) })
}

/// What `dir` holds, if it exists. A name that is not Unicode is no key, and is left out.
fn children(dir: &Path) -> Result<Vec<(String, DirEntry)>> {
    let mut children = Vec::new();
    for child in fs::read_dir(dir).if_present(dir)?.into_iter().flatten() {
        let child = child.at(dir)?;
        children.extend(child.file_name().into_string().ok().map(|name| (name, child)));
    }
    Ok(children)
}
