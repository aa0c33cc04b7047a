//! Where one session's requests go, and with which headers.

use std::fmt;
use std::time::Duration;

use longrein_protocol::{Environment, SessionConfig};
use reqwest::header::{
    AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT,
};
use reqwest::{Response, Url};
use tokio::time::timeout;

use crate::body::Body;
use crate::limits::{MAX_PLAIN_RESPONSE_BYTES, MAX_REQUEST_BYTES};
use crate::route::{Route, http_url};
use crate::{ConfigError, Error, Http, env};

const DEFAULT_BASE_URL: &str = "https://api.anthropic.com";
const API_VERSION: &str = "2023-06-01";
const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const BETAS: HeaderName = HeaderName::from_static("anthropic-beta");
const DEFAULT_RESPONSE_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// The status already says what went wrong, so its explanation is not worth a long wait.
const PLAIN_BODY_TIMEOUT: Duration = Duration::from_secs(5);
/// A shorter value is no secret, and hiding it would garble messages.
const MIN_SECRET_BYTES: usize = 8;

const OTHER_PROVIDERS: [(&str, &str); 5] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "Claude Platform on AWS"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
];

pub(crate) struct Endpoint {
    http: Http,
    route: Route,
    base: Url,
    headers: HeaderMap,
    response_timeout: Duration,
    pub(crate) idle_timeout: Duration,
}

impl Endpoint {
    pub(crate) fn new(http: &Http, config: &SessionConfig) -> Result<Self, ConfigError> {
        let env = &config.env;
        refuse_unsupported(env)?;
        let base = env::text(env, "ANTHROPIC_BASE_URL");
        let base = http_url("ANTHROPIC_BASE_URL", base.as_deref().unwrap_or(DEFAULT_BASE_URL))?;
        let route = Route::new(config, &base)?;
        let response = env::option_or(config.api_timeout, || env::millis(env, "API_TIMEOUT_MS"))?;
        let idle = env::option_or(config.stream_idle_timeout, || {
            env::millis(env, "CLAUDE_STREAM_IDLE_TIMEOUT_MS")
        })?;
        Ok(Self {
            // A proxy's password lives in the pool, which must then be this session's alone.
            http: if route.holds_credentials() { Http::default() } else { http.clone() },
            route,
            base,
            headers: headers(config)?,
            response_timeout: response.or(idle).unwrap_or(DEFAULT_RESPONSE_TIMEOUT),
            idle_timeout: idle.unwrap_or(DEFAULT_IDLE_TIMEOUT),
        })
    }

    /// Sends one request. `Ok` is a successful response whose body is still to be read.
    pub(crate) async fn post(
        &self,
        path: &str,
        betas: &[&str],
        body: Body,
    ) -> Result<Response, Error> {
        if body.len() > MAX_REQUEST_BYTES {
            return Err(Error::too_large(body.len(), MAX_REQUEST_BYTES));
        }
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        let request = self.http.pool(&self.route)?.post(url).headers(self.headers_with(betas)?);
        let response =
            timeout(self.response_timeout, request.body(reqwest::Body::wrap(body)).send())
                .await
                .map_err(|_| Error::no_response(self.response_timeout))?;
        let mut response = response.map_err(Error::connection)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let body = plain_body(&mut response).await.unwrap_or_default();
        Err(self.redact(Error::from_response(
            response.status().as_u16(),
            response.headers(),
            &body,
        )))
    }

    pub(crate) fn redact(&self, error: Error) -> Error {
        let values = self.headers.values().filter(|value| value.is_sensitive());
        let secrets = values.filter_map(|value| value.to_str().ok()?.split(' ').next_back());
        error.without_secrets(secrets.filter(|secret| secret.len() >= MIN_SECRET_BYTES))
    }

