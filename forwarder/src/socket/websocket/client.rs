//! Opening a WebSocket, with or without TLS.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_tungstenite::{client_async_with_config, tungstenite};
use tracing::debug;

use super::link::{self, Connection, WebSocket};
use crate::FaceSpec;
use crate::socket::address::WebSocketUrl;
use crate::socket::{Address, LinkError, tls};

/// How long the TLS and WebSocket handshakes may take together.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

impl WebSocket {
    /// Makes the handshakes on a `stream` that is connected to the host of `url`.
    pub(in crate::socket) async fn open(
        stream: TcpStream,
        url: &WebSocketUrl,
        address: &Address,
    ) -> Result<Self, LinkError> {
        link::tune(&stream)?;
        let handshakes = async {
            let stream = if url.tls { secure(stream, url).await? } else { Box::new(stream) };
            let opened = client_async_with_config(url.to_string(), stream, Some(link::config()));
            opened.await.map_err(|error| match error {
                tungstenite::Error::Http(response) => LinkError::Http(response.status().as_u16()),
                tungstenite::Error::Io(error) => error.into(),
                error => {
                    debug!("no WebSocket to {url}: {error:?}");
                    LinkError::Incompatible
                }
            })
        };
        let (stream, _) =
            timeout(HANDSHAKE_TIMEOUT, handshakes).await.map_err(|_| LinkError::NoAnswer)??;
        Ok(Self { stream, spec: FaceSpec::websocket(address.to_string(), true) })
    }
}

async fn secure(stream: TcpStream, url: &WebSocketUrl) -> Result<Box<dyn Connection>, LinkError> {
    let name = ServerName::try_from(url.place.host.clone()).map_err(io::Error::other)?;
    let config = tokio::task::spawn_blocking(tls_config).await.map_err(io::Error::other)?;
    let stream = TlsConnector::from(Arc::new(config)).connect(name, stream).await;
    Ok(Box::new(stream.map_err(|error| {
        debug!("no TLS with {url}: {error:?}");
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => LinkError::Certificate,
            Some(_) => LinkError::Tls,
            None => error.into(),
        }
    })?))
}

/// Trusts the system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn tls_config() -> ClientConfig {
    let (found, mut roots) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
    found.errors.iter().for_each(|error| debug!("skipped some root certificates: {error}"));
    roots.add_parsable_certificates(found.certs);
    ClientConfig::builder_with_provider(Arc::new(tls::provider()))
        .with_safe_default_protocol_versions()
        .expect("ring supports them")
        .with_root_certificates(roots)
        .with_no_client_auth()
}
