//! What a node is told to offer to browsers.

use std::path::PathBuf;

use namecast_forwarder::socket::{Address, WebConfig, WebError};

#[derive(Clone, Debug, Default)]
pub(super) struct WebOptions {
    pub(super) folder: Option<PathBuf>,
    pub(super) origins: Vec<String>,
}

impl WebOptions {
    /// The settings of a node that listens on `listen`, unless they are mistaken.
    pub(super) fn check(&self, listen: &[Address]) -> Result<WebConfig, WebError> {
        let is_used = self.folder.is_some() || !self.origins.is_empty();
        if is_used && !listen.iter().any(Address::is_websocket) {
            return Err(WebError::NoListener);
        }
        let web =
            self.origins.iter().try_fold(WebConfig::default(), |web, it| web.allow_origin(it));
        self.folder.iter().try_fold(web?, |web, folder| web.serve(folder))
    }
}
