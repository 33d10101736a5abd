//! Reporting on a dialled link, and dialling again whenever it ends.

use std::time::Duration;

use namecast_names::PublicKey;

use super::error::LinkError;
use super::host::Host;
use super::time::{Instant, sleep, timeout};
use crate::{Backoff, FaceId, UplinkState};

/// The pause between two attempts.
const REDIAL: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
/// How often a plain link's state is read: often at first, so that it is soon reported as up.
const POLL: Backoff = Backoff::new(REDIAL.first, Duration::from_millis(500));

/// How a dialled peer is doing.
#[derive(Clone, Debug)]
pub enum PeerState {
    /// The first attempt is under way.
    Connecting,
    /// The link is up.
    Connected {
        /// The key that the peer proved, on QUIC or a WebSocket.
        key: Option<PublicKey>,
    },
    /// The link is down or of no use, and is still being tried.
    Failed {
        /// What went wrong last.
        reason: LinkError,
    },
}

/// Makes one `attempt` after another, for ever. Each lasts as long as its link.
pub(super) async fn redial<F>(attempt: impl Fn() -> F, report: impl Fn(PeerState))
where
    F: Future<Output = LinkError>,
{
    let mut retries = 0;
    loop {
        let began = Instant::now();
        report(PeerState::Failed { reason: attempt().await });
        // Only quick failures need slowing down.
        retries = if began.elapsed() > REDIAL.max { 0 } else { retries };
        sleep(REDIAL.delay(retries)).await;
        retries = retries.saturating_add(1);
    }
}

/// Carries a link that has no handshake, and reports what the host learns of its far end.
pub(super) async fn watch(
    host: &dyn Host,
    attached: Result<(FaceId, impl Future<Output = LinkError>), LinkError>,
    report: impl Fn(PeerState),
) -> LinkError {
    let (face, mut carried) = match attached {
        Ok((face, carried)) => (face, Box::pin(carried)),
        Err(error) => return error,
    };
    let (mut known, mut polls) = (UplinkState::Unheard, 0);
    loop {
        let state = host.uplink_state(face);
        if std::mem::replace(&mut known, state) != state {
            match state {
                UplinkState::Unheard => {}
                UplinkState::Up => report(PeerState::Connected { key: None }),
                UplinkState::Silent => report(PeerState::Failed { reason: LinkError::NoAnswer }),
                UplinkState::NeedsQuic => {
                    report(PeerState::Failed { reason: LinkError::NeedsQuic });
                }
                UplinkState::Proved(key) => report(PeerState::Connected { key: Some(key) }),
                UplinkState::WrongKey(key) => return LinkError::WrongKey(key),
                UplinkState::NoKey => return LinkError::Incompatible,
                UplinkState::OwnKey => {
                    host.met_own_key();
                    return LinkError::Ourselves;
                }
            }
        }
        match timeout(POLL.delay(polls), &mut carried).await {
            // The host gives up a link that stays silent.
            Ok(LinkError::Unwanted) if known == UplinkState::Silent => {
                return LinkError::NoAnswer;
            }
            Ok(why) => return why,
            Err(_) => {}
        }
        polls = polls.saturating_add(1);
    }
}
