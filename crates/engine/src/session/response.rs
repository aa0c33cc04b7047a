//! The reply to a host's request, and why one is refused.

use std::fmt::Display;

use longrein_protocol::{ControlResponse, EngineFrame, RequestId};
use serde_json::Value;

use super::Session;
use crate::error::Error;

/// Why a request was not carried out.
#[derive(Debug)]
pub(crate) struct Refusal {
    message: String,
    code: Option<&'static str>,
}

impl Refusal {
    pub(crate) fn coded(code: &'static str, message: &str) -> Self {
        Self { message: message.to_owned(), code: Some(code) }
    }

    pub(crate) fn unsupported(what: impl Display) -> Self {
        let message = format!("the embedded engine does not support {what}");
        Self { message, code: Some("unsupported_request") }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, code: None }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported { option, reason } => {
                Self::unsupported(format_args!("`{option}`: {reason}"))
            }
            error => error.to_string().into(),
        }
    }
}

pub(super) fn reply(session: &Session, id: RequestId, answer: Result<Value, Refusal>) {
    let code = answer.as_ref().err().and_then(|refusal| refusal.code);
    let mut frame = ControlResponse::new(id, answer.map_err(|refusal| refusal.message));
    frame.response.error_code = code.map(str::to_owned);
    session.host.send(EngineFrame::ControlResponse(frame));
}
