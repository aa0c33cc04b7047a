//! A reply as it arrives.

mod assemble;
mod attempt;
mod decode;
mod sse;
mod stream;

use longrein_protocol::{ApiMessage, StreamEvent, ToolUseId, Usage};

pub use stream::ReplyStream;

use crate::{Error, Fallback, Model, Retry};

/// One step on the way to a reply.
#[derive(Debug, Clone)]
pub enum Event {
    /// An event as the API sent it, pings included.
    Stream(StreamEvent),
    /// The reply so far, with a block that is now complete as its only content. This comes just
    /// before the block's `content_block_stop`.
    Block(Box<ApiMessage>),
    /// An attempt failed after the model had begun. A retry, a fallback or the error follows.
    Discarded(Box<Discarded>),
    /// The reply starts again. Discard every event and block so far.
    Retry(Retry),
    /// The reply starts again on another model. Discard every event and block so far.
    Fallback(Box<Fallback>),
    /// The reply is whole, and its tool calls can be run. Nothing follows.
    Done(Box<Reply>),
}

/// An attempt that failed, and has to be paid for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Discarded {
    /// The model that was asked.
    pub model: Model,
    /// Its tokens. The API counts the output only at the end, so that is estimated from its size.
    pub usage: Usage,
    /// The failure.
    pub error: Error,
}

/// A whole reply.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Its content, stop reason and usage.
    pub message: ApiMessage,
    /// The tool calls in it that must not be run. Each still needs a result.
    pub broken_calls: Vec<BrokenCall>,
    /// The model that was asked for it, which may be a fallback.
    pub model: Model,
    /// The API's id for the request.
    pub request_id: Option<String>,
}

/// A tool call whose input is not a whole JSON object. Its block has an empty input.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokenCall {
    /// The call.
    pub id: ToolUseId,
    /// What the model wrote.
    pub json: String,
    /// Whether that ends too early, as it does at the output limit, rather than being malformed.
    pub cut_short: bool,
    /// What is wrong with it.
    pub reason: String,
}
