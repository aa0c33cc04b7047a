//! Why a client could not be made, and why a request failed.

use std::error::Error as StdError;
use std::time::Duration;
use std::{fmt, io, iter};

use longrein_protocol::{AssistantError, parse_json};
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use crate::conversation::Culprit;
use crate::retry;

/// A session's configuration does not describe a usable client.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A variable asks for something that only the CLI engine can do.
    #[error("the embedded engine does not support {feature}: unset {variable}, or use the CLI")]
    Unsupported {
        /// The variable.
        variable: &'static str,
        /// What it asks for.
        feature: &'static str,
    },
    /// There is no API key or token.
    #[error("no credentials: set ANTHROPIC_API_KEY, or ANTHROPIC_AUTH_TOKEN for a gateway")]
    NoCredentials,
    /// A variable or option has a value that cannot be used.
    #[error("{name} is not valid: {reason}")]
    Invalid {
        /// The variable or option.
        name: &'static str,
        /// What is wrong. It never quotes a value that could be secret.
        reason: String,
    },
}

impl ConfigError {
    pub(crate) fn invalid(name: &'static str, reason: impl fmt::Display) -> Self {
        Self::Invalid { name, reason: reason.to_string() }
    }
}

/// A request failed.
#[derive(Debug, Clone)]
pub struct Error(Box<Failure>);

