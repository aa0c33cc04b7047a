//! The embedded engine, as tasks in this process.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::{Stream, StreamExt};
use longrein_engine::{Link, Resources};
use longrein_protocol::{EngineFrame, HostFrame};

use crate::{Error, Options, Result, Transport, Wait};

pub(super) struct Embedded(Link);

impl Embedded {
    pub(super) async fn start(options: &Options) -> Result<Self> {
        let mut resources = Resources::default().store_timeout(options.host.store_timeout);
        if let Some(table) = &options.model_table {
            resources = resources.models(table.clone());
        }
        if let Some(store) = &options.host.session_store {
            resources = resources.sessions(store.clone());
        }
        let mut config = (*options.config).clone();
        // A spare of this engine is never claimed in place.
        config.await_claim = false;
        longrein_engine::start(config, resources).await.map(Self).map_err(refusal)
    }
}

impl Stream for Embedded {
    type Item = Result<EngineFrame>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx).map(|frame| frame.map(Ok))
    }
}

impl Transport for Embedded {
    fn send(&mut self, frame: HostFrame) {
        self.0.send(frame);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

/// Not a `From`, which would put the engine's error in the public API.
fn refusal(error: longrein_engine::Error) -> Error {
    use longrein_engine::Error as Start;

    match error {
        Start::Unsupported { option, reason } => Error::unsupported(option, reason),
        Start::UnsupportedValue { option, value } => {
            Error::unsupported(option, format!("the embedded engine lacks {value}"))
        }
        Start::Sessions(longrein_sessions::Error::Timeout(limit)) => {
            Error::Timeout { waiting_for: Wait::Store, limit }
        }
        Start::Sessions(error) => error.into(),
        Start::Settings(error) => error.into(),
        error => Error::Invalid(error.to_string()),
    }
}
