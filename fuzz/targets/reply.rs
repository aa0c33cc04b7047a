//! The input is the body of a streamed reply.
//!
//! The parsers are private to `longrein-api`, so their files are compiled here, beside stand-ins
//! for the few names that they import.

#![no_main]
#![allow(dead_code, reason = "only a part of each file is used")]

#[path = "../../crates/api/src/reply/assemble.rs"]
mod assemble;
#[path = "../../crates/api/src/limits.rs"]
mod limits;
#[path = "../../crates/api/src/reply/sse.rs"]
mod sse;

use std::collections::VecDeque;

use longrein_protocol::{ApiMessage, ContentBlock, StreamEvent, ToolUseId, parse_json};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let whole = events(body, body.len().max(1));
    assert_eq!(events(body, 1 + body.len() % 7), whole, "how bytes are split changes nothing");

    let (mut assembler, mut queue) = (assemble::Assembler::default(), VecDeque::new());
    for event in whole.iter().map_while(|data| parse_json(data).ok()) {
        if assembler.is_complete() || assembler.accept(event, &mut queue).is_err() {
            break;
        }
    }
    let Some(Ok((message, broken))) = assembler.is_complete().then(|| assembler.finish()) else {
        return;
    };
    let announced = queue.iter().filter_map(|event| match event {
        Event::Block(block) => block.content.first(),
        Event::Stream(_) => None,
    });
    assert_eq!(announced.clone().count(), message.content.len(), "no block is lost");
    assert!(announced.clone().all(|block| message.content.contains(block)));
    for BrokenCall { id, .. } in broken {
        let is_it = |block| matches!(block, &ContentBlock::ToolUse(ref call) if call.id == id);
        assert!(message.content.iter().any(is_it), "a broken call is in the reply");
    }
});

fn events(body: &[u8], piece: usize) -> Vec<String> {
    let (mut decoder, mut events) = (sse::Decoder::default(), Vec::new());
    for bytes in body.chunks(piece) {
        decoder.feed(bytes, |data| Ok(events.push(data.to_owned()))).unwrap();
    }
    events
}

#[derive(Debug)]
struct Error;

impl Error {
    fn broken(_: impl Into<String>) -> Self {
        Self
    }

    fn lasting(_: impl Into<String>) -> Self {
        Self
    }
}

enum Event {
    Stream(StreamEvent),
    Block(Box<ApiMessage>),
}

#[derive(Debug, Clone)]
struct BrokenCall {
    id: ToolUseId,
    json: String,
    cut_short: bool,
    reason: String,
}
