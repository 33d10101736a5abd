//! Serving the large values of one application.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::Interest;
use tracing::debug;

use crate::core::Context;
use crate::object::{HashTree, ObjectId, ObjectRef, PieceRequest};

/// How long a released value stays after it was last asked for.
const LINGER: Duration = Duration::from_secs(3);
/// The most bytes of released values. Past it, those that were asked for longest ago go first.
const MAX_RELEASED: u64 = 256 << 20;

#[derive(Default)]
pub(in crate::core) struct ServedValues {
    values: BTreeMap<ObjectId, Served>,
    asked_at: Option<Instant>,
}

struct Served {
    /// The value and its hash tree.
    file: Vec<u8>,
    holds: usize,
    used_at: Instant,
}

impl ServedValues {
    /// Serves `value` until it is [released](Self::release), and a little longer.
    pub(in crate::core) fn hold(&mut self, cx: &mut Context<'_>, value: &[u8]) -> ObjectRef {
        let len = value.len() as u64;
        let mut file = Cursor::new(Vec::with_capacity(value.len() + value.len() / 128 + 64));
        file.get_mut().extend_from_slice(value);
        let hash = HashTree::new(len).append_to(&mut file).expect("memory does not fail");
        let object = ObjectId { hash, len }.at(cx.node());
        let served = self.values.entry(object.id()).or_insert_with(|| {
            cx.serve_under_node_key(object.name(cx.root()));
            Served { file: file.into_inner(), holds: 0, used_at: cx.now() }
        });
        served.holds += 1;
        object
    }

    pub(in crate::core) fn release(&mut self, cx: &mut Context<'_>, id: ObjectId) {
        if let Some(served) = self.values.get_mut(&id) {
            (served.holds, served.used_at) = (served.holds - 1, cx.now());
        }
        while self.released().map(|(id, _)| id.len).sum::<u64>() > MAX_RELEASED
            && let Some((oldest, _)) = self.released().min_by_key(|&(_, used_at)| used_at)
        {
            debug!("no longer serving a value of {} bytes: later ones need the room", oldest.len);
            self.remove(cx, oldest);
        }
    }

    /// Returns whether `interest` was for one of these.
    pub(in crate::core) fn on_interest(
        &mut self,
        cx: &mut Context<'_>,
        interest: &Interest,
    ) -> bool {
        let Some(request) = PieceRequest::parse(interest.name()) else { return false };
        let Some(served) = self.values.get_mut(&request.object.id()) else { return false };
        (served.used_at, self.asked_at) = (cx.now(), Some(cx.now()));
        request.answer(&mut Cursor::new(&served.file)).into_iter().for_each(|it| cx.reply(it));
        true
    }

    pub(in crate::core) fn handle_timeout(&mut self, cx: &mut Context<'_>) {
        let unused = self.released().filter(|&(_, used_at)| used_at + LINGER <= cx.now());
        for id in unused.map(|(id, _)| id).collect::<Vec<_>>() {
            self.remove(cx, id);
        }
    }

    pub(in crate::core) fn next_deadline(&self) -> Option<Instant> {
        self.released().map(|(_, used_at)| used_at + LINGER).min()
    }

    /// When any of them was last asked for.
    pub(in crate::core) fn asked_at(&self) -> Option<Instant> {
        self.asked_at
    }

    pub(in crate::core) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn released(&self) -> impl Iterator<Item = (ObjectId, Instant)> {
        self.values.iter().filter(|(_, it)| it.holds == 0).map(|(&id, it)| (id, it.used_at))
    }

    fn remove(&mut self, cx: &mut Context<'_>, id: ObjectId) {
        self.values.remove(&id);
        cx.stop_serving(&id.at(cx.node()).name(cx.root()));
    }
}