#[derive(Debug, Clone)]
struct Failure {
    kind: AssistantError,
    message: String,
    status: Option<u16>,
    request_id: Option<String>,
    retry_after: Option<Duration>,
    waited: Option<Duration>,
    transient: bool,
    too_long: bool,
    model_unavailable: bool,
    culprit: Option<Culprit>,
}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> &AssistantError {
        &self.0.kind
    }

    /// What the API said, or what went wrong on the way to it.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status, if the failure was a response with one.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The API's id for the request.
    pub fn request_id(&self) -> Option<&str> {
        self.0.request_id.as_deref()
    }

    /// How long the API asked its client to wait.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// How long the client waited, if it gave up on a response that never began.
    pub(crate) fn no_response_after(&self) -> Option<Duration> {
        self.0.waited
    }

    /// Whether the conversation holds too many tokens or bytes, so that compacting it would help.
    pub fn is_prompt_too_long(&self) -> bool {
        self.0.too_long
    }

    pub(crate) fn is_transient(&self) -> bool {
        self.0.transient
    }

    /// Whether another model might answer the same request.
    pub(crate) fn is_model_unavailable(&self) -> bool {
        self.0.model_unavailable
    }

    pub(crate) fn culprit(&self) -> Option<&Culprit> {
        self.0.culprit.as_ref()
    }

    fn new(kind: AssistantError, message: String, transient: bool) -> Self {
        Self(Box::new(Failure {
            kind,
            message,
            status: None,
            request_id: None,
            retry_after: None,
            waited: None,
            transient,
            too_long: false,
            model_unavailable: false,
            culprit: None,
        }))
    }

    /// A failure that trying again would repeat.
    pub(crate) fn lasting(message: impl fmt::Display) -> Self {
        Self::new(AssistantError::Unclassified, message.to_string(), false)
    }

    /// A reply that began and cannot be read to its end.
    pub(crate) fn broken(message: impl fmt::Display) -> Self {
        Self::new(AssistantError::ServerError, message.to_string(), true)
    }

    pub(crate) fn no_response(waited: Duration) -> Self {
        let message = format!("no response came within {waited:?}");
        let mut error = Self::new(AssistantError::Unclassified, message, true);
        error.0.waited = Some(waited);
        error
    }

    pub(crate) fn too_large(bytes: usize, limit: usize) -> Self {
        let message = format!("the request is {bytes} bytes, and the API takes at most {limit}");
        Self::classify(413, message, &Value::Null)
    }

    pub(crate) fn connection(error: reqwest::Error) -> Self {
        // A gateway's address can hold a token.
        let error = error.without_url();
        let causes = || iter::successors(Some(&error as &dyn StdError), |&cause| cause.source());
        let message = causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        Self::new(AssistantError::Unclassified, message, !causes().any(is_bad_certificate))
    }

    pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = parse_json(body).unwrap_or_default();
        let message = match status {
            300..400 => "redirects are not followed: set ANTHROPIC_BASE_URL to the final address",
            _ => json["error"]["message"].as_str().unwrap_or(body.trim()),
        };
        let mut error = Self::classify(status, message.to_owned(), &json["error"]["details"]);
        error.0.status = Some(status);
        error.0.request_id = request_id(headers).or(json["request_id"].as_str().map(Into::into));
        error.0.retry_after = retry::requested_wait(headers);
        match headers.get("x-should-retry").map(HeaderValue::as_bytes) {
            // Credentials are read once, so they would be refused again.
            Some(b"true") if status != 401 => error.0.transient = true,
            Some(b"false") => error.0.transient = false,
            _ => {}
        }
        error
    }

    /// An `error` event stands for the status that it would have had before the stream began.
    pub(crate) fn from_event(event: &Value) -> Self {
        let status = match event["error"]["type"].as_str().unwrap_or_default() {
            "invalid_request_error" => 400,
            "authentication_error" => 401,
            "billing_error" => 402,
            "permission_error" => 403,
            "not_found_error" => 404,
            "request_too_large" => 413,
            "rate_limit_error" => 429,
            "overloaded_error" => 529,
            _ => 500,
        };
        let message = event["error"]["message"].as_str();
        let message = message.map_or_else(|| event.to_string(), Into::into);
        Self::classify(status, message, &event["error"]["details"])
    }

    fn classify(status: u16, message: String, details: &Value) -> Self {
        let code = details["error_code"].as_str().unwrap_or_default();
        let lowercase = message.to_lowercase();
        let says = |phrase| status == 400 && lowercase.contains(phrase);
        let too_long = status == 413
            || says("prompt is too long")
            || says("exceed context limit")
            || matches!(
                code,
                "document_text_limit_exceeded" | "request_json_values_limit_exceeded"
            );
        // It comes as a 429, but lasts until the limit is raised or the month ends.
        let is_capped = code.ends_with("spend_limit_reached");
        let kind = match status {
            401 | 403 => AssistantError::AuthenticationFailed,
            402 => AssistantError::BillingError,
            _ if is_capped || says("credit balance is too low") => AssistantError::BillingError,
            _ if too_long => AssistantError::InvalidRequest,
            404 => AssistantError::ModelNotFound,
            429 => AssistantError::RateLimit,
            529 => AssistantError::Overloaded,
            408 | 500.. => AssistantError::ServerError,
            // As in Claude Code, which names only the refusals that it recognises.
            _ => AssistantError::Unclassified,
        };
        let transient = matches!(status, 408 | 409 | 429 | 500..) && !is_capped;
        let culprit = Culprit::named_by(&message, details).filter(|_| status == 400 && !too_long);
        let mut error = Self::new(kind, message, transient);
        error.0.culprit = culprit;
        error.0.too_long = too_long;
        error.0.model_unavailable = matches!(status, 404 | 500..);
        error
    }

    pub(crate) fn with_request_id(mut self, id: Option<String>) -> Self {
        self.0.request_id = id;
        self
    }

    /// Gateways quote the key that they refuse.
    pub(crate) fn without_secrets<'a>(mut self, secrets: impl Iterator<Item = &'a str>) -> Self {
        for secret in secrets {
            self.0.message = self.0.message.replace(secret, "<redacted>");
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status() {
            Some(status) => write!(f, "API error {status}: {}", self.message())?,
            None => write!(f, "API error: {}", self.message())?,
        }
        self.request_id().map_or(Ok(()), |id| write!(f, " (request {id})"))
    }
}

impl StdError for Error {}

pub(crate) fn request_id(headers: &HeaderMap) -> Option<String> {
    Some(headers.get("request-id")?.to_str().ok()?.to_owned())
}

fn is_bad_certificate(error: &(dyn StdError + 'static)) -> bool {
    // The `source` of an `io::Error` skips the error that it wraps.
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => is_bad_certificate(wrapped),
        None => matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))),
    }
}
