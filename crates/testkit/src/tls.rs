//! A scripted API behind TLS.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::ScriptedApi;

/// Serves a [`ScriptedApi`] by HTTPS, with a certificate that no system trusts, until dropped.
#[derive(Debug)]
#[doc(hidden)] // Not API: it serves longrein's own tests.
pub struct TlsFront {
    pub port: u16,
    /// In PEM.
    pub certificate: String,
    connections: Arc<AtomicUsize>,
    server: AbortHandle,
}

impl TlsFront {
    pub async fn start(api: &ScriptedApi) -> io::Result<Self> {
        let names = [Ipv4Addr::LOCALHOST.to_string()];
        let identity = rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
        let certificate = identity.cert.pem();
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.into()], identity.signing_key.into())
            .map_err(io::Error::other)?;
        let (acceptor, target) = (TlsAcceptor::from(Arc::new(config)), api.address);

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, connections) = (listener.local_addr()?.port(), Arc::<AtomicUsize>::default());
        let count = Arc::clone(&connections);
        let server = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                count.fetch_add(1, Ordering::SeqCst);
                relays.spawn(relay(acceptor.clone(), client, target));
            }
        });
        Ok(Self { port, certificate, connections, server: server.abort_handle() })
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

impl Drop for TlsFront {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn relay(acceptor: TlsAcceptor, client: TcpStream, target: SocketAddr) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut client = acceptor.accept(client).await?;
    let mut api = TcpStream::connect(target).await?;
    api.set_nodelay(true)?;
    copy_bidirectional(&mut client, &mut api).await.map(drop)
}
