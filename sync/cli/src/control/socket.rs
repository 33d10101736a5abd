//! The control socket itself, which exists only on Unix.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub(super) use self::platform::{Listener, Stream, accept, bind, connect, shorten};

#[cfg(unix)]
mod platform {
    use std::fs;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::net::SocketAddr;

    pub(crate) use tokio::net::{UnixListener as Listener, UnixStream as Stream};

    use super::{File, Path, PathBuf, io};

    /// Another path to the folder of `socket`, and the file that must stay open for it, if the
    /// socket's path is too long for an address.
    pub(crate) fn shorten(socket: &Path) -> io::Result<Option<(PathBuf, File)>> {
        let too_long = SocketAddr::from_pathname(socket).is_err();
        let Some(folder) = socket.parent().filter(|_| too_long) else { return Ok(None) };
        let open = File::open(folder)?;
        // The process's number, unlike `self`, makes an address that other programs can dial too.
        let process = fs::canonicalize("/proc/self").map_err(|_| {
            io::Error::other(
                "its path is too long for a Unix socket; pass a shorter --home, such as a \
                 symbolic link to it",
            )
        })?;
        Ok(Some((process.join(format!("fd/{}", open.as_raw_fd())), open)))
    }

    pub(crate) async fn connect(path: &Path) -> io::Result<Stream> {
        Stream::connect(path).await
    }

    /// The caller holds the home's lock, so a socket that is there belongs to a dead daemon.
    pub(crate) fn bind(path: &Path) -> io::Result<Listener> {
        let _ = fs::remove_file(path);
        let listener = Listener::bind(path)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok(listener)
    }

    /// Anyone could connect in the moment before the socket's mode was set, so each caller's user
    /// is checked too.
    pub(crate) async fn accept(listener: &Listener, path: &Path) -> io::Result<Stream> {
        let (stream, _) = listener.accept().await?;
        let user = stream.peer_cred()?.uid();
        if user != 0 && user != fs::metadata(path)?.uid() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(stream)
    }
}

#[cfg(not(unix))]
mod platform {
    pub(crate) use std::convert::Infallible as Listener;

    pub(crate) use tokio::io::DuplexStream as Stream;

    use super::{File, Path, PathBuf, io};

    pub(crate) fn shorten(_: &Path) -> io::Result<Option<(PathBuf, File)>> {
        Ok(None)
    }

    pub(crate) async fn connect(_: &Path) -> io::Result<Stream> {
        Err(unsupported())
    }

    pub(crate) fn bind(_: &Path) -> io::Result<Listener> {
        Err(unsupported())
    }

    pub(crate) async fn accept(listener: &Listener, _: &Path) -> io::Result<Stream> {
        match *listener {}
    }

    fn unsupported() -> io::Error {
        io::Error::other("the daemon needs Unix; `pub` and `sub` work without it, given --peer")
    }
}
