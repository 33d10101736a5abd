//! Where a home's sockets are.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use namecast::Address;

use super::socket;

const NDN: &str = "namecast.sock";
const CONTROL: &str = "control.sock";

/// A path to a home that is short enough for a socket's address, which holds about 100 bytes.
pub(crate) struct SocketFolder {
    path: PathBuf,
    /// The descriptor that `path` leads through, if the home's own path is too long.
    _open: Option<File>,
}

impl SocketFolder {
    pub(crate) fn open(home: &Path) -> io::Result<Self> {
        let (path, _open) = socket::shorten(&home.join(NDN))?.unzip();
        Ok(Self { path: path.unwrap_or_else(|| home.into()), _open })
    }

    /// Where the daemon takes NDN clients.
    pub(crate) fn ndn(&self) -> Address {
        Address::unix(self.path.join(NDN))
    }

    pub(crate) fn control(&self) -> PathBuf {
        self.path.join(CONTROL)
    }
}
