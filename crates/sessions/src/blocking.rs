//! Work that must stay off the async threads.

use crate::error::{Error, Result};

/// Starts work that blocks or computes at length, off the async threads.
pub(crate) fn unblock<T, F>(work: F) -> impl Future<Output = Result<T>>
where
    T: Send + 'static,
    F: FnOnce() -> Result<T> + Send + 'static,
{
    let task = tokio::task::spawn_blocking(work);
    async { task.await.map_err(Error::store)? }
}
