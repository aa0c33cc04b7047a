//! How a session's connections reach the API: through which proxy, trusting whom.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use longrein_protocol::{Environment, SessionConfig};
use reqwest::{ClientBuilder, NoProxy, Proxy, Url, redirect};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::{ConfigError, Error, env};

/// In order of precedence. Only an `https` address uses the first two.
const PROXY_VARIABLES: [&str; 6] =
    ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
const EXTRA_ROOTS: &str = "NODE_EXTRA_CA_CERTS";

/// Reading these takes longer than a whole session, so it happens once, and only for TLS.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs();
    for error in found.errors {
        tracing::warn!(%error, "could not read some of the system's certificates");
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    roots
});

/// Sessions with equal routes can share connections.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Route {
    proxy: Option<Url>,
    no_proxy: String,
    uses_tls: bool,
    extra_roots: Vec<CertificateDer<'static>>,
}

impl Route {
    pub(crate) fn new(config: &SessionConfig, base: &Url) -> Result<Self, ConfigError> {
        let no_proxy = exemptions(&config.env, base);
        let exempts_all = no_proxy.split(',').any(|entry| entry == "*");
        let proxy = if exempts_all { None } else { proxy(&config.env, base)? };
        let uses_tls = proxy.iter().chain([base]).any(|url| url.scheme() == "https");
        let extra_roots = match env::path(&config.env, EXTRA_ROOTS) {
            Some(path) if uses_tls => {
                certificates(&config.cwd.clone().unwrap_or_default().join(path))?
            }
            _ => Vec::new(),
        };
        Ok(Self { proxy, no_proxy, uses_tls, extra_roots })
    }

    pub(crate) fn holds_credentials(&self) -> bool {
        self.proxy
            .as_ref()
            .is_some_and(|url| !url.username().is_empty() || url.password().is_some())
    }

    /// A new pool of connections. It reads no proxy from the process's environment.
    pub(crate) fn build(&self) -> Result<reqwest::Client, Error> {
        let mut roots = if self.uses_tls { SYSTEM_ROOTS.clone() } else { RootCertStore::empty() };
        roots.add_parsable_certificates(self.extra_roots.iter().cloned());
        let mut builder = trusting(roots)?;
        if let Some(url) = &self.proxy {
            let proxy = Proxy::all(url.clone()).map_err(Error::connection)?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy)));
        }
        builder.build().map_err(Error::connection)
    }
}

/// The start of an HTTP client that trusts the system's roots, has no proxy and follows no redirect.
///
/// The first call blocks while it reads the roots.
pub fn direct_client() -> Result<ClientBuilder, Error> {
    trusting(SYSTEM_ROOTS.clone())
}

/// Left to itself, reqwest would read the system's roots again for each client.
fn trusting(roots: RootCertStore) -> Result<ClientBuilder, Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::lasting)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    // A redirect would carry the key and the conversation to another host.
    let builder = reqwest::Client::builder().redirect(redirect::Policy::none());
    Ok(builder.tls_backend_preconfigured(tls).no_proxy())
}

pub(crate) fn http_url(name: &'static str, text: &str) -> Result<Url, ConfigError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ConfigError::invalid(name, "it must be an http:// or https:// address"))
}

fn proxy(env: &Environment, base: &Url) -> Result<Option<Url>, ConfigError> {
    let names = &PROXY_VARIABLES[if base.scheme() == "https" { 0 } else { 2 }..];
    let Some((name, value)) = env::first(env, names) else { return Ok(None) };
    let scheme = if value.contains("://") { "" } else { "http://" };
    http_url(name, &format!("{scheme}{value}")).map(Some)
}

/// `NO_PROXY` as reqwest reads it: with commas, and without ports or `*.`.
fn exemptions(env: &Environment, base: &Url) -> String {
    let (_, list) = env::first(env, &["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let port = format!(":{}", base.port_or_known_default().unwrap_or_default());
    let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
    let hosts = entries.map(|entry| entry.trim_start_matches("*.").trim_end_matches(&port));
    hosts.collect::<Vec<_>>().join(",")
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
    let invalid = |reason: &dyn std::fmt::Display| {
        ConfigError::invalid(EXTRA_ROOTS, format_args!("{}: {reason}", path.display()))
    };
    let pem = std::fs::read(path).map_err(|error| invalid(&error))?;
    let pem = pem.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&pem);
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err(invalid(&"it holds no PEM certificate")),
        found => found.map_err(|error| invalid(&error)),
    }
}
