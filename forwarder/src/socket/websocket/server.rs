//! A WebSocket port: HTTP requests, of which some become links.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue, ORIGIN, UPGRADE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tower_http::BoxError;
use tracing::{debug, warn};

use super::connections::Connections;
use super::files::Body;
use super::link::{self, WebSocket};
use super::origin::Destination;
use crate::socket::Sockets;
use crate::socket::address::WebSocketUrl;

/// The most bytes in a request's line and headers.
const MAX_HEAD: usize = 32 << 10;
/// How long a connection may take over a request's headers, or stay idle before them.
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a connection may last without becoming a link.
const HTTP_TIMEOUT: Duration = Duration::from_secs(600);
/// Any page can get itself refused, so the warning is repeated at most this often.
const WARNING_SPACING: Duration = Duration::from_secs(10);

const REFUSED: &str = "This node takes no pages from that origin. Its operator can allow them \
                       with --allow-origin.\n";
const NO_FILES: &str = "This is a Namecast node's WebSocket port. It serves pages only if it is \
                        started with --web.\n";

pub(in crate::socket) struct Server {
    sockets: Sockets,
    /// The host that it was told to listen on.
    name: String,
    connections: Connections,
    next_warning: Mutex<Instant>,
}

impl Server {
    pub(in crate::socket) fn new(sockets: Sockets, url: &WebSocketUrl) -> io::Result<Self> {
        if url.tls {
            let advice = "a node serves no TLS itself; listen on ws://127.0.0.1:PORT, behind a \
                          TLS proxy as docs/relay.md shows";
            return Err(io::Error::new(io::ErrorKind::Unsupported, advice));
        }
        let (name, next_warning) = (url.place.host.clone(), Mutex::new(Instant::now()));
        Ok(Self { sockets, name, connections: Connections::default(), next_warning })
    }

    /// Answers one caller's requests, and carries its link if it opens one.
    pub(in crate::socket) async fn serve(self: Arc<Self>, stream: TcpStream, caller: SocketAddr) {
        let outcome = tokio::select! {
            outcome = timeout(HTTP_TIMEOUT, self.serve_http(stream)) => outcome,
            _ = self.connections.add() => return debug!("closed {caller}: too many connections are open"),
        };
        let upgraded = match outcome.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(Some(upgraded)) => upgraded,
            Ok(None) => return,
            Err(error) => return debug!("the connection from {caller} ended: {error}"),
        };
        let socket = WebSocket::accepted(Box::new(TokioIo::new(upgraded)), caller).await;
        let why = match socket.attach(&self.sockets.host, &self.sockets.backlog) {
            Ok((_, carried)) => carried.await,
            Err(error) => error,
        };
        debug!("the WebSocket from {caller} ended: {why}");
    }

    async fn serve_http(&self, stream: TcpStream) -> Result<Option<Upgraded>, BoxError> {
        link::tune(&stream)?;
        let (ip, upgrade) = (stream.local_addr()?.ip(), &OnceLock::new());
        let answer =
            |request| async move { Ok::<_, Infallible>(self.answer(request, ip, upgrade).await) };
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_header_size(MAX_HEAD)
            .max_buf_size(2 * MAX_HEAD)
            .serve_connection(TokioIo::new(stream), service_fn(answer))
            .with_upgrades()
            .await?;
        Ok(match upgrade.get() {
            Some(upgrade) => Some(upgrade.clone().await?),
            None => None,
        })
    }

    async fn answer(
        &self,
        mut request: Request<Incoming>,
        ip: IpAddr,
        upgrade: &OnceLock<OnUpgrade>,
    ) -> Response<Body> {
        let protocol = request.headers().get(UPGRADE).map(HeaderValue::as_bytes);
        if !protocol.is_some_and(|it| it.eq_ignore_ascii_case(b"websocket")) {
            return match &self.sockets.web.files {
                Some(files) => files.answer(request).await,
                None => text(StatusCode::NOT_FOUND, NO_FILES),
            };
        }
        if !self.admits(&request, ip) {
            return text(StatusCode::FORBIDDEN, REFUSED);
        }
        match create_response_with_body(&request, Body::default) {
            Ok(response) => {
                upgrade.get_or_init(|| hyper::upgrade::on(&mut request));
                response
            }
            Err(error) => {
                debug!("refused a WebSocket: {error}");
                text(StatusCode::BAD_REQUEST, "That is not a valid WebSocket handshake.\n")
            }
        }
    }

    fn admits(&self, request: &Request<Incoming>, ip: IpAddr) -> bool {
        let header = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        // Every browser sends one. Any other program could send whichever it liked.
        let Some(origin) = header(ORIGIN) else { return true };
        let to = Destination { host: header(HOST).unwrap_or_default(), listener: &self.name, ip };
        if self.sockets.web.origins.admits(origin, to) {
            return true;
        }
        let mut next_warning = self.next_warning.lock().unwrap_or_else(PoisonError::into_inner);
        if *next_warning <= Instant::now() {
            *next_warning = Instant::now() + WARNING_SPACING;
            let origin = &origin[..origin.len().min(300)];
            warn!("refused a page from {origin:?}; if it is yours, name it with --allow-origin");
        } else {
            debug!("refused a page from {origin:?}");
        }
        false
    }
}

fn text(status: StatusCode, text: &'static str) -> Response<Body> {
    let mut response = Response::new(Full::from(text).map_err(BoxError::from).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    response
}
