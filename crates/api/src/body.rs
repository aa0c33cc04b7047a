//! A request's body, as pieces of buffers that exist already.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Frame, SizeHint};

/// The field that ends a cached prefix.
const CACHE_MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;

#[derive(Debug, Default)]
pub(crate) struct Body {
    pieces: VecDeque<Bytes>,
    len: usize,
}

impl Body {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, piece: impl Into<Bytes>) {
        let piece = piece.into();
        self.len += piece.len();
        self.pieces.push_back(piece);
    }

    /// Adds `json`, with a cache mark in each object that ends just before one of `ends`.
    pub(crate) fn push_marked(&mut self, json: &Bytes, ends: impl IntoIterator<Item = usize>) {
        let mut from = 0;
        for end in ends {
            let brace = end - 1;
            self.push(json.slice(from..brace));
            self.push(CACHE_MARK);
            from = brace;
        }
        self.push(json.slice(from..));
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let Some(piece) = self.pieces.pop_front() else { return Poll::Ready(None) };
        self.len -= piece.len();
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.pieces.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.len as u64)
    }
}
