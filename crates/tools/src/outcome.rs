//! What a call gives back.

use std::io;
use std::path::Path;

use longrein_protocol::Content;
use serde::Serialize;
use serde_json::Value;

use crate::BackgroundCommand;

/// What a call did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What the model is shown. It is never empty.
    pub content: Content,
    /// Whether the call failed.
    pub is_error: bool,
    /// The structured output, in the shape of the protocol. For a failure it is the message, behind
    /// `Error: `.
    pub output: Value,
    /// The command, if it is still running. Dropping this ends it.
    pub background: Option<BackgroundCommand>,
}

impl Outcome {
    pub(crate) fn new(content: Content, output: impl Serialize) -> Self {
        // Only a path that is not UTF-8 has no JSON.
        let output = serde_json::to_value(output).unwrap_or_default();
        Self { content, is_error: false, output, background: None }
    }

    pub(crate) fn text(text: impl Into<String>, output: impl Serialize) -> Self {
        Self::new(Content::Text(text.into()), output)
    }
}

impl From<Failure> for Outcome {
    fn from(Failure(message): Failure) -> Self {
        let output = format!("Error: {message}");
        Self { is_error: true, ..Self::text(message, output) }
    }
}

/// Why a call failed, in words from which the model can tell what to do instead.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failure(pub(crate) String);

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(crate) fn interrupted() -> Self {
        Self("The call was interrupted.".into())
    }

    /// For `map_err`: names the action and the file that an error came from.
    pub(crate) fn io(action: &str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| match error.kind() {
            io::ErrorKind::NotFound => Self(format!("{} does not exist.", path.display())),
            _ => Self(format!("Cannot {action} {}: {error}", path.display())),
        }
    }
}

/// Returns a [`Failure`] with a formatted message.
macro_rules! fail {
    ($($message:tt)+) => { return Err($crate::outcome::Failure(format!($($message)+))) };
}

/// A literal for the protocol's records, which are `non_exhaustive`. Each value goes through `Into`.
macro_rules! record {
    ($name:ident { $($field:ident: $value:expr),+ $(,)? }) => {{
        let mut record = $name::default();
        $(record.$field = $value.into();)+
        record
    }};
}

pub(crate) use {fail, record};
