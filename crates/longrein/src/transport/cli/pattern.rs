//! Decoding a delta by its likeness to the one before.
//!
//! The deltas of a block differ only in their text and their id, which are a small part of the
//! line. Comparing the rest is several times faster than parsing it, whatever fields it has.

use std::ops::Range;

use longrein_protocol::{BlockDelta, Delta, MessageId, PartialMessage, StreamEvent};
use serde::Deserialize;
use serde_json::value::RawValue;

/// A line that holds a delta, cut at its text and its id.
pub(super) struct Pattern {
    before_text: Box<[u8]>,
    between: Box<[u8]>,
    id_length: usize,
    after_id: Box<[u8]>,
    /// What the line decoded to, without its text and id.
    blank: PartialMessage,
}

impl Pattern {
    /// `message` is what `line` decodes to.
    pub(super) fn of(line: &str, message: &PartialMessage) -> Option<Self> {
        let (text, id) = locate(line)?;
        let line = line.as_bytes();
        let mut blank = message.clone();
        *text_of(&mut blank)? = String::new();
        blank.uuid = MessageId::default();
        Some(Self {
            before_text: line[..text.start].into(),
            between: line.get(text.end..id.start)?.into(),
            id_length: id.len(),
            after_id: line[id.end..].into(),
            blank,
        })
    }

    /// What `line` decodes to, if it is this line with two other strings.
    pub(super) fn decode(&self, line: &[u8]) -> Option<PartialMessage> {
        let rest = line.strip_prefix(&*self.before_text)?.strip_suffix(&*self.after_id)?;
        let (rest, id) = rest.split_at_checked(rest.len().checked_sub(self.id_length)?)?;
        let text = serde_json::from_slice(rest.strip_suffix(&*self.between)?).ok()?;
        let mut message = self.blank.clone();
        *text_of(&mut message)? = text;
        message.uuid = serde_json::from_slice::<&str>(id).ok()?.into();
        Some(message)
    }
}

/// Where the JSON of a delta's text and of its id lie.
fn locate(line: &str) -> Option<(Range<usize>, Range<usize>)> {
    #[derive(Deserialize)]
    struct Line<'a> {
        event: Event<'a>,
        #[serde(borrow)]
        uuid: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Event<'a> {
        #[serde(borrow)]
        delta: Piece<'a>,
    }
    #[derive(Deserialize)]
    struct Piece<'a> {
        #[serde(borrow, alias = "thinking", alias = "partial_json")]
        text: &'a RawValue,
    }

    let range = |json: &RawValue| {
        let start = json.get().as_ptr().addr() - line.as_ptr().addr();
        start..start + json.get().len()
    };
    let Line { event, uuid } = serde_json::from_str(line).ok()?;
    Some((range(event.delta.text), range(uuid)))
}

fn text_of(message: &mut PartialMessage) -> Option<&mut String> {
    let StreamEvent::ContentBlockDelta(BlockDelta { delta, .. }) = &mut message.event else {
        return None;
    };
    match delta {
        Delta::Text(delta) => Some(&mut delta.text),
        Delta::Thinking(delta) => Some(&mut delta.thinking),
        Delta::InputJson(delta) => Some(&mut delta.partial_json),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use longrein_protocol::{EngineFrame, Message};
    use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
    use proptest::prelude::*;

    use super::*;

    const KINDS: [(&str, &str); 3] = [
        ("text_delta", "text"),
        ("thinking_delta", "thinking"),
        ("input_json_delta", "partial_json"),
    ];

    /// `text` and `id` go between quotes as they are.
    fn line((kind, field): (&str, &str), text: &str, id: &str) -> String {
        let delta = format!(r#"{{"type":"{kind}","{field}":"{text}"}}"#);
        let event = format!(r#"{{"type":"content_block_delta","index":0,"delta":{delta}}}"#);
        format!(
            r#"{{"type":"stream_event","event":{event},"session_id":"s","uuid":"{id}","new":1}}"#
        )
    }

    fn parsed(line: &str) -> Option<PartialMessage> {
        match EngineFrame::decode(line) {
            Ok(EngineFrame::Message(Message::StreamEvent(message))) => Some(message),
            _ => None,
        }
    }

    fn pattern(kind: (&str, &str)) -> Pattern {
        let first = line(kind, "first", "0000");
        Pattern::of(&first, &parsed(&first).unwrap()).unwrap()
    }

    #[test]
    fn the_next_delta_of_a_block_is_matched() {
        for kind in KINDS {
            let next = line(kind, r#"é \"two\"\n\ud83d\ude00"#, "1111");
            assert_eq!(pattern(kind).decode(next.as_bytes()).unwrap(), parsed(&next).unwrap());
        }
    }

    #[test]
    fn any_other_line_is_left_to_the_parser() {
        let next = line(KINDS[0], "next", "1111");
        for other in [
            next.replace(r#""index":0"#, r#""index":1"#),
            next.replace(r#""session_id":"s""#, r#""session_id":"t""#),
            next.replace(r#""new":1"#, r#""new":2"#),
            line(KINDS[0], r#"a","more":"b"#, "1111"),
            line(KINDS[0], r"\ud83d", "1111"),
            line(KINDS[0], "next", "11111"),
            line(KINDS[1], "next", "1111"),
        ] {
            assert_eq!(pattern(KINDS[0]).decode(other.as_bytes()), None, "{other}");
        }
    }

    /// Another order of its fields would send them all to the parser, with no other sign.
    #[tokio::test]
    async fn the_real_clis_deltas_are_matched() {
        let api = ScriptedApi::start([Reply::deltas(2, "é\n")]).await.unwrap();
        let sealed = Sealed::new(&api).unwrap();
        let mut cli = tokio::process::Command::from(sealed.command(pinned_cli().unwrap()));
        cli.args(["--output-format=stream-json", "--verbose", "--include-partial-messages"]);
        let output = cli.args(["-p", "go"]).stdin(std::process::Stdio::null()).output().await;
        let output = String::from_utf8(output.unwrap().stdout).unwrap();

        let deltas = Vec::from_iter(output.lines().filter(|line| line.contains("text_delta")));
        let [first, second] = deltas[..] else { panic!("{output}") };
        let pattern = Pattern::of(first, &parsed(first).unwrap()).unwrap();
        assert_eq!(pattern.decode(second.as_bytes()).unwrap(), parsed(second).unwrap());
    }

    proptest! {
        #[test]
        fn a_match_is_what_the_parser_gives(text in r#"[an"\\,:}é ]{0,8}"#, id in r#"[an"\\é]{2,4}"#) {
            let next = line(KINDS[0], &text, &id);
            if let Some(matched) = pattern(KINDS[0]).decode(next.as_bytes()) {
                prop_assert_eq!(Some(matched), parsed(&next));
            }
        }
    }
}
