//! The span of a query.

use longrein_protocol::{ResultMessage, SessionId};
use tracing::{Instrument, Span};

use super::ending::Ending;
use super::operation::Operation;
use super::usage::Spent;
use crate::Result;

/// A run's span, which closes when this is dropped. The default has none, as for a conversation.
#[derive(Default)]
pub(crate) struct RunSpan {
    operation: Operation,
    so_far: Account,
}

#[derive(Default)]
struct Account {
    session: Option<SessionId>,
    spent: Spent,
    ending: Option<Ending>,
}

impl RunSpan {
    /// Opens it under the current span.
    pub(crate) fn begin() -> Self {
        Self { operation: Operation::run(), so_far: Account::default() }
    }

    /// Starts the run's session inside it. If that fails, so has the run.
    pub(crate) async fn start<T>(&mut self, start: impl Future<Output = Result<T>>) -> Result<T> {
        let started = start.instrument(self.span().clone()).await;
        started.inspect_err(|error| self.on_turn_ended(error.into()))
    }

    pub(super) fn span(&self) -> &Span {
        self.operation.span()
    }

    /// Counts what the session did before it heard of the run, as a resumed call's turn may have.
    pub(super) fn take_over(&mut self, earlier: &mut Self) {
        self.so_far = std::mem::take(&mut earlier.so_far);
    }

    pub(super) fn on_result(&mut self, result: &ResultMessage) {
        self.so_far.session = Some(result.session_id.clone());
        self.so_far.spent.add(result);
    }

    /// A run ends as its first turn that failed did, or else as its last.
    pub(super) fn on_turn_ended(&mut self, ending: Ending) {
        if self.so_far.ending.as_ref().and_then(Ending::error_type).is_none() {
            self.so_far.ending = Some(ending);
        }
    }
}

impl Drop for RunSpan {
    fn drop(&mut self) {
        let Account { session, spent, ending } = &self.so_far;
        let operation = std::mem::take(&mut self.operation);
        operation.record_session(session.as_ref());
        spent.record(operation.span());
        operation.end(ending.as_ref().unwrap_or(&Ending::Interrupted));
    }
}
