//! Engines that are started before their prompt is known.
//!
//! The large futures are boxed, as in `connection::start`, to keep them out of users' builds.

mod claim;
mod pool;
mod shelf;
mod spare;

use std::ops::Deref;

pub use claim::Claim;
pub use pool::{Pool, PoolOptions};
pub use spare::{Spare, prewarm};

use crate::trace::RunSpan;
use crate::{Client, Controls, Input, Options, Query, Result};

/// Starts a session now, so that its first prompt need not wait for that.
pub async fn startup(options: Options) -> Result<Warm> {
    Ok(Warm(Client::connect(options).await?))
}

/// A session that has started and has had no prompt. Dropping it ends the session. It dereferences to
/// its [`Controls`].
#[derive(Debug)]
#[doc(alias = "WarmQuery")]
pub struct Warm(Client);

impl Warm {
    /// Runs `input` on it, as [`query`](crate::query) would.
    pub fn query(self, input: impl Into<Input>) -> Query {
        self.0.into_query(input.into(), RunSpan::begin())
    }

    /// Holds a conversation on it.
    pub fn into_client(self) -> Client {
        self.0
    }
}

impl Deref for Warm {
    type Target = Controls;

    fn deref(&self) -> &Controls {
        &self.0
    }
}
