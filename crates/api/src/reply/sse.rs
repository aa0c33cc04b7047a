//! Server-sent events, as the HTML standard defines them. Only their data is kept, since the API
//! repeats each event's name there.

use std::borrow::Cow;
use std::mem;

use crate::Error;
use crate::limits::MAX_EVENT_BYTES;

const BOM: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Debug, Default)]
pub(super) struct Decoder {
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// The event's data so far, with a newline after each line.
    data: Vec<u8>,
    /// Whether a line has just ended in CR, so that an LF belongs to it.
    after_cr: bool,
    past_first_line: bool,
}

impl Decoder {
    /// Calls `each` with the data of every event that `bytes` completes.
    pub(super) fn feed(
        &mut self,
        mut bytes: &[u8],
        mut each: impl FnMut(&str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while let Some((&first, rest)) = bytes.split_first() {
            if mem::take(&mut self.after_cr) && first == b'\n' {
                bytes = rest;
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            let piece = &bytes[..end.unwrap_or(bytes.len())];
            if self.data.len() + self.line.len() + piece.len() > MAX_EVENT_BYTES {
                return Err(Error::lasting(format!("an event is over {MAX_EVENT_BYTES} bytes")));
            }
            let Some(end) = end else {
                self.line.extend_from_slice(piece);
                break;
            };
            if self.line.is_empty() {
                self.end_line(piece, &mut each)?;
            } else {
                let mut line = mem::take(&mut self.line);
                line.extend_from_slice(piece);
                self.end_line(&line, &mut each)?;
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    fn end_line(
        &mut self,
        mut line: &[u8],
        each: &mut impl FnMut(&str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !mem::replace(&mut self.past_first_line, true) {
            line = line.strip_prefix(BOM).unwrap_or(line);
        }
        if let Some(value) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
            self.data.push(b'\n');
        } else if line.is_empty() {
            if let [data @ .., _] = &*self.data
                && !data.is_empty()
            {
                // The strict check is much the faster of the two.
                each(
                    &str::from_utf8(data).map_or_else(|_| String::from_utf8_lossy(data), Cow::from),
                )?;
            }
            self.data.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode(bytes: &[u8], cuts: &[Index]) -> Vec<String> {
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).collect();
        cuts.extend([0, bytes.len()]);
        cuts.sort_unstable();
        let (mut decoder, mut events) = (Decoder::default(), Vec::new());
        for piece in cuts.windows(2) {
            let keep = |data: &str| {
                events.push(data.to_owned());
                Ok(())
            };
            decoder.feed(&bytes[piece[0]..piece[1]], keep).unwrap();
        }
        events
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn events_come_back_however_the_bytes_are_split(
            events in vec(vec("[a-z: é😀\u{2028}]{1,8}", 1..3), 0..5),
            newline in select(&["\n", "\r\n", "\r"]),
            bom in select(&["", "\u{FEFF}"]),
            cuts in vec(any::<Index>(), 0..60),
        ) {
            let mut text = bom.to_owned();
            for lines in &events {
                text.extend(lines.iter().map(|line| format!("data: {line}{newline}")));
                text += &format!("event: name{newline}: comment{newline}{newline}");
            }
            text += "data: unfinished\n";
            let expected: Vec<_> = events.iter().map(|lines| lines.join("\n")).collect();
            prop_assert_eq!(decode(text.as_bytes(), &cuts), expected);
        }

        #[test]
        fn noise_decodes_alike_however_it_is_split(
            noise in vec(select(vec![&b"data:"[..], b" ", b"\r", b"\n", b"x", b"\xF0\x9F", BOM]), 0..60),
            cuts in vec(any::<Index>(), 0..60),
        ) {
            prop_assert_eq!(decode(&noise.concat(), &cuts), decode(&noise.concat(), &[]));
        }
    }

    #[test]
    fn an_endless_event_is_refused_at_the_limit() {
        let line = vec![b'x'; MAX_EVENT_BYTES / 4];
        for piece in [[b"data:", &*line, b"\n"].concat(), line] {
            let mut decoder = Decoder::default();
            let error = (0..5).find_map(|_| decoder.feed(&piece, |_| Ok(())).err()).unwrap();
            assert!(error.message().contains("an event is over"), "{error}");
        }
    }
}
