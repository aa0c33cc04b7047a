//! Keeping a call from overtaking a deferred one, though both were taken up together.

use tokio::sync::oneshot;

/// Calls that are taken up together.
#[derive(Default)]
pub(crate) struct Line {
    last: Option<oneshot::Receiver<()>>,
}

impl Line {
    pub(crate) fn join(&mut self) -> Place {
        let (behind, last) = oneshot::channel();
        Place { ahead: self.last.replace(last), behind }
    }
}

/// A call's place in a [`Line`].
pub(crate) struct Place {
    ahead: Option<oneshot::Receiver<()>>,
    behind: oneshot::Sender<()>,
}

impl Place {
    /// Whether a call ahead was deferred, as soon as that is known of them all.
    pub(super) async fn wait_for_deferrals(self, is_deferred: bool) -> bool {
        let is_held_up = match self.ahead {
            Some(ahead) => ahead.await.is_ok(),
            None => false,
        };
        if is_held_up || is_deferred {
            // The last call has nobody behind it.
            _ = self.behind.send(());
        }
        is_held_up
    }
}
