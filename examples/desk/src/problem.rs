//! Why a request failed, in words for the page.

use std::fmt::Display;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use longrein::{Error, sessions};
use tokio::task::JoinError;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Problem {
    status: StatusCode,
    pub(crate) message: String,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::SessionBusy(_) => Self::conflict("The task is already running."),
            Error::NotPending(_) => Self::conflict("That call has been decided already."),
            Error::CallMayHaveRun(_) => Self::conflict("That call has been approved already."),
            Error::CallPending(_) => Self::conflict("Decide the waiting call first."),
            Error::SessionNotFound(_) => Self::new(StatusCode::NOT_FOUND, "There is no such task."),
            Error::Sessions(error @ sessions::Error::Invalid { .. }) => Self::invalid(error),
            error => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}

impl From<sessions::Error> for Problem {
    fn from(error: sessions::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<JoinError> for Problem {
    fn from(error: JoinError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, self.message).into_response()
    }
}
