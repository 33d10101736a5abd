//! Serving a folder over HTTP.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::{Request, Response, StatusCode};
use tower_http::compression::Compression;
use tower_http::services::ServeDir;
use tower_http::services::fs::{Backend, TokioBackend};
use tower_http::{BoxError, CompressionLevel};
use tower_service::Service;
use tracing::debug;

pub(super) type Body = UnsyncBoxBody<Bytes, BoxError>;

/// Files under this path have their content's hash in their names, and so never change.
const ASSETS: &str = "/assets/";

/// A folder, by its canonical path, of which only the files that are really inside can be read.
#[derive(Clone, Debug)]
pub(super) struct Files(Arc<Path>);

impl Files {
    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        fs::read_dir(folder)?;
        Ok(Self(folder.canonicalize()?.into()))
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response<Body> {
        let uri = request.uri().clone();
        let files = ServeDir::with_backend(&self.0, self.clone());
        let files = files.precompressed_br().precompressed_gzip();
        // Compressing shares its threads with the forwarder.
        let mut files = Compression::new(files).quality(CompressionLevel::Fastest);
        let Ok(mut response) = files.call(request).await;

        let (path, status) = (uri.path(), response.status());
        let is_found = status.is_success() || status == StatusCode::NOT_MODIFIED;
        if !is_found {
            debug!("answered a request for {path:?} with {status}");
        }
        let is_page = path.ends_with('/') || path.ends_with(".html");
        let caching = if is_found && path.starts_with(ASSETS) && !is_page {
            "public, max-age=31536000, immutable"
        } else {
            "no-cache"
        };
        let headers = response.headers_mut();
        headers.insert(CACHE_CONTROL, HeaderValue::from_static(caching));
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response.map(BodyExt::boxed_unsync)
    }

    /// Where `path` leads after its symbolic links, unless that is outside the folder or hidden.
    async fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let is_public = |real: &PathBuf| {
            let is_hidden = |step: &std::ffi::OsStr| step.as_encoded_bytes().starts_with(b".");
            real.strip_prefix(&self.0).is_ok_and(|inside| !inside.iter().any(is_hidden))
        };
        let real = tokio::fs::canonicalize(path).await.ok().filter(is_public);
        real.ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Backend for Files {
    type File = <TokioBackend as Backend>::File;
    type Metadata = fs::Metadata;
    type OpenFuture = BoxFuture<'static, io::Result<Self::File>>;
    type MetadataFuture = BoxFuture<'static, io::Result<fs::Metadata>>;

    fn open(&self, path: PathBuf) -> Self::OpenFuture {
        let files = self.clone();
        Box::pin(async move {
            let real = files.resolve(&path).await?;
            // Opening a pipe would block its thread for good.
            if !tokio::fs::metadata(&real).await?.is_file() {
                return Err(io::ErrorKind::NotFound.into());
            }
            TokioBackend.open(real).await
        })
    }

    fn metadata(&self, path: PathBuf) -> Self::MetadataFuture {
        let files = self.clone();
        Box::pin(async move { tokio::fs::metadata(files.resolve(&path).await?).await })
    }
}
