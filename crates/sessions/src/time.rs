//! Times as transcripts write them.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

pub(crate) fn parse(text: &str) -> Option<SystemTime> {
    text.parse::<Timestamp>().ok().map(SystemTime::from)
}

/// RFC 3339, in UTC, to the millisecond.
pub(crate) fn format(time: SystemTime) -> String {
    format!("{:.3}", Timestamp::try_from(time).unwrap_or_default())
}

pub(crate) fn now() -> String {
    format(SystemTime::now())
}

/// Rounded to the nearest, as the official SDK does.
pub(crate) fn millis(time: SystemTime) -> u128 {
    (time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() + 500) / 1000
}
