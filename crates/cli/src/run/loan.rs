//! Lending the terminal to prompts, so that nothing is printed over them.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{mpsc, oneshot};

/// Lets a prompt begin.
pub(super) struct Loan(pub(super) oneshot::Sender<()>);

/// Resolves when the prompt is over.
type Return = oneshot::Receiver<()>;

/// The side that prints the run.
pub(super) struct Lender {
    borrower: Borrower,
    requests: mpsc::UnboundedReceiver<(Loan, Return)>,
    open: FuturesUnordered<Return>,
}

impl Lender {
    pub(super) fn new() -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        Self { borrower: Borrower(sender), requests, open: FuturesUnordered::new() }
    }

    pub(super) fn borrower(&self) -> Borrower {
        self.borrower.clone()
    }

    pub(super) fn is_lent(&self) -> bool {
        !self.open.is_empty()
    }

    /// The next prompt that wants the terminal, or `None` when one gives it back.
    pub(super) async fn next(&mut self) -> Option<Loan> {
        tokio::select! {
            Some((loan, returned)) = self.requests.recv() => {
                self.open.push(returned);
                Some(loan)
            }
            Some(_) = self.open.next() => None,
        }
    }
}

/// The side that prompts.
#[derive(Clone)]
pub(super) struct Borrower(mpsc::UnboundedSender<(Loan, Return)>);

impl Borrower {
    pub(super) async fn borrow_for<T>(&self, prompt: impl Future<Output = T>) -> T {
        let (start, started) = oneshot::channel();
        let (_held, returned) = oneshot::channel();
        // These fail only when the lender is gone, and then nothing else prints.
        _ = self.0.send((Loan(start), returned));
        _ = started.await;
        prompt.await
    }
}
