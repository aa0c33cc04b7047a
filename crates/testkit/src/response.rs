//! HTTP responses, sound and broken.

use std::future::{pending, ready};
use std::io;

use futures_util::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_TYPE, RETRY_AFTER};
use serde_json::{Value, json};

use crate::message::{self, Events, event, new_id};
use crate::{Fault, Reply, Request};

type Body = UnsyncBoxBody<Bytes, io::Error>;
pub(crate) type Response = hyper::Response<Body>;

const OVERLOADED: u16 = 529;

/// Serves `reply`, or `fault` in its place. An `Err` drops the connection.
pub(crate) async fn scripted(
    request: &Request,
    reply: &Reply,
    fault: Option<Fault>,
) -> io::Result<Response> {
    // Even a sleep of zero would last until the timer's next tick.
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }
    match fault {
        Some(Fault::Status(status)) => error(status, &format!("scripted {status}")),
        Some(Fault::BadRequest(message)) => error(400, message),
        Some(Fault::RateLimit { retry_after }) => {
            let seconds = retry_after.as_secs() + u64::from(retry_after.subsec_nanos() > 0);
            let mut response = error(429, "scripted rate limit")?;
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
            Ok(response)
        }
        _ if request.body()["stream"] == true => {
            let body = streamed(message::events(reply, request.model()), fault);
            respond(200, "text/event-stream", &new_id("req"), body)
        }
        Some(Fault::ErrorEvent) => error(OVERLOADED, "Overloaded"),
        Some(fault) => Err(break_off(fault).await),
        None => json(&message::whole(reply, request.model())),
    }
}

pub(crate) fn json(value: &Value) -> io::Result<Response> {
    respond(200, "application/json", &new_id("req"), complete(value.to_string()))
}

pub(crate) fn error(status: u16, message: &str) -> io::Result<Response> {
    let request_id = new_id("req");
    let mut body = error_body(status, message);
    body["request_id"] = request_id.as_str().into();
    respond(status, "application/json", &request_id, complete(body.to_string()))
}

fn error_body(status: u16, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        OVERLOADED => "overloaded_error",
        ..500 => "invalid_request_error",
        _ => "api_error",
    };
    json!({ "type": "error", "error": { "type": kind, "message": message } })
}

fn respond(status: u16, content_type: &str, request_id: &str, body: Body) -> io::Result<Response> {
    hyper::Response::builder()
        .status(status)
        .header(CONTENT_TYPE, content_type)
        .header("request-id", request_id)
        .body(body)
        .map_err(io::Error::other)
}

fn complete(text: String) -> Body {
    Full::from(text).map_err(|never| match never {}).boxed_unsync()
}

fn streamed(Events { mut text, break_at, keep_alive }: Events, fault: Option<Fault>) -> Body {
    let Some(fault) = fault else { return kept_alive(text, keep_alive) };
    text.truncate(break_at);
    if fault == Fault::ErrorEvent {
        return complete(text + &event(&error_body(OVERLOADED, "Overloaded")));
    }
    let start = stream::once(ready(Ok(Frame::data(text.into()))));
    let end = stream::once(async move { Err(break_off(fault).await) });
    StreamBody::new(start.chain(end)).boxed_unsync()
}

fn kept_alive(mut text: String, (at, seconds): (usize, u64)) -> Body {
    if seconds == 0 {
        return complete(text);
    }
    let pings = stream::iter(0..seconds).then(|_| async {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        event(&json!({ "type": "ping" }))
    });
    let rest = text.split_off(at);
    let pieces = stream::iter([text]).chain(pings).chain(stream::iter([rest]));
    StreamBody::new(pieces.map(|piece| Ok(Frame::data(piece.into())))).boxed_unsync()
}

async fn break_off(fault: Fault) -> io::Error {
    if fault == Fault::Stall {
        return pending().await;
    }
    // hyper writes out what it has only when the body is pending.
    tokio::task::yield_now().await;
    io::ErrorKind::ConnectionAborted.into()
}
