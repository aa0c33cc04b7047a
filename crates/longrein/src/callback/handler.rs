//! One of the user's async closures, with its type erased.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::BoxError;
use crate::opaque::Opaque;

/// An async function from `A` to `R`, cloned for each call.
///
/// Its bounds are spelled out wherever one is taken, since an async closure's argument is not inferred
/// through a trait of ours.
pub(crate) struct Handler<A, R>(Opaque<Erased<A, R>>);

type Erased<A, R> = dyn Fn(A) -> BoxFuture<'static, Result<R, BoxError>> + Send + Sync;

/// The error of a callback that panicked. The panic hook has reported the details.
#[derive(Debug, thiserror::Error)]
#[error("it panicked")]
pub(crate) struct Panicked;

impl<A: Send + 'static, R: 'static> Handler<A, R> {
    pub(crate) fn new<F, Fut>(callback: F) -> Self
    where
        F: FnOnce(A) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        Self(Opaque(Arc::new(move |argument| callback.clone()(argument).boxed())))
    }

    /// None of the user's code runs until this is polled, and a panic in it is an error.
    pub(crate) fn call(
        &self,
        argument: A,
    ) -> impl Future<Output = Result<R, BoxError>> + Send + use<A, R> {
        let callback = self.0.clone();
        let call = AssertUnwindSafe(async move { callback(argument).await });
        call.catch_unwind().map(|returned| returned.unwrap_or_else(|_| Err(Panicked.into())))
    }
}

impl<A, R> Clone for Handler<A, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A, R> std::fmt::Debug for Handler<A, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
