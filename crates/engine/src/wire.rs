//! Building the protocol's records.

use std::time::Duration;

use longrein_protocol::{Content, ContentBlock, JsonObject};
use serde_json::Value;

/// A literal for a `non_exhaustive` record. The other fields keep their defaults.
macro_rules! record {
    ($name:ident { $($field:ident $(: $value:expr)?),+ $(,)? }) => {{
        let mut record = $name::default();
        $(record.$field = $crate::wire::record!(@value $field $($value)?);)+
        record
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// A [`record`] that is a new message of `$session`.
macro_rules! message {
    ($session:expr, $name:ident { $($fields:tt)* }) => {
        $crate::wire::record!($name {
            uuid: longrein_protocol::MessageId::random(),
            session_id: $session.id(),
            $($fields)*
        })
    };
}

pub(crate) use {message, record};

/// The time, as messages and transcripts write it.
pub(crate) fn timestamp() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

pub(crate) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

pub(crate) fn into_blocks(content: Content) -> Vec<ContentBlock> {
    match content {
        Content::Text(text) => vec![ContentBlock::text(text)],
        Content::Blocks(blocks) => blocks,
    }
}

/// The fields of a JSON object, less those that are null.
pub(crate) fn given_fields(object: Value) -> JsonObject {
    let Value::Object(mut fields) = object else { return JsonObject::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}