    fn headers_with(&self, betas: &[&str]) -> Result<HeaderMap, Error> {
        let mut headers = self.headers.clone();
        let custom = self.headers.get_all(BETAS).iter().filter_map(|value| value.to_str().ok());
        let list = custom.chain(betas.iter().copied()).collect::<Vec<_>>().join(",");
        if !list.is_empty() {
            let invalid = |_| Error::lasting("the name of a beta cannot be sent in a header");
            headers.insert(BETAS, list.try_into().map_err(invalid)?);
        }
        Ok(headers)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.base.origin().ascii_serialization();
        f.debug_struct("Endpoint").field("origin", &origin).finish_non_exhaustive()
    }
}

/// The start of a body that is not a stream.
pub(crate) async fn plain_body(response: &mut Response) -> Result<String, Error> {
    let read = async {
        let mut body = Vec::new();
        while body.len() < MAX_PLAIN_RESPONSE_BYTES
            && let Some(chunk) = response.chunk().await.map_err(Error::connection)?
        {
            body.extend_from_slice(&chunk);
        }
        body.truncate(MAX_PLAIN_RESPONSE_BYTES);
        Ok(String::from_utf8_lossy(&body).into_owned())
    };
    timeout(PLAIN_BODY_TIMEOUT, read).await.map_err(|_| Error::broken("the response stalled"))?
}

fn refuse_unsupported(env: &Environment) -> Result<(), ConfigError> {
    let provider = OTHER_PROVIDERS.into_iter().find(|(variable, _)| env::is_on(env, variable));
    let certificate = env::first(env, &["CLAUDE_CODE_CLIENT_CERT"]);
    match provider.or(certificate.map(|(variable, _)| (variable, "client certificates"))) {
        Some((variable, feature)) => Err(ConfigError::Unsupported { variable, feature }),
        None => Ok(()),
    }
}

fn headers(config: &SessionConfig) -> Result<HeaderMap, ConfigError> {
    let env = &config.env;
    let mut agent = concat!("longrein/", env!("CARGO_PKG_VERSION")).to_owned();
    let app = config.client_app.clone().or_else(|| env::text(env, "CLAUDE_AGENT_SDK_CLIENT_APP"));
    agent.extend(app.map(|app| format!(" {app}")));

    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert("anthropic-version", HeaderValue::from_static(API_VERSION));
    headers.insert(USER_AGENT, header_value("client_app", &agent)?);
    // A gateway's token comes first, and the key for Anthropic is then not the gateway's to see.
    match env::first(env, &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"]) {
        Some((name @ "ANTHROPIC_API_KEY", key)) => headers.insert(API_KEY, secret(name, &key)?),
        Some((name, token)) => {
            headers.insert(AUTHORIZATION, secret(name, &format!("Bearer {token}"))?)
        }
        None => None,
    };
    headers.extend(custom_headers(env)?);
    if !headers.contains_key(API_KEY) && !headers.contains_key(AUTHORIZATION) {
        return Err(ConfigError::NoCredentials);
    }
    Ok(headers)
}

fn custom_headers(env: &Environment) -> Result<HeaderMap, ConfigError> {
    const VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";
    let mut headers = HeaderMap::new();
    let lines = env::text(env, VARIABLE).unwrap_or_default();
    for (line, number) in lines.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let invalid =
            || ConfigError::invalid(VARIABLE, format!("line {number} is not `Name: Value`"));
        let (name, value) = line.split_once(':').ok_or_else(invalid)?;
        let name = HeaderName::try_from(name.trim()).map_err(|_| invalid())?;
        headers.append(name, secret(VARIABLE, value.trim())?);
    }
    Ok(headers)
}

fn header_value(name: &'static str, text: &str) -> Result<HeaderValue, ConfigError> {
    text.try_into().map_err(|_| ConfigError::invalid(name, "it holds a control character"))
}

fn secret(name: &'static str, text: &str) -> Result<HeaderValue, ConfigError> {
    let mut value = header_value(name, text)?;
    value.set_sensitive(true);
    Ok(value)
}
