//! TLS 1.3 in which each end proves its node key, as a raw public key (RFC 7250).
//!
//! The handshake accepts any Ed25519 key that its holder signs with. Whether that key is welcome
//! is decided afterwards, before any frame passes.

use std::sync::Arc;

use namecast_names::{Keypair, PublicKey};
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, PeerIncompatible,
    SignatureScheme,
};

const ALPN: &[u8] = b"namecast/1";
/// The DER that comes before an Ed25519 public key, and before a secret one (RFC 8410).
const PUBLIC_HEADER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const SECRET_HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const SUPPORTED: &str = "ring has TLS 1.3, Ed25519 and QUIC's cipher";

pub(super) fn provider() -> CryptoProvider {
    // The other provider adds post-quantum key exchange, but is far heavier to build.
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider()
}

/// A node's key, in the form that TLS presents it.
#[derive(Debug)]
pub(super) struct TlsIdentity {
    provider: Arc<CryptoProvider>,
    key: Arc<CertifiedKey>,
}

impl TlsIdentity {
    pub(super) fn new(node: &Keypair) -> Self {
        Self::claiming(node.public(), node)
    }

    /// Presents `claimed` and signs with `signer`. No peer accepts that unless they match.
    pub(super) fn claiming(claimed: PublicKey, signer: &Keypair) -> Self {
        let mut provider = provider();
        // The fastest of the three on common processors, and as strong as the keys are.
        let preferred = rustls::CipherSuite::TLS13_AES_128_GCM_SHA256;
        provider.cipher_suites.sort_by_key(|suite| suite.suite() != preferred);
        let secret = PrivatePkcs8KeyDer::from([SECRET_HEADER, &signer.secret()].concat());
        let signer = provider.key_provider.load_private_key(secret.into()).expect(SUPPORTED);
        let public = [PUBLIC_HEADER, claimed.as_bytes()].concat();
        let key = Arc::new(CertifiedKey::new(vec![public.into()], signer));
        Self { provider: Arc::new(provider), key }
    }

    pub(super) fn client(&self) -> QuicClientConfig {
        let key = AlwaysResolvesClientRawPublicKeys::new(Arc::clone(&self.key));
        let mut config = rustls::ClientConfig::builder_with_provider(Arc::clone(&self.provider))
            .with_protocol_versions(&[&TLS13])
            .expect(SUPPORTED)
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(AnyNodeKey(Arc::clone(&self.provider))))
            .with_client_cert_resolver(Arc::new(key));
        config.alpn_protocols = vec![ALPN.into()];
        config.enable_sni = false;
        config.resumption = Resumption::disabled();
        config.try_into().expect(SUPPORTED)
    }

    pub(super) fn server(&self) -> QuicServerConfig {
        let key = AlwaysResolvesServerRawPublicKeys::new(Arc::clone(&self.key));
        let mut config = rustls::ServerConfig::builder_with_provider(Arc::clone(&self.provider))
            .with_protocol_versions(&[&TLS13])
            .expect(SUPPORTED)
            .with_client_cert_verifier(Arc::new(AnyNodeKey(Arc::clone(&self.provider))))
            .with_cert_resolver(Arc::new(key));
        config.alpn_protocols = vec![ALPN.into()];
        config.send_tls13_tickets = 0;
        config.try_into().expect(SUPPORTED)
    }
}

/// The key that the other end of an established connection proved.
pub(super) fn peer_key(connection: &quinn_proto::Connection) -> Option<PublicKey> {
    let chain = connection
        .crypto_session()
        .peer_identity()?
        .downcast::<Vec<CertificateDer<'static>>>()
        .ok()?;
    node_key(chain.first()?).ok()
}

fn node_key(der: &[u8]) -> Result<PublicKey, Error> {
    let key = der.strip_prefix(PUBLIC_HEADER).and_then(|key| key.try_into().ok());
    key.map(PublicKey::from_bytes).ok_or(CertificateError::BadEncoding.into())
}

#[derive(Debug)]
struct AnyNodeKey(Arc<CryptoProvider>);

/// The methods that rustls's two verifier traits have in common.
macro_rules! verify_possession {
    () => {
        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let algorithms = &self.0.signature_verification_algorithms;
            verify_tls13_signature_with_raw_key(message, &key[..].into(), signature, algorithms)
        }

        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for AnyNodeKey {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        node_key(key).map(|_| ServerCertVerified::assertion())
    }

    verify_possession!();
}

impl ClientCertVerifier for AnyNodeKey {
    fn verify_client_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        node_key(key).map(|_| ClientCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    verify_possession!();
}
