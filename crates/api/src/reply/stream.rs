//! Attempts, one after another, as one stream of events.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{fmt, mem};

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt};

use super::attempt::Attempt;
use super::{Discarded, Event, Reply};
use crate::retry::Retries;
use crate::{Client, Error, Fallback, Model, Request};

/// The events of one reply. The last item is [`Event::Done`] or an error.
///
/// Dropping it aborts the request.
#[must_use = "nothing is sent until the stream is read"]
pub struct ReplyStream {
    queue: VecDeque<Event>,
    state: State,
}

enum State {
    Idle(Box<Exchange>),
    /// The future is kept here so that a read can be cancelled and taken up again.
    Busy(BoxFuture<'static, (VecDeque<Event>, State)>),
    Failed(Error),
    Ended,
}

impl ReplyStream {
    pub(crate) fn new(client: Client, request: Request) -> Self {
        let model = client.model(request.options.model.as_deref());
        let fallbacks = request.options.fallback_models.iter().map(|name| client.model(Some(name)));
        let exchange = Exchange {
            fallbacks: fallbacks.filter(|fallback| fallback.name != model.name).collect(),
            model,
            retries: Retries::new(client.max_retries),
            delay: Duration::ZERO,
            attempt: None,
            client,
            request,
        };
        Self { queue: VecDeque::new(), state: State::Idle(Box::new(exchange)) }
    }

    /// The next event. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Option<Result<Event, Error>> {
        StreamExt::next(self).await
    }

    /// Skips to the whole reply.
    pub async fn finish(self) -> Result<Reply, Error> {
        self.finish_while(|_| true).await
    }

    /// Like [`finish`](Self::finish), but gives up at a discarded attempt unless `goes_on`.
    pub async fn finish_while(
        mut self,
        mut goes_on: impl FnMut(&Discarded) -> bool,
    ) -> Result<Reply, Error> {
        while let Some(event) = self.next().await {
            match event? {
                Event::Done(reply) => return Ok(*reply),
                Event::Discarded(attempt) if !goes_on(&attempt) => return Err(attempt.error),
                _ => {}
            }
        }
        Err(Error::lasting("the reply has already been read"))
    }
}

impl Stream for ReplyStream {
    type Item = Result<Event, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { queue, state } = &mut *self;
        loop {
            if let Some(event) = queue.pop_front() {
                return Poll::Ready(Some(Ok(event)));
            }
            if let State::Busy(step) = state {
                (*queue, *state) = ready!(step.as_mut().poll(cx));
                continue;
            }
            match mem::replace(state, State::Ended) {
                State::Idle(exchange) => {
                    *state = State::Busy(Box::pin(exchange.step(mem::take(queue))))
                }
                State::Failed(error) => return Poll::Ready(Some(Err(error))),
                State::Busy(_) | State::Ended => return Poll::Ready(None),
            }
        }
    }
}

impl fmt::Debug for ReplyStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplyStream").finish_non_exhaustive()
    }
}

/// A request, and how far it has got.
struct Exchange {
    client: Client,
    request: Request,
    model: Model,
    fallbacks: VecDeque<Model>,
    retries: Retries,
    /// The wait before the next attempt.
    delay: Duration,
    attempt: Option<Attempt>,
}

impl Exchange {
    /// The request is let go before its reply is handed on, so that the conversation can then grow
    /// in place.
    async fn step(mut self: Box<Self>, mut queue: VecDeque<Event>) -> (VecDeque<Event>, State) {
        let state = match self.advance(&mut queue).await {
            Ok(None) => State::Idle(self),
            Ok(Some(reply)) => {
                queue.push_back(Event::Done(Box::new(reply)));
                State::Ended
            }
            Err(error) => match self.recover(error, &mut queue) {
                Ok(event) => {
                    queue.push_back(event);
                    State::Idle(self)
                }
                Err(error) => State::Failed(error),
            },
        };
        (queue, state)
    }

    async fn advance(&mut self, queue: &mut VecDeque<Event>) -> Result<Option<Reply>, Error> {
        if let Some(attempt) = &mut self.attempt {
            return attempt.read(&self.model, queue).await;
        }
        // Even a sleep of zero would last until the timer's next tick.
        if !self.delay.is_zero() {
            tokio::time::sleep(mem::take(&mut self.delay)).await;
        }
        // Boxed, so that each read does not pay for the size of this future.
        let start = Box::pin(Attempt::start(&self.client.endpoint, &self.request, &self.model));
        self.attempt = Some(start.await?);
        Ok(None)
    }

    fn recover(&mut self, mut error: Error, queue: &mut VecDeque<Event>) -> Result<Event, Error> {
        if let Some(attempt) = self.attempt.take() {
            error = self.client.endpoint.redact(error).with_request_id(attempt.request_id());
            if let Some(usage) = attempt.usage_so_far() {
                let (model, error) = (self.model.clone(), error.clone());
                queue.push_back(Event::Discarded(Box::new(Discarded { model, usage, error })));
            }
        }
        let error = match self.retries.after(error, !self.fallbacks.is_empty()) {
            Ok(retry) => {
                self.delay = retry.delay;
                return Ok(Event::Retry(retry));
            }
            Err(error) => error,
        };
        let Some(next) = self.fallbacks.pop_front().filter(|_| error.is_model_unavailable()) else {
            return Err(error);
        };
        self.retries = Retries::new(self.client.max_retries);
        let from = mem::replace(&mut self.model, next).name;
        Ok(Event::Fallback(Box::new(Fallback { from, to: self.model.name.clone(), error })))
    }
}
