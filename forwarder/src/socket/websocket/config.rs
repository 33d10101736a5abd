//! What a node offers to browsers.

use std::io;
use std::path::{Path, PathBuf};

use super::files::Files;
use super::origin::AllowedOrigins;

/// Which pages may open a WebSocket to a node, and which files it serves on the same port.
///
/// By default it serves no files, and takes no page from another origin.
#[derive(Clone, Debug, Default)]
pub struct WebConfig {
    pub(super) origins: AllowedOrigins,
    pub(super) files: Option<Files>,
}

/// Why a node cannot serve browsers as it was asked to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// Text given as an origin is not one.
    #[error("{0:?} is not an origin: write one such as https://example.org, with no path, or *")]
    Origin(String),
    /// The folder cannot be read.
    #[error("cannot serve the folder {}: {cause}", path.display())]
    Folder {
        /// The folder, as given.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Nothing listens for browsers.
    #[error("a web folder or an allowed origin needs a WebSocket port: listen on ws://HOST:PORT")]
    NoListener,
}

impl WebConfig {
    /// Also takes pages from `origin`: `SCHEME://HOST[:PORT]`, or `*` for any.
    pub fn allow_origin(mut self, origin: &str) -> Result<Self, WebError> {
        self.origins.add(origin).ok_or_else(|| WebError::Origin(origin.into()))?;
        Ok(self)
    }

    /// Serves the files in `folder`, which must exist.
    pub fn serve(self, folder: &Path) -> Result<Self, WebError> {
        let files =
            Files::open(folder).map_err(|cause| WebError::Folder { path: folder.into(), cause })?;
        Ok(Self { files: Some(files), ..self })
    }
}
