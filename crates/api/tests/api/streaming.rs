use futures_util::FutureExt;
use longrein_api::Event;
use longrein_protocol::{StopReason, StreamEvent};
use longrein_testkit::{Reply, ScriptedApi};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

fn block(start: Value, deltas: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut events =
        vec![json!({ "type": "content_block_start", "index": 0, "content_block": start })];
    let event = |delta| json!({ "type": "content_block_delta", "index": 0, "delta": delta });
    events.extend(deltas.into_iter().map(event));
    events.push(json!({ "type": "content_block_stop", "index": 0 }));
    events
}

fn call(pieces: &[&str]) -> Vec<Value> {
    let deltas =
        pieces.iter().map(|json| json!({ "type": "input_json_delta", "partial_json": json }));
    block(json!({ "type": "tool_use", "id": "t", "name": "Write", "input": {} }), deltas)
}

async fn reply_to(response: String) -> longrein_api::Reply {
    let mut config = config(&Raw::start([response]).await.url);
    config.api_max_retries = Some(0);
    ask(&config).await.unwrap()
}

#[tokio::test]
async fn events_then_blocks_then_the_reply() {
    let script = Reply::thinking("Hm")
        .and(Reply::deltas(3, "é"))
        .and(Reply::tool("Read", json!({ "a": 1 })));
    let api = ScriptedApi::start([script.ping()]).await.unwrap();
    let (events, reply) = events(&config(&api.url())).await;
    let reply = reply.unwrap();

    let mut blocks = Vec::new();
    for pair in events.windows(2) {
        if let [Event::Block(block), next] = pair {
            assert!(matches!(next, Event::Stream(StreamEvent::ContentBlockStop(_))));
            assert_eq!((&block.id, &block.stop_reason), (&reply.message.id, &None));
            blocks.extend(block.content.clone());
        }
    }
    assert!(matches!(events[1], Event::Stream(StreamEvent::Ping(_))));
    assert_eq!(blocks, reply.message.content);
    assert_eq!(text(&reply), "ééé");
    assert_eq!(json!(blocks[2])["input"], json!({ "a": 1 }));
    assert_eq!(reply.message.stop_reason, Some(StopReason::ToolUse));
    assert_eq!(reply.model.cost(&reply.message.usage), Some(0.0008));
    assert!(reply.request_id.unwrap().starts_with("req"));
}

#[tokio::test]
async fn any_stop_reason_and_the_final_usage_come_through() {
    for reason in ["end_turn", "max_tokens", "pause_turn", "refusal", "from_the_future"] {
        let message = reply_to(streamed(&[json!({ "type": "new_event" })], reason)).await.message;
        assert_eq!(message.stop_reason, Some(reason.into()));
        let usage = json!({ "input_tokens": 9, "output_tokens": 5, "cache_read_input_tokens": 3 });
        assert_eq!(json!(message.usage), usage);
    }
}

