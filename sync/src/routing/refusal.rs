//! Why a link that is open carries nothing, and closing the links that new rules would refuse.

use namecast_forwarder::{FaceId, FaceInfo, Forwarder, Transport};
use namecast_names::{Component, Name};
use tracing::{info, warn};

use super::access::{LinkRole, Relation};
use super::neighbours::Neighbour;
use super::{Access, Routing, RoutingEvent};

/// Why a link is of no use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// This node is closed, and the caller has shown no pass that it takes.
    #[error(
        "this node is closed, and `allow` lists neither its key nor that of an author or invite that it showed"
    )]
    NotAllowed,
    /// The other node is closed to this one.
    #[error("it is closed to this node; ask its operator to `allow` this key")]
    ShutOut,
    /// The other node would be this one's router, and is not listed as one.
    #[error("it is not among this node's `routers`")]
    NotARouter,
    /// The other node has another root: this one, if it has said which.
    #[error("it has {}, and all nodes of a network need the same --root", describe(.0.as_ref()))]
    OtherRoot(Option<Name>),
    /// This node had no face to spare.
    #[error("all of this node's faces were in use; raise `faces` under [limits]")]
    TooManyFaces,
}

impl Routing {
    pub(crate) fn refusal(&self, face: FaceId) -> Option<Refusal> {
        let neighbour = self.neighbours.get(face);
        let is_shut_out = neighbour.is_some_and(|it| it.wants_passes && !it.accepted_pass);
        let is_unadmitted = self.unadmitted.contains(&face);
        let closed = is_unadmitted
            .then_some(Refusal::NotAllowed)
            .or(is_shut_out.then_some(Refusal::ShutOut));
        closed.or_else(|| neighbour?.refusal.clone())
    }

    /// Whether the node at the end of `face` has yet to say what it is, and if it is closed.
    pub(crate) fn is_greeting(&self, face: FaceId) -> bool {
        self.neighbours.get(face).is_some_and(|it| it.relation.is_none())
    }

    /// Takes new rules. A link that they would have set up differently is closed, and its dialler
    /// then starts afresh.
    pub(crate) fn set_access(&mut self, access: Access, fw: &Forwarder) {
        for face in fw.faces().into_iter().filter(|face| face.transport != Transport::App) {
            if self.treatment(&self.access, &face) != self.treatment(&access, &face) {
                info!("closing face {} to {}: the rules for it have changed", face.id, face.uri);
                self.events.push_back(RoutingEvent::Close(face.id));
            }
        }
        self.access = access;
    }

    /// Notes the root of a neighbour, if it is not this node's.
    pub(super) fn on_root(&mut self, face: FaceId, root: Option<Name>) {
        let Some(Neighbour { key, dialled, refusal: refusal @ None, .. }) =
            self.neighbours.get_mut(face)
        else {
            return;
        };
        if root.as_ref() != Some(&self.me.root) {
            let reason = refusal.insert(Refusal::OtherRoot(root));
            // Anyone can connect, so only a link that the user asked for is worth a warning.
            if *dialled {
                warn!("{key} is of no use: {reason}")
            } else {
                info!("{key} is of no use: {reason}")
            }
        }
    }

    /// A leaf of the first release declares no root, but announces its own key under it.
    pub(super) fn infer_root(&mut self, face: FaceId, announced: &Name) {
        let key = self.neighbours.get(face).map(|neighbour| neighbour.key);
        if let Some(((root, last), key)) = announced.split_last().zip(key)
            && last == Component::key(&key)
            && root.author().is_none()
            && self.neighbours.get(face).is_some_and(|it| it.features.names().is_empty())
        {
            self.on_root(face, Some(root));
        }
    }

    /// Whether `access` admits a face, and whether it takes its far end as a router.
    fn treatment(&self, access: &Access, face: &FaceInfo) -> (bool, bool) {
        let by_pass = |it: &Neighbour| {
            it.pass
                .as_ref()
                .is_some_and(|pass| pass.grants_access(access, &it.key, &self.me.verifier))
        };
        let is_admitted = access.admitted.is_none()
            || face.dialled
            || face.transport == Transport::Unix
            || face.peer.is_some_and(|key| access.admits(&key))
            || self.neighbours.get(face.id).is_some_and(by_pass);
        // A caller that was refused may hold a pass that is good now.
        let may_retry = self.unadmitted.contains(&face.id) && *access != self.access;
        // It was offered a place as a router, and did not want one.
        let is_leaf = self.neighbours.get(face.id).is_some_and(|it| {
            it.own_role != LinkRole::Serve && it.relation == Some(Relation::Downlink)
        });
        (is_admitted || may_retry, !is_leaf && face.peer.is_some_and(|key| access.may_route(&key)))
    }
}

fn describe(root: Option<&Name>) -> String {
    root.map_or("another root".to_owned(), |root| format!("the root {root}"))
}
