//! What the scripted model says, and how saying it can fail.

use std::time::Duration;

use serde_json::{Value, json};

use crate::message::signature;

/// One turn of the scripted model.
///
/// ```
/// use longrein_testkit::{Fault, Reply};
/// use serde_json::json;
///
/// let two_calls_at_once = Reply::thinking("Both files matter.")
///     .and(Reply::tool("Read", json!({ "file_path": "a.txt" })))
///     .and(Reply::tool("Read", json!({ "file_path": "b.txt" })));
/// let third_time_lucky = Reply::text("Hello").fail_first(2, Fault::Status(529));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Reply {
    pub(crate) parts: Vec<Part>,
    pub(crate) delay: Duration,
    pub(crate) stop_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
    /// The input tokens that are read from the cache, and those written to it.
    pub(crate) cached: Option<(u64, u64)>,
    pub(crate) ping: bool,
    pub(crate) keep_alive: Duration,
    faults: Vec<(usize, Fault)>,
}

#[derive(Debug, Clone)]
pub(crate) enum Part {
    Block(Value),
    Deltas { count: usize, chunk: String },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self { input_tokens: 100, output_tokens: 20 }
    }
}

/// A way for a request to fail.
///
/// A stream breaks after the first delta of its first text block, or of its first block if it has
/// no text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// This HTTP status, with the API's error body for it.
    Status(u16),
    /// Status 400, with this message.
    BadRequest(&'static str),
    /// Status 429 with a `retry-after` header.
    RateLimit {
        /// How long the client is told to wait. The header rounds it up to seconds.
        retry_after: Duration,
    },
    /// The connection drops in the middle of the stream, or before a reply that is not streamed.
    Cut,
    /// The server goes silent at that point instead, and keeps the connection open.
    Stall,
    /// The stream ends in an `overloaded_error` event. Without a stream, the status is 529.
    ErrorEvent,
}

impl Reply {
    fn of(parts: Vec<Part>) -> Self {
        let (delay, faults) = (Duration::ZERO, Vec::new());
        let keep_alive = Duration::ZERO;
        Self {
            parts,
            delay,
            stop_reason: None,
            usage: None,
            cached: None,
            ping: false,
            keep_alive,
            faults,
        }
    }

    /// A text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self::deltas(1, text)
    }

    /// One text block of `count` times `chunk`, streamed a chunk at a time.
    pub fn deltas(count: usize, chunk: impl Into<String>) -> Self {
        Self::of(vec![Part::Deltas { count, chunk: chunk.into() }])
    }

    /// A tool call. It gets a new id each time that it is served.
    pub fn tool(name: impl Into<String>, input: Value) -> Self {
        Self::block(json!({ "type": "tool_use", "name": name.into(), "input": input }))
    }

    /// A thinking block, signed so that the server notices if it comes back altered.
    pub fn thinking(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::block(json!({ "type": "thinking", "thinking": text, "signature": signature(&text) }))
    }

    /// Any content block, such as a server tool's call or result, or redacted thinking.
    pub fn block(block: Value) -> Self {
        Self::of(vec![Part::Block(block)])
    }

    /// Fails with this HTTP status, however often it is retried.
    pub fn error(status: u16) -> Self {
        Self::of(Vec::new()).fail_first(usize::MAX, Fault::Status(status))
    }

    /// Appends the blocks of `other`. Its modifiers apply too, as if called on the whole.
    pub fn and(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self.delay += other.delay;
        self.stop_reason = other.stop_reason.or(self.stop_reason);
        self.usage = other.usage.or(self.usage);
        self.cached = other.cached.or(self.cached);
        self.ping |= other.ping;
        self.keep_alive += other.keep_alive;
        self.faults.extend(other.faults);
        self
    }

    /// Waits this much longer before the first byte of each response.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delay += delay;
        self
    }

    /// Sets the stop reason. The default is `tool_use` with a tool call, and `end_turn` without.
    pub fn stop_reason(mut self, reason: impl Into<String>) -> Self {
        self.stop_reason = Some(reason.into());
        self
    }

    /// Sets the token counts. The defaults are 100 and 20.
    pub fn usage(mut self, input_tokens: u64, output_tokens: u64) -> Self {
        self.usage = Some(Usage { input_tokens, output_tokens });
        self
    }

    /// Sets how many more input tokens are read from the prompt cache, and written to it. The
    /// default is none.
    pub fn cached(mut self, read_tokens: u64, written_tokens: u64) -> Self {
        self.cached = Some((read_tokens, written_tokens));
        self
    }

    /// Sends nothing but a `ping` each second for this long, after `message_start`, as a gateway
    /// does while the model is silent.
    pub fn keep_alive(mut self, duration: Duration) -> Self {
        self.keep_alive = duration;
        self
    }

    /// Puts a `ping` event in the stream, after `message_start`.
    pub fn ping(mut self) -> Self {
        self.ping = true;
        self
    }

    /// Fails the first `times` requests for this reply, counted over all sessions.
    ///
    /// Call it again for faults that follow those.
    pub fn fail_first(mut self, times: usize, fault: Fault) -> Self {
        self.faults.push((times, fault));
        self
    }

    /// The fault that follows `attempts` earlier requests.
    pub(crate) fn fault_at(&self, mut attempts: usize) -> Option<Fault> {
        for &(times, fault) in &self.faults {
            match attempts.checked_sub(times) {
                Some(rest) => attempts = rest,
                None => return Some(fault),
            }
        }
        None
    }
}
