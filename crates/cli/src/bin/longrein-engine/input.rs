//! From standard input to frames.

use std::io::{self, BufRead, Read};

use longrein_protocol::{HostFrame, HostRequest, InitializeRequest, UserMessage, parse_json};
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::failure::Failure;

/// Twice the largest request that the API takes.
pub(crate) const MAX_LINE_MIB: u64 = 64;

/// The host's frames. They are always read, since a host may write before it reads.
pub(crate) struct Input(mpsc::UnboundedReceiver<Result<HostFrame, Failure>>);

impl Input {
    pub(crate) fn open() -> io::Result<Self> {
        let (frames, receiver) = mpsc::unbounded_channel();
        std::thread::Builder::new().name("stdin".to_owned()).spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(frame) = read_frame(&mut stdin).transpose() {
                let is_last = frame.is_err();
                if frames.send(frame).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self(receiver))
    }

    /// The next frame, until the input ends.
    pub(crate) async fn next(&mut self) -> Result<Option<HostFrame>, Failure> {
        self.0.recv().await.transpose()
    }
}

fn read_frame(input: &mut impl BufRead) -> Result<Option<HostFrame>, Failure> {
    const MAX_LINE: u64 = MAX_LINE_MIB << 20;
    loop {
        let mut line = Vec::new();
        let length = input.take(MAX_LINE + 1).read_until(b'\n', &mut line)? as u64;
        if length == 0 {
            return Ok(None);
        }
        if length > MAX_LINE {
            return Err(Failure::LineTooLong);
        }
        let line = String::from_utf8(line).map_err(io::Error::other)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty()
            && let Some(frame) = decode(line)?
        {
            return Ok(Some(frame));
        }
    }
}

/// Frames of unknown types are skipped. A prompt or a handshake in a wrong shape is an error: the
/// host would wait for ever for the one, and get a session without its limits for the other.
fn decode(line: &str) -> Result<Option<HostFrame>, Failure> {
    let frame = parse_json(line).map_err(Failure::invalid("a line of input"))?;
    match &frame {
        HostFrame::Unknown(raw) if raw["type"] == "user" => {
            UserMessage::deserialize(raw).map_err(Failure::invalid("a prompt"))?;
        }
        HostFrame::Unknown(raw) if raw["type"] != "control_request" => return Ok(None),
        HostFrame::ControlRequest(frame) => match &frame.request {
            HostRequest::Unknown(raw) if raw["subtype"] == "initialize" => {
                InitializeRequest::deserialize(raw).map_err(Failure::invalid("`initialize`"))?;
            }
            _ => {}
        },
        _ => {}
    }
    Ok(Some(frame))
}
