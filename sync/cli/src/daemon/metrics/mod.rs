//! The HTTP port of `--metrics`.

mod page;

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::ready;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tracing::debug;

use super::DaemonState;

/// One more closes the oldest, so that idle callers cannot keep a scraper out.
const MAX_CONNECTIONS: usize = 64;
/// The most bytes in a request's line and headers.
const MAX_HEAD: usize = 16 << 10;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a connection may last. It carries one request.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The pause after a failed accept, as when the daemon is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

const PLAIN: &str = "text/plain; charset=utf-8";
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) struct MetricsServer {
    listener: TcpListener,
    pub(super) address: SocketAddr,
}

impl MetricsServer {
    pub(super) async fn bind(address: &str) -> Result<Self> {
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot serve metrics on {address:?}, which must be a free HOST:PORT")
        })?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    pub(super) async fn run(self, daemon: Arc<DaemonState>) {
        let (mut tasks, mut open) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
        loop {
            let (stream, caller) = match self.listener.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    debug!("refused a connection for metrics: {error}");
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            while tasks.try_join_next().is_some() {}
            open.retain(|connection| !connection.is_finished());
            if open.len() == MAX_CONNECTIONS {
                debug!("closed the oldest of {MAX_CONNECTIONS} connections for metrics");
                open.pop_front().inspect(|oldest| oldest.abort());
            }
            let daemon = Arc::clone(&daemon);
            open.push_back(tasks.spawn(async move {
                if let Err(error) = serve(&daemon, stream).await {
                    debug!("the connection for metrics from {caller} ended: {error}");
                }
            }));
        }
    }
}

async fn serve(daemon: &DaemonState, stream: TcpStream) -> Result<()> {
    let service = service_fn(|request| ready(Ok::<_, Infallible>(answer(daemon, &request))));
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD)
        .serve_connection(TokioIo::new(stream), service);
    Ok(timeout(TIMEOUT, connection).await??)
}

fn answer<B>(daemon: &DaemonState, request: &Request<B>) -> Response<String> {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let (status, kind, body) = match request.uri().path() {
        _ if !is_read => (StatusCode::METHOD_NOT_ALLOWED, PLAIN, "Use GET.\n".to_owned()),
        "/metrics" => (StatusCode::OK, PROMETHEUS, page::render(daemon)),
        // It takes the node's lock, so a node that is stuck gives no answer.
        "/healthz" => (StatusCode::OK, PLAIN, daemon.node.inspect(|_| "ok\n".to_owned())),
        _ => (StatusCode::NOT_FOUND, PLAIN, "Ask for /metrics or /healthz.\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let headers = [(CONTENT_TYPE, kind), (ALLOW, "GET, HEAD")];
    response.headers_mut().extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
    response
}
