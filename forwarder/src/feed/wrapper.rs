//! Versions as they cross plain faces, where an answer must lie under the name that was asked.

use namecast_names::{Data, FeedName, Name, Verified};

/// Puts a version inside a Data named `<request>/v=<version>`, which is stale at once.
pub(super) fn wrap(request: &Name, version: u64, data: &Verified) -> Option<Data> {
    Data::builder(&request.version(version)).content(data.wire()).seal().ok()
}

/// The version of `feed` that a wrapper holds, not yet verified.
pub(super) fn unwrap(feed: &FeedName, wrapper: &Data) -> Option<(u64, Data)> {
    let data = Data::decode(wrapper.content()).ok()?;
    let (of, version) = FeedName::parse_version(data.name())?;
    (of == *feed).then_some((version, data))
}
