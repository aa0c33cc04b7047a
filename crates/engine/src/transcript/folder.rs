//! Where a session keeps long output and the backups of files.

use std::io::ErrorKind;
use std::path::PathBuf;

use longrein_api::env;
use longrein_protocol::{MessageId, SessionConfig};
use longrein_sessions::Part;

use super::Transcript;
use crate::setup::Places;

/// Every such file has an owner. Beside a transcript on disk, they go when it is deleted. Any other
/// session has a temporary folder, which goes when it ends. Nothing is made until it is needed.
pub(crate) struct Folder {
    temporary: Option<PathBuf>,
}

impl Folder {
    pub(super) fn new(config: &SessionConfig, places: &Places, is_on_disk: bool) -> Self {
        let temporary = (!is_on_disk).then(|| {
            let temp = env::path(&config.env, "TMPDIR");
            let temp = temp.map_or_else(std::env::temp_dir, |dir| places.cwd.join(dir));
            temp.join(format!("longrein-{}", MessageId::random()))
        });
        Self { temporary }
    }

    pub(crate) fn output(&self, transcript: &Transcript) -> PathBuf {
        self.root(transcript).join("tool-results")
    }

    pub(crate) fn backups(&self, transcript: &Transcript) -> PathBuf {
        self.root(transcript).join("file-history")
    }

    /// For the session's end.
    pub(crate) fn discard_if_temporary(&self) {
        if let Some(Err(error)) = self.temporary.as_ref().map(std::fs::remove_dir_all)
            && error.kind() != ErrorKind::NotFound
        {
            tracing::warn!(%error, folder = ?self.temporary, "cannot remove a session's files");
        }
    }

    fn root(&self, transcript: &Transcript) -> PathBuf {
        self.temporary.clone().unwrap_or_else(|| transcript.path(&Part::MAIN).with_extension(""))
    }
}
