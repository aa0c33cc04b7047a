//! Who may talk to the desk.
//!
//! The token travels in a header, never in a cookie. A browser would send a cookie with another
//! site's request, and to every port of this machine, such as one that the agent listens on.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::problem::Problem;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// The secret that opens the desk.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// One with 122 bits from the system's generator.
    pub fn random() -> Self {
        Self(Uuid::new_v4().simple().to_string().into())
    }

    /// One of your own. The error says what it lacks.
    pub fn new(text: String) -> Result<Self, &'static str> {
        if text.len() < 16 || !text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        {
            return Err("must be 16 or more letters, digits, `-` or `_`");
        }
        Ok(Self(text.into()))
    }

    /// A link that opens the desk. Browsers send the part after `#` to no server.
    pub fn link(&self, address: SocketAddr) -> String {
        format!("http://{address}/#token={}", self.0)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

pub(crate) async fn require_token(
    State(token): State<Token>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let given = text(&request, header::AUTHORIZATION).and_then(|h| h.strip_prefix("Bearer "));
    if !bool::from(given.unwrap_or_default().as_bytes().ct_eq(token.0.as_bytes())) {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "The token is missing or wrong."));
    }
    Ok(next.run(request).await)
}

/// Refuses other sites, including one whose name has been pointed at this machine.
pub(crate) async fn own_site_only(request: Request, next: Next) -> Response {
    let host = text(&request, header::HOST).unwrap_or_default();
    // Any port will do, since a tunnel may change it.
    let is_loopback =
        host.parse().is_ok_and(|host: Authority| matches!(host.host(), "127.0.0.1" | "localhost"));
    let origin = request.headers().get(header::ORIGIN);
    let response = if is_loopback && origin.is_none_or(|origin| *origin == format!("http://{host}"))
    {
        next.run(request).await
    } else {
        Problem::new(StatusCode::FORBIDDEN, "The desk answers only its own page.").into_response()
    };
    (HEADERS, response).into_response()
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
