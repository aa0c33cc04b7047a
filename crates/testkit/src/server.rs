//! Connections and routes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Request;
use crate::outline::Outline;
use crate::response::{self, Response};
use crate::script::Scripts;

/// Roughly the ratio for English text.
const BYTES_PER_TOKEN: usize = 4;

/// What the server shares with its handle.
#[derive(Debug)]
pub(crate) struct State {
    pub(crate) scripts: Scripts,
    pub(crate) requests: watch::Sender<Vec<Request>>,
    pub(crate) skims: AtomicBool,
}

impl State {
    pub(crate) fn new(scripts: Scripts) -> Self {
        Self { scripts, requests: watch::Sender::default(), skims: AtomicBool::new(false) }
    }
}

/// Serves until dropped, which also closes every connection.
pub(crate) async fn serve(listener: TcpListener, state: Arc<State>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(connections.spawn(converse(stream, Arc::clone(&state)))),
                // Out of descriptors, most likely. Let other tasks run and free some.
                Err(_) => tokio::task::yield_now().await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn converse(stream: TcpStream, state: Arc<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let service = service_fn(|request| route(request, &state));
    let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    connection.await.map_err(io::Error::other)
}

async fn route(request: hyper::Request<Incoming>, state: &State) -> io::Result<Response> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    match (head.method, head.uri.path()) {
        (Method::POST, "/v1/messages") => answer(head.headers, &body, state).await,
        (Method::POST, "/v1/messages/count_tokens") => {
            response::json(&json!({ "input_tokens": body.len().div_ceil(BYTES_PER_TOKEN) }))
        }
        (method, path) => response::error(404, &format!("{method} {path} is not scripted")),
    }
}

async fn answer(headers: HeaderMap, body: &[u8], state: &State) -> io::Result<Response> {
    let skimmed = state.skims.load(Ordering::Relaxed).then(|| Outline::of(body)).flatten();
    let request = match &skimmed {
        Some(outline) => Request::skimmed(headers, outline),
        None => Request::receive(headers, body),
    };
    // Settled before the request shows, so that a test that has seen it cannot change its reply.
    let step = match (request.rejection(), skimmed) {
        (Some(reason), _) => Err(reason),
        (None, Some(outline)) => Ok(state.scripts.after(outline.assistant_turns())),
        (None, None) => Ok(state.scripts.next(request.body())),
    };
    state.requests.send_modify(|requests| requests.push(request.clone()));
    match step {
        Ok((reply, fault)) => response::scripted(&request, &reply, fault).await,
        Err(reason) => response::error(400, reason),
    }
}
