//! What a forwarder asks of its driver, and tells its applications.

use std::time::Duration;

use bytes::Bytes;
use namecast_names::{FeedName, Name, Packet, PublicKey, Verified};

use crate::face::FaceId;

/// One result of a forwarder's work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// Send a frame on a wire face.
    Frame {
        /// Where to send it.
        face: FaceId,
        /// One whole frame, no larger than the face's MTU.
        frame: Bytes,
    },
    /// Hand a packet to an application.
    Deliver {
        /// The application's face.
        face: FaceId,
        /// The face that it came in on; `face` itself if the forwarder answered.
        from: FaceId,
        /// The packet. Nothing has checked its signature.
        packet: Packet,
    },
    /// A feed that an application follows has a version above its floor.
    Version {
        /// The application's face.
        face: FaceId,
        /// The feed.
        feed: FeedName,
        /// The version, which is now the application's floor.
        version: u64,
        /// The signed packet.
        data: Verified,
    },
    /// A feed written here gained its first follower, or lost its last.
    Followed {
        /// The feed.
        feed: FeedName,
        /// Whether anyone follows it now.
        followed: bool,
    },
    /// A native face works, or a dialled face has turned out to be plain.
    ///
    /// A face that was taken for plain comes up again as native if its hello is answered late.
    LinkUp {
        /// The face.
        face: FaceId,
        /// The far node's key, if the face is native.
        peer: Option<PublicKey>,
    },
    /// A native face has been silent for about 1.5 s. It comes up again if it revives.
    LinkDown {
        /// The face.
        face: FaceId,
    },
    /// A native face's round trip was first measured, or has changed by a fifth.
    Delay {
        /// The face.
        face: FaceId,
        /// The smoothed round trip.
        rtt: Duration,
    },
    /// The node at the far end of a native face sent a message.
    Message {
        /// The face.
        face: FaceId,
        /// What it sent.
        message: Bytes,
    },
    /// A client registered a prefix that no other client had.
    Registered {
        /// The prefix.
        prefix: Name,
    },
    /// No client has a prefix registered any longer.
    Unregistered {
        /// The prefix.
        prefix: Name,
    },
    /// A face's far end failed to prove its key, or its WebSocket has been silent for 30 s.
    /// Close the face and remove it.
    Close {
        /// The face.
        face: FaceId,
    },
}
