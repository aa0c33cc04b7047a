//! One try at a reply: one HTTP response, read to its end.

use std::collections::VecDeque;
use std::time::Duration;

use longrein_protocol::Usage;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::time::timeout;

use super::assemble::Assembler;
use super::{Event, Reply, decode, sse};
use crate::endpoint::Endpoint;
use crate::error::request_id;
use crate::limits::MAX_REPLY_BYTES;
use crate::request::Purpose;
use crate::{Error, Model, Request};

/// A connection can be used again only once its response has ended, which is worth a short wait.
const END_OF_BODY_WAIT: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Attempt {
    response: Response,
    idle_timeout: Duration,
    received: usize,
    decoder: sse::Decoder,
    assembler: Assembler,
}

impl Attempt {
    pub(super) async fn start(
        endpoint: &Endpoint,
        request: &Request,
        model: &Model,
    ) -> Result<Self, Error> {
        let (body, betas) = request.render(model, Purpose::Stream);
        let response = endpoint.post("/v1/messages", &betas, body).await?;
        if let Some(kind) = response.headers().get(CONTENT_TYPE)
            && !kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream")
        {
            return Err(Error::lasting(format!(
                "the response is {kind:?}, not an event stream: check ANTHROPIC_BASE_URL and any \
                 proxy"
            )));
        }
        Ok(Self {
            response,
            idle_timeout: endpoint.idle_timeout,
            received: 0,
            decoder: sse::Decoder::default(),
            assembler: Assembler::default(),
        })
    }

    pub(super) fn request_id(&self) -> Option<String> {
        request_id(self.response.headers())
    }

    pub(super) fn usage_so_far(&self) -> Option<Usage> {
        self.assembler.usage_so_far()
    }

    /// Waits for more bytes and queues their events. Returns the reply once it is whole.
    pub(super) async fn read(
        &mut self,
        model: &Model,
        queue: &mut VecDeque<Event>,
    ) -> Result<Option<Reply>, Error> {
        if self.assembler.is_complete() {
            let _ = timeout(END_OF_BODY_WAIT, self.response.chunk()).await;
            let (message, broken_calls) = self.assembler.finish()?;
            let (model, request_id) = (model.clone(), self.request_id());
            return Ok(Some(Reply { message, broken_calls, model, request_id }));
        }
        let bytes = timeout(self.idle_timeout, self.response.chunk())
            .await
            .map_err(|_| {
                Error::broken(format!("the reply was silent for {:?}", self.idle_timeout))
            })?
            .map_err(Error::connection)?
            .ok_or_else(|| Error::broken("the reply ended before it was complete"))?;
        self.received += bytes.len();
        if self.received > MAX_REPLY_BYTES {
            return Err(Error::lasting(format!("the reply is over {MAX_REPLY_BYTES} bytes")));
        }
        self.decoder.feed(&bytes, |data| {
            // Some gateways add a marker of their own after the end.
            if self.assembler.is_complete() {
                return Ok(());
            }
            self.assembler.accept(decode::event(data)?, queue)
        })?;
        Ok(None)
    }
}
