//! Backups of the files that the tools change, by the user message that led to the change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::{MessageId, RewindFilesResult};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::files::changed_lines;
use crate::fs::{self, Snapshot};
use crate::outcome::{Failure, Result, fail, record};

/// Not `.jsonl`, which beside a transcript would be taken for a part of it.
const JOURNAL: &str = "journal";

/// A session's backups of what Write, Edit and NotebookEdit change. Commands are not tracked.
///
/// All is on disk, so a resumed session needs only the same directory. Clones share it.
#[derive(Debug, Clone)]
pub struct Checkpoints(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    directory: Mutex<PathBuf>,
    /// The files that have been backed up since the last checkpoint.
    saved: Mutex<BTreeSet<PathBuf>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Checkpoint(MessageId),
    /// A file that was about to change. It has no backup if it did not exist.
    File {
        path: PathBuf,
        backup: Option<String>,
    },
}

impl Checkpoints {
    /// Keeps them in `directory`, which is made when first needed, and never removed.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Inner { directory: Mutex::new(directory.into()), saved: Mutex::default() }))
    }

    /// Starts again with none, in another directory.
    pub fn restart(&self, directory: PathBuf) {
        *self.0.directory.lock() = directory;
        self.saved().clear();
    }

    /// Marks the state of the files when a user message arrives.
    pub fn begin(&self, message: &MessageId) -> io::Result<()> {
        self.append(&Entry::Checkpoint(message.clone()))?;
        self.saved().clear();
        Ok(())
    }

    /// Puts the files back as they were when `message` arrived, or only tells what that would do.
    pub async fn rewind(&self, message: &MessageId, dry_run: bool) -> RewindFilesResult {
        let (this, message) = (self.clone(), message.clone());
        let rewound = fs::offload(move || this.restore(&message, dry_run)).await;
        rewound.unwrap_or_else(|Failure(error)| record!(RewindFilesResult { error: error }))
    }

    /// Backs up a file that is about to change, once for each checkpoint.
    pub(crate) fn save(&self, path: &Path, former: Option<&Snapshot>) -> io::Result<()> {
        if self.saved().contains(path) {
            return Ok(());
        }
        let copy = |file: &Snapshot| {
            fs::create_private_dir(&self.directory())?;
            let name = uuid::Uuid::new_v4().to_string();
            let mut backup = File::create_new(self.directory().join(&name))?;
            backup.write_all(&file.bytes)?;
            backup.set_permissions(file.metadata.permissions())?;
            io::Result::Ok(name)
        };
        self.append(&Entry::File { path: path.into(), backup: former.map(copy).transpose()? })?;
        self.saved().insert(path.into());
        Ok(())
    }

    fn append(&self, entry: &Entry) -> io::Result<()> {
        fs::create_private_dir(&self.directory())?;
        // The newline comes first, so that a line torn by a crash does not spoil the next.
        let line = format!("\n{}", serde_json::to_string(entry)?);
        let journal =
            File::options().create(true).append(true).open(self.directory().join(JOURNAL));
        journal?.write_all(line.as_bytes())
    }

    /// The first backup of each file that changed after `message`.
    fn backups_since(&self, message: &MessageId) -> Result<BTreeMap<PathBuf, Option<String>>> {
        let path = self.directory().join(JOURNAL);
        let journal = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Failure::io("read", &path))?,
        };
        // A torn line is harmless: the change that it announced was never made.
        let mut entries = journal.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
        if !entries.any(|entry| matches!(entry, Entry::Checkpoint(id) if id == *message)) {
            fail!("There is no file checkpoint for message {message}.");
        }
        let mut backups = BTreeMap::new();
        for entry in entries {
            if let Entry::File { path, backup } = entry {
                backups.entry(path).or_insert(backup);
            }
        }
        Ok(backups)
    }

    fn restore(&self, message: &MessageId, dry_run: bool) -> Result<RewindFilesResult> {
        let (mut changed, mut insertions, mut deletions) = (Vec::new(), 0, 0);
        let (mut links, mut lost) = (0, 0);
        for (path, backup) in self.backups_since(message)? {
            if !fs::resolve(&path).is_ok_and(|resolved| resolved == path) {
                links += 1;
                continue;
            }
            let Ok(wanted) = backup.map(|name| self.backup(&name)).transpose() else {
                lost += 1;
                continue;
            };
            let current = Snapshot::take_if_exists(&path).map_err(Failure::io("read", &path))?;
            let [then, now] = [&wanted, &current].map(|file| Some(&file.as_ref()?.bytes[..]));
            if then == now {
                continue;
            }
            if dry_run {
                let (added, removed) =
                    changed_lines(then.unwrap_or_default(), now.unwrap_or_default());
                (insertions, deletions) = (insertions + added, deletions + removed);
                changed.push(path);
            } else {
                let restored = self.put_back(&path, current.as_ref(), wanted.as_ref());
                restored.map_err(Failure::io("restore", &path))?;
            }
        }
        Ok(record!(RewindFilesResult {
            can_rewind: true,
            files_changed: dry_run.then_some(changed),
            insertions: dry_run.then_some(insertions),
            deletions: dry_run.then_some(deletions),
            skipped_links: (links > 0).then_some(links),
            skipped_for_failed_backup: (lost > 0).then_some(lost),
        }))
    }

    fn backup(&self, name: &str) -> io::Result<Snapshot> {
        let path = self.directory().join(name);
        Ok(Snapshot { bytes: std::fs::read(&path)?, metadata: path.metadata()? })
    }

    fn put_back(
        &self,
        path: &Path,
        current: Option<&Snapshot>,
        wanted: Option<&Snapshot>,
    ) -> io::Result<()> {
        // A rewind is a change too, so later checkpoints stay reachable.
        self.save(path, current)?;
        let Some(wanted) = wanted else { return fs::remove(path) };
        fs::replace(path, &wanted.bytes, Some(&current.unwrap_or(wanted).metadata)).map(drop)
    }

    fn directory(&self) -> PathBuf {
        self.0.directory.lock().clone()
    }

    fn saved(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.0.saved.lock()
    }
}
