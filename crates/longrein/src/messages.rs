//! What every stream of messages offers.

/// Implements it for a type that has an `inbox`.
macro_rules! message_stream {
    ($name:ident) => {
        impl $name {
            /// The next message. It is safe to cancel.
            ///
            /// A result is followed by an `Err` if its turn failed or hit a limit. An `Err` by
            /// itself means that there will be no result.
            pub async fn next(&mut self) -> Option<$crate::Result<$crate::Message>> {
                std::future::poll_fn(|cx| self.inbox.poll_next(cx)).await
            }
        }

        impl futures_util::Stream for $name {
            type Item = $crate::Result<$crate::Message>;

            fn poll_next(
                mut self: std::pin::Pin<&mut Self>,
                cx: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Option<Self::Item>> {
                self.inbox.poll_next(cx)
            }
        }
    };
    ($name:ident, finishes) => {
        message_stream!($name);

        impl $name {
            /// Waits for the end, discarding unread messages. It is `Ok` for every result, and
            /// `Err` only when there is none.
            pub async fn outcome(mut self) -> $crate::Result<$crate::Outcome> {
                self.inbox.outcome().await
            }

            /// Waits for the end, discarding unread messages. It is `Ok` only if the agent
            /// completed its work; any other [`Outcome`](crate::Outcome) is in the error.
            pub async fn finish(self) -> $crate::Result<$crate::ResultMessage> {
                self.outcome().await?.completed()
            }
        }
    };
}

pub(crate) use message_stream;
