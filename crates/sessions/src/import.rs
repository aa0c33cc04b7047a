//! Copies a session from one store to another.

use longrein_protocol::SessionId;

use crate::error::{Error, Result};
use crate::reconcile::{Difference, compare, parts};
use crate::sessions::Sessions;
use crate::writer::Writer;

impl Sessions {
    /// Copies a session from `source` into this store, with its subagents.
    ///
    /// A second import adds only what is new. If the session has gone on in both places, it fails
    /// with [`Error::Diverged`]. A deferred call is then pending in both, so resume only one.
    #[doc(alias = "import_session_to_store")]
    pub async fn import(&self, source: &Sessions, id: impl Into<SessionId>) -> Result<()> {
        let from = source.locate(id).await?;
        let id = from.key.id();
        let known = self.find(id).await?.map(|listing| listing.key);
        let is_new = known.is_none();
        let key = known.map_or_else(|| self.key_under(from.key.project(), id), Ok)?;
        let (writer, _) = Writer::acquire(self, key.clone()).await?;
        let copies = [(source, &from.key), (self, &key)];
        let copied = async {
            for part in parts(copies).await? {
                match compare(copies, &part).await? {
                    Difference { diverged: true, .. } => return Err(Error::Diverged(id.clone())),
                    Difference { upload, .. } => writer.append(&part, upload),
                }
                writer.settle().await?;
            }
            // In a folder, the archive mark is not among the entries.
            if is_new && source.describe(&from).await?.archived {
                self.archive(id).await?;
            }
            // A folder's copy must not bring the session back once it is deleted from the store.
            let folder = copies.iter().find_map(|(sessions, key)| Some((sessions.files()?, key)));
            if let Some((files, key)) = folder
                && let Err(error) = files.mark_stored(key).await
            {
                // A backup may well be read-only.
                tracing::warn!(%error, "could not mark an imported session as stored");
            }
            Ok(())
        };
        copied.await.and(writer.finish().await)
    }
}
