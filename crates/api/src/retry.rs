//! What to do about a failed attempt.

use std::time::{Duration, SystemTime};

use longrein_protocol::{ApiRetry, AssistantError, NoResponse};
use reqwest::header::HeaderMap;

use crate::Error;
use crate::limits::MAX_RETRY_AFTER;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(32);
/// The share of a wait that is random, so that sessions which failed together do not return so.
const JITTER: f64 = 0.25;
/// With another model at hand, one that is overloaded gets only this many retries.
const RETRIES_BEFORE_FALLBACK: u32 = 2;

/// An attempt failed, and the request will be sent again.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Retry {
    /// Which retry this is for the model, from 1.
    pub attempt: u32,
    /// How many there can be.
    pub max_retries: u32,
    /// The wait before it.
    pub delay: Duration,
    /// The failure.
    pub error: Error,
}

impl From<&Retry> for ApiRetry {
    /// The message for the host, still without its `uuid` and `session_id`.
    fn from(retry: &Retry) -> Self {
        let mut message = Self::default();
        message.attempt = retry.attempt;
        message.max_retries = retry.max_retries;
        message.retry_delay_ms = retry.delay.as_millis() as f64;
        message.error_status = retry.error.status();
        message.error = retry.error.kind().clone();
        message.no_response = retry.error.no_response_after().map(|waited| {
            let mut silence = NoResponse::default();
            silence.waited_ms = waited.as_millis() as u64;
            silence.retry_wait_ms = silence.waited_ms;
            silence
        });
        message
    }
}

/// A model is unavailable, and the request goes to the next. Later requests start from the first.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fallback {
    /// The model that failed.
    pub from: String,
    /// The one that takes over.
    pub to: String,
    /// The failure.
    pub error: Error,
}

/// The retries of one request to one model.
#[derive(Debug)]
pub(crate) struct Retries {
    used: u32,
    max: u32,
}

impl Retries {
    pub(crate) fn new(max: u32) -> Self {
        Self { used: 0, max }
    }

    /// The next retry, or the error back if there is to be none.
    pub(crate) fn after(&mut self, error: Error, has_fallback: bool) -> Result<Retry, Error> {
        let gives_way = has_fallback
            && *error.kind() == AssistantError::Overloaded
            && self.used >= RETRIES_BEFORE_FALLBACK;
        let delay = error.retry_after().unwrap_or_else(|| backoff(self.used));
        if !error.is_transient() || self.used >= self.max || gives_way || delay > MAX_RETRY_AFTER {
            return Err(error);
        }
        self.used += 1;
        Ok(Retry { attempt: self.used, max_retries: self.max, delay, error })
    }
}

fn backoff(earlier_retries: u32) -> Duration {
    let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(earlier_retries)).min(LONGEST_WAIT);
    wait.mul_f64(1.0 - JITTER * fastrand::f64())
}

/// The wait that a response asks for: in milliseconds, in seconds, or until a date.
pub(crate) fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let seconds = |name| Duration::try_from_secs_f64(text(name)?.parse().ok()?).ok();
    let until =
        |name| httpdate::parse_http_date(text(name)?).ok()?.duration_since(SystemTime::now()).ok();
    (seconds("retry-after-ms").map(|wait| wait / 1000))
        .or_else(|| seconds("retry-after"))
        .or_else(|| until("retry-after"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_ceiling() {
        for (retries, millis) in [(0, 500), (1, 1000), (5, 16_000), (6, 32_000), (u32::MAX, 32_000)]
        {
            assert!((millis * 3 / 4..=millis).contains(&backoff(retries).as_millis()), "{retries}");
        }
    }

    #[test]
    fn a_requested_wait_is_read_in_each_form() {
        let wait = |name: &str, value: &str| {
            requested_wait(&[(name.parse().unwrap(), value.parse().unwrap())].into_iter().collect())
        };
        assert_eq!(wait("retry-after", "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert!(wait("retry-after", "Mon, 01 Jan 2300 00:00:00 GMT") > Some(MAX_RETRY_AFTER));
        for useless in ["-1", "NaN", "soon", "Thu, 01 Jan 2015 00:00:00 GMT"] {
            assert_eq!(wait("retry-after", useless), None, "{useless}");
        }
    }
}
