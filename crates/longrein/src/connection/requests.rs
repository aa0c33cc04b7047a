//! The host's control requests that await a reply.

use std::collections::HashMap;

use longrein_protocol::{
    ControlReply, ControlRequest, HostFrame, HostRequest, ReplyKind, RequestId,
};
use serde_json::{Value, json};

use super::Done;
use crate::{Error, Result};

/// The code with which an engine says that it cannot do such a thing at all.
const UNSUPPORTED: &str = "unsupported_request";

#[derive(Default)]
pub(super) struct Requests {
    sent: u64,
    /// Each with its name on the wire.
    open: HashMap<RequestId, (String, Done<Value>)>,
}

impl Requests {
    /// The frame for `request`, whose reply goes to `done`.
    pub(super) fn open(
        &mut self,
        request: HostRequest,
        done: Option<Done<Value>>,
    ) -> (RequestId, HostFrame) {
        self.sent += 1;
        let id = RequestId::from(format!("host-{}", self.sent));
        self.open.retain(|_, (_, done)| !done.is_closed());
        let name = || json!(request)["subtype"].as_str().unwrap_or_default().to_owned();
        self.open.extend(done.map(|done| (id.clone(), (name(), done))));
        (id.clone(), HostFrame::ControlRequest(Box::new(ControlRequest::new(id, request))))
    }

    pub(super) fn settle(&mut self, id: &RequestId, answer: Result<Value>) {
        if let Some((name, done)) = self.open.remove(id) {
            let answer = answer.map_err(|error| match error {
                Error::Refused { message, code } if code.as_deref() == Some(UNSUPPORTED) => {
                    Error::unsupported(name, message)
                }
                error => error,
            });
            // The caller may have stopped waiting.
            _ = done.send(answer);
        }
    }
}

pub(super) fn answer(reply: ControlReply) -> Result<Value> {
    match reply.subtype {
        ReplyKind::Success => Ok(reply.response.unwrap_or_default()),
        _ => {
            Err(Error::Refused { message: reply.error.unwrap_or_default(), code: reply.error_code })
        }
    }
}
