//! A request's body, as pieces of buffers that exist already.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Frame, SizeHint};

/// The field that ends a cached prefix.
const CACHE_MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;

/// Shorter pieces are copied together. hyper writes at most 16 at a time, and each write is a
/// system call and a packet.
const WORTH_SHARING: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct Body {
    pieces: VecDeque<Bytes>,
    /// What follows `pieces`.
    copied: Vec<u8>,
    len: usize,
}

impl Body {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, piece: impl Into<Bytes>) {
        let piece = piece.into();
        self.len += piece.len();
        if piece.len() < WORTH_SHARING {
            self.copied.extend_from_slice(&piece);
        } else {
            let copied = self.take_copied();
            self.pieces.extend(copied.into_iter().chain([piece]));
        }
    }

    fn take_copied(&mut self) -> Option<Bytes> {
        (!self.copied.is_empty()).then(|| std::mem::take(&mut self.copied).into())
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
        let Some(piece) = self.pieces.pop_front().or_else(|| self.take_copied()) else {
            return Poll::Ready(None);
        };
        self.len -= piece.len();
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.len == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.len as u64)
    }
}
