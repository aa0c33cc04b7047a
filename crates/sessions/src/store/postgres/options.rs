//! How to reach the server.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, ManagerConfig, Pool, RecyclingMethod, Runtime};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::blocking::unblock;
use crate::error::{Error, Result};

/// The limit on opening a connection, and on checking one before it is reused.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Where a [`PostgresStore`](super::PostgresStore) connects. A string converts into it.
#[derive(Clone)]
pub struct PostgresOptions {
    url: String,
    root_certificates: Option<Vec<u8>>,
    max_connections: usize,
}

impl PostgresOptions {
    /// Takes a `postgres://` URL or a `key=value` string.
    ///
    /// `sslmode` is `disable`, `prefer` (the default), `require` or `verify-full`. Whenever TLS is
    /// used, the server's certificate and name are verified.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), root_certificates: None, max_connections: 8 }
    }

    /// Trusts the authorities in this PEM text in place of the system's.
    #[must_use]
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.root_certificates = Some(pem.into());
        self
    }

    /// The size of the pool. The default is 8. A session that is waiting uses no connection.
    #[must_use]
    pub fn max_connections(mut self, count: usize) -> Self {
        self.max_connections = count;
        self
    }

    pub(super) async fn pool(self) -> Result<Pool> {
        if self.max_connections == 0 {
            return Err(Error::invalid("max_connections", "it must be at least 1"));
        }
        // The driver lacks the name `verify-full`, which is what `require` amounts to here.
        let url = self.url.replace("sslmode=verify-full", "sslmode=require");
        let config: Config = url.parse().map_err(Error::store)?;
        let roots = match (config.get_ssl_mode(), self.root_certificates) {
            (SslMode::Disable, None) => RootCertStore::empty(),
            (SslMode::Disable, Some(_)) => {
                return Err(Error::invalid("root certificates", "sslmode=disable rules out TLS"));
            }
            (_, Some(pem)) => given_roots(&pem)?,
            (_, None) => unblock(|| Ok(system_roots())).await?,
        };
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(Error::store)?
            .with_root_certificates(roots)
            .with_no_client_auth();
        // The check finds connections that a restart or a dead network has left behind.
        let checked = ManagerConfig { recycling_method: RecyclingMethod::Verified };
        Pool::builder(Manager::from_config(config, MakeRustlsConnect::new(tls), checked))
            .max_size(self.max_connections)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(CONNECT_TIMEOUT))
            .recycle_timeout(Some(CONNECT_TIMEOUT))
            .build()
            .map_err(Error::store)
    }
}

impl<T: Into<String>> From<T> for PostgresOptions {
    fn from(url: T) -> Self {
        Self::new(url)
    }
}

/// Leaves out the URL, which may hold a password.
impl fmt::Debug for PostgresOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresOptions")
            .field("max_connections", &self.max_connections)
            .finish_non_exhaustive()
    }
}

fn given_roots(pem: &[u8]) -> Result<RootCertStore> {
    let invalid = |reason: &dyn fmt::Display| Error::invalid("root certificates", reason);
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        roots
            .add(certificate.map_err(|error| invalid(&error))?)
            .map_err(|error| invalid(&error))?;
    }
    if roots.is_empty() { Err(invalid(&"the text holds no PEM certificate")) } else { Ok(roots) }
}

fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}
