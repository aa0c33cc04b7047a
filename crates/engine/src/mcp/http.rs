//! The way to a streamable HTTP server.

use std::error::Error;
use std::sync::Arc;

use longrein_protocol::RemoteServer;
use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};

use crate::session::Session;
use crate::text::first_chars;

/// How often a broken stream is taken up again, before the call that waits on it fails.
const RESUME_ATTEMPTS: usize = 4;
/// An error can hold a whole web page.
const MAX_ERROR_CHARS: usize = 500;

pub(super) fn transport(
    remote: &RemoteServer,
    url: &Url,
    session: &Session,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err("its `url` must start with http:// or https://".to_owned());
    }
    let client = session.mcp.http.client_for(&session.config, url);
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in remote.headers.iter().flat_map(|headers| &headers.0) {
        let invalid = || format!("its header {name:?} is not valid in HTTP");
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
        value.set_sensitive(true);
        config.custom_headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
    }
    let mut backoff = ExponentialBackoff::default();
    backoff.max_times = Some(RESUME_ATTEMPTS);
    config.retry_config = Arc::new(backoff);
    Ok(StreamableHttpClientTransport::with_client(client.map_err(|e| e.to_string())?, config))
}

/// The error and its causes, without the parts of the address that can be secret.
pub(super) fn explain(error: &(dyn Error + 'static), url: &Url) -> String {
    let error: &dyn Error = match error.downcast_ref() {
        Some(StreamableHttpError::<reqwest::Error>::Client(cause)) => cause,
        _ => error,
    };
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let text = Vec::from_iter(causes.map(ToString::to_string)).join(": ");
    // reqwest has moved any user name and password to a header by now.
    let origin = url.origin().ascii_serialization();
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    let text = text.replace(&format!("{origin}{}{query}", url.path()), &origin);
    first_chars(&text, MAX_ERROR_CHARS).to_owned()
}
