//! The queue between the connection and one stream of messages.
//!
//! Control frames share a pipe with messages, so the connection can never wait for a slow reader.
//! What a reader leaves unread goes to disk instead, and nothing is dropped.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use longrein_protocol::{BlockDelta, Delta, Message, PartialMessage, StreamEvent};

use super::spill::{Extent, Spill};
use crate::{Error, Outcome, Result};

/// About how many unread bytes stay in memory.
const IN_MEMORY: usize = 1 << 20;

pub(crate) fn mailbox(limit: u64) -> (Outbox, Inbox) {
    let queue = Arc::new(Mutex::new(Queue { limit, readers: 1, ..Queue::default() }));
    (Outbox(Arc::clone(&queue)), Inbox { queue, outcome: None })
}

#[expect(clippy::large_enum_variant, reason = "nearly every item is a message")]
enum Item {
    Message(Message),
    /// Messages that are on disk.
    Spilled(Extent),
    /// A turn ended.
    Ended(Box<Ending>),
}

pub(crate) struct Ending {
    pub(crate) outcome: Result<Outcome>,
    /// Whether the host asked for the turn, rather than the engine starting it.
    pub(crate) prompted: bool,
}

#[derive(Default)]
struct Queue {
    /// What is read first. Only a batch that was just read back is in memory here.
    older: VecDeque<Item>,
    recent: VecDeque<Item>,
    recent_bytes: usize,
    spill: Spill,
    limit: u64,
    readers: usize,
    wakers: Vec<Waker>,
    closed: bool,
}

impl Queue {
    fn spill_recent(&mut self) -> Result<()> {
        let mut run = Vec::new();
        while let Some(item) = self.recent.pop_front() {
            match item {
                Item::Message(message) => run.push(message),
                other => self.older.push_back(other),
            }
            if !run.is_empty() && !matches!(self.recent.front(), Some(Item::Message(_))) {
                match self.spill.write(&run) {
                    Ok(extent) => self.older.push_back(Item::Spilled(extent)),
                    Err(error) => {
                        self.older.extend(run.into_iter().map(Item::Message));
                        return Err(Error::connection(format!(
                            "cannot keep unread messages on disk: {error}"
                        )));
                    }
                }
                run.clear();
            }
        }
        self.recent_bytes = 0;
        if self.spill.unread() > self.limit {
            return Err(Error::TooLarge {
                what: "the unread messages",
                limit: self.limit,
                option: "max_backlog",
            });
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<Item> {
        if self.older.is_empty() {
            std::mem::swap(&mut self.older, &mut self.recent);
            self.recent_bytes = 0;
        }
        self.older.pop_front()
    }
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The connection's end. Dropping it ends the stream.
pub(crate) struct Outbox(Arc<Mutex<Queue>>);

impl Outbox {
    /// Adds a message. Readers hear of it at the next [`wake`](Self::wake), so that a burst wakes
    /// them once.
    pub(crate) fn push(&self, message: Message) -> Result<()> {
        let mut queue = lock(&self.0);
        if queue.readers == 0 {
            return Ok(());
        }
        let spilled = if queue.recent_bytes > IN_MEMORY { queue.spill_recent() } else { Ok(()) };
        queue.recent_bytes += weight(&message);
        queue.recent.push_back(Item::Message(message));
        spilled
    }

    pub(crate) fn end_turn(&self, ending: Ending) {
        lock(&self.0).recent.push_back(Item::Ended(Box::new(ending)));
    }

    pub(crate) fn wake(&self) {
        let mut queue = lock(&self.0);
        if queue.closed || !queue.recent.is_empty() {
            let wakers = std::mem::take(&mut queue.wakers);
            drop(queue);
            wakers.into_iter().for_each(Waker::wake);
        }
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        lock(&self.0).closed = true;
        self.wake();
    }
}

/// Roughly the memory that a message holds.
fn weight(message: &Message) -> usize {
    struct Count(usize);
    impl std::io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut count = Count(2 * size_of::<Message>());
    // Deltas are too many to encode each.
    if let Message::StreamEvent(PartialMessage {
        event: StreamEvent::ContentBlockDelta(BlockDelta { delta, .. }),
        ..
    }) = message
    {
        match delta {
            Delta::Text(delta) => return count.0 + delta.text.len(),
            Delta::Thinking(delta) => return count.0 + delta.thinking.len(),
            Delta::InputJson(delta) => return count.0 + delta.partial_json.len(),
            _ => {}
        }
    }
    _ = serde_json::to_writer(&mut count, message);
    count.0
}

/// A reader's end. When the last is dropped, messages are discarded.
pub(crate) struct Inbox {
    queue: Arc<Mutex<Queue>>,
    /// What the turns that this reader has passed add up to.
    outcome: Option<Result<Outcome>>,
}

impl Inbox {
    pub(crate) fn another_reader(&self) -> Self {
        lock(&self.queue).readers += 1;
        Self { queue: Arc::clone(&self.queue), outcome: None }
    }

    /// A new mailbox with the same limit.
    pub(crate) fn sibling(&self) -> (Outbox, Inbox) {
        mailbox(lock(&self.queue).limit)
    }

    pub(crate) fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Message>>> {
        loop {
            let mut queue = lock(&self.queue);
            let ending = match queue.pop() {
                Some(Item::Message(message)) => return Poll::Ready(Some(Ok(message))),
                Some(Item::Ended(ending)) => *ending,
                Some(Item::Spilled(extent)) => match queue.spill.read(extent) {
                    Ok(messages) => {
                        messages
                            .into_iter()
                            .rev()
                            .for_each(|message| queue.older.push_front(Item::Message(message)));
                        continue;
                    }
                    Err(error) => Ending { outcome: Err(Error::connection(error)), prompted: true },
                },
                None if queue.closed => return Poll::Ready(None),
                None => {
                    if !queue.wakers.iter().any(|waker| waker.will_wake(cx.waker())) {
                        queue.wakers.push(cx.waker().clone());
                    }
                    return Poll::Pending;
                }
            };
            drop(queue);
            if let Some(error) = self.pass(ending) {
                return Poll::Ready(Some(Err(error)));
            }
        }
    }

    /// Adds a turn to the outcome, and returns the error that the stream yields for it.
    fn pass(&mut self, Ending { outcome, prompted }: Ending) -> Option<Error> {
        let error = match &outcome {
            Ok(outcome) => outcome.is_error().then(|| Error::Incomplete(Box::new(outcome.clone()))),
            Err(error) => Some(error.clone()),
        };
        // A later turn must not hide a failure, and one of the engine's must not hide anything.
        let replaces = match &self.outcome {
            None | Some(Ok(Outcome::Completed(_))) => true,
            Some(Ok(earlier)) => !earlier.is_error() && (prompted || error.is_some()),
            Some(Err(_)) => false,
        };
        if replaces {
            self.outcome = Some(outcome);
        }
        error
    }

    pub(crate) async fn outcome(&mut self) -> Result<Outcome> {
        std::future::poll_fn(|cx| {
            while ready!(self.poll_next(cx)).is_some() {}
            Poll::Ready(())
        })
        .await;
        self.outcome.take().unwrap_or(Err(Error::Closed))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        let mut queue = lock(&self.queue);
        queue.readers -= 1;
        if queue.readers == 0 {
            *queue = Queue::default();
        }
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").finish_non_exhaustive()
    }
}