#[tokio::test]
async fn broken_tool_input_is_reported() {
    for (json, stop_reason, cut_short) in [
        (r#"{"a": "unfinis"#, "max_tokens", Some(true)),
        ("", "max_tokens", Some(true)),
        (r#"{"a": oops}"#, "tool_use", Some(false)),
        ("[1]", "tool_use", Some(false)),
        ("", "tool_use", None),
    ] {
        let closed = call(&[json]);
        for events in [&closed[..], &closed[..closed.len() - 1]] {
            let reply = reply_to(streamed(events, stop_reason)).await;
            let broken = reply.broken_calls.first().map(|call| (&*call.json, call.cut_short));
            assert_eq!(broken, cut_short.map(|cut| (json, cut)));
            assert_eq!(json!(reply.message.content[0])["input"], json!({}));
        }
    }
}

#[tokio::test]
async fn lone_surrogates_are_repaired() {
    let input = call(&[r#"{"a":"\ud83d"#, r#"\ude00 \ud83d"#, r#" HALF"}"#]);
    let reply = reply_to(streamed(&input, "tool_use").replace("HALF", r"\udc00")).await;
    assert_eq!(json!(reply.message.content[0])["input"]["a"], "😀 \u{FFFD} \u{FFFD}");
}

#[tokio::test]
async fn a_block_cannot_take_the_place_of_another() {
    let response = streamed(&[call(&["{}"]), call(&["{}"])].concat(), "tool_use");
    let mut config = config(&Raw::start([response]).await.url);
    config.api_max_retries = Some(0);
    let error = ask(&config).await.unwrap_err();
    assert!(error.message().contains("out of order"), "{error}");
}

#[tokio::test]
async fn citations_join_their_text() {
    let citation =
        json!({ "type": "web_search_result_location", "cited_text": "x", "encrypted_index": "e" });
    let deltas = [
        json!({ "type": "citations_delta", "citation": citation }),
        json!({ "type": "text_delta", "text": "So" }),
    ];
    let reply =
        reply_to(streamed(&block(json!({ "type": "text", "text": "" }), deltas), "end_turn")).await;
    assert_eq!(
        json!(reply.message.content),
        json!([{ "type": "text", "text": "So", "citations": [citation] }])
    );
}

#[tokio::test]
async fn cancelled_reads_lose_nothing() {
    let api = ScriptedApi::start([Reply::deltas(20_000, "a")]).await.unwrap();
    let config = config(&api.url());
    let mut stream = client(&config).stream(request(&config, &mut prompt("Hello")));
    let mut deltas = 0;
    loop {
        match stream.next().now_or_never() {
            None => tokio::task::yield_now().await,
            Some(None) => break,
            Some(Some(event)) => {
                let event = event.unwrap();
                deltas +=
                    usize::from(matches!(event, Event::Stream(StreamEvent::ContentBlockDelta(_))));
            }
        }
    }
    assert_eq!((deltas, api.requests().len()), (20_000, 1));
}

#[tokio::test]
async fn dropping_the_stream_closes_its_connection() {
    let (listener, port) = listen().await;
    let config = config(&format!("http://127.0.0.1:{port}"));
    let server = tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        read_request(&mut stream).await;
        stream
            .write_all(response(200, "", "data: {\"type\":\"ping\"}\n\n").as_bytes())
            .await
            .unwrap();
        stream.read(&mut [0]).await.unwrap_or(0)
    });
    let mut stream = client(&config).stream(request(&config, &mut prompt("Hello")));
    stream.next().await.unwrap().unwrap();
    drop(stream);
    assert_eq!(server.await.unwrap(), 0);
}

/// The events and the reply, when `body` comes in HTTP chunks of these sizes, round and round.
async fn read_in_chunks(mut body: &[u8], sizes: &[usize]) -> (String, longrein_api::Reply) {
    let mut bytes = response(200, "transfer-encoding: chunked\r\n", "").into_bytes();
    for &size in sizes.iter().cycle() {
        let chunk = body.split_off(..size.min(body.len())).unwrap();
        bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        if chunk.is_empty() {
            break;
        }
    }
    let (listener, port) = listen().await;
    tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        read_request(&mut stream).await;
        stream.write_all(&bytes).await.unwrap();
    });
    let (events, reply) = events(&config(&format!("http://127.0.0.1:{port}"))).await;
    (format!("{events:?}"), reply.unwrap())
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_reply_is_the_same_however_its_bytes_are_split(
        pieces in vec("[a-z\"\n é😀\u{2028}]{1,8}", 1..6),
        newline in select(&["\n", "\r\n", "\r"]),
        sizes in vec(1..12_usize, 1..8),
    ) {
        let deltas = pieces.iter().map(|text| json!({ "type": "text_delta", "text": text }));
        let whole = streamed(&block(json!({ "type": "text", "text": "" }), deltas), "end_turn");
        let body = whole.split_once("\r\n\r\n").unwrap().1.replace('\n', newline);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let [split, unsplit] = [&sizes[..], &[usize::MAX]]
            .map(|sizes| runtime.block_on(read_in_chunks(body.as_bytes(), sizes)));
        prop_assert_eq!(text(&split.1), pieces.concat());
        prop_assert_eq!(split, unsplit);
    }
}
