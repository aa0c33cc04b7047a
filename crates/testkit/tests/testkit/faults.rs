//! Scripted failures.

use std::time::Duration;

use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use longrein_testkit::{Fault, Reply, ScriptedApi};

use crate::client::*;

async fn failing_once(fault: Fault) -> ScriptedApi {
    let reply = Reply::thinking("hm").and(Reply::deltas(3, "la")).fail_first(1, fault);
    ScriptedApi::start([reply]).await.unwrap()
}

/// The rest of a stream, after its first piece of text.
async fn broken_off(api: &ScriptedApi) -> Incoming {
    let mut body = send(api, hello(true)).await.into_body();
    let mut start = String::new();
    while !start.ends_with("\"text\":\"la\"}}\n\n") {
        let frame = body.frame().await.unwrap().unwrap();
        start += str::from_utf8(frame.data_ref().unwrap()).unwrap();
    }
    assert_eq!(start.matches("text_delta").count(), 1);
    body
}

#[tokio::test]
async fn faults_come_in_order_and_then_the_reply() {
    let reply = Reply::text("at last")
        .fail_first(2, Fault::Status(529))
        .fail_first(1, Fault::RateLimit { retry_after: Duration::from_millis(1500) });
    let api = ScriptedApi::start([reply]).await.unwrap();
    for _ in 0..2 {
        assert_eq!(ask(&api, &[user("hi")]).await["error"]["type"], "overloaded_error");
    }
    let limited = send(&api, hello(true)).await;
    assert_eq!(limited.status(), 429);
    assert_eq!(limited.headers()["retry-after"], "2");
    assert_eq!(say(&api, &[user("hi")]).await, "at last");
    assert_eq!(api.requests().len(), 4);
}

#[tokio::test]
async fn an_error_lasts_and_is_no_rejection() {
    let api = ScriptedApi::start([Reply::error(400)]).await.unwrap();
    for stream in [true, false, true] {
        assert_eq!(send(&api, hello(stream)).await.status(), 400);
    }
    assert!(api.rejections().is_empty());
}

#[tokio::test]
async fn a_cut_drops_the_connection() {
    let api = failing_once(Fault::Cut).await;
    assert!(broken_off(&api).await.collect().await.is_err());

    let api = failing_once(Fault::Cut).await;
    assert!(Connection::to(&api).await.post("/v1/messages", hello(false)).await.is_err());
}

#[tokio::test]
async fn a_stall_lasts_until_the_server_is_dropped() {
    let api = failing_once(Fault::Stall).await;
    let mut rest = broken_off(&api).await;
    assert_eq!(ask(&api, &[user("hi")]).await["content"][1], text("lalala"));
    assert!(rest.frame().now_or_never().is_none());
    drop(api);
    assert!(rest.collect().await.is_err());
}

#[tokio::test]
async fn an_error_event_ends_the_stream() {
    let api = failing_once(Fault::ErrorEvent).await;
    let events = events(&text_of(send(&api, hello(true)).await).await);
    let [.., delta, error] = &events[..] else { panic!("{events:?}") };
    assert_eq!(delta["delta"]["text"], "la");
    assert_eq!(error["error"]["type"], "overloaded_error");

    let api = failing_once(Fault::ErrorEvent).await;
    assert_eq!(send(&api, hello(false)).await.status(), 529);
}
