//! The two name prefixes by which a node routes a collection's packets.

use namecast_names::{Component, Name, PublicKey};

use super::hash::SliceHash;

const SYNC: Component = Component::keyword("sync");
const FETCH: Component = Component::keyword("fetch");

/// `<base>/32=sync/<slice>`, under which the collection's adverts are multicast.
pub fn advert_prefix(base: &Name, slice: SliceHash) -> Name {
    base.child(SYNC).child(Component::slice(slice.as_bytes()))
}

/// `<base>/<holder>/32=fetch`, under which that node serves all of its collections.
pub(crate) fn fetch_prefix(base: &Name, holder: PublicKey) -> Name {
    base.child(&holder).child(FETCH)
}

/// `<base>/<holder>/32=fetch/<slice>`, under which that node serves one collection.
pub(super) fn served_prefix(base: &Name, holder: PublicKey, slice: SliceHash) -> Name {
    fetch_prefix(base, holder).child(Component::slice(slice.as_bytes()))
}

/// The collection that an advert, a fetch or its answer belongs to.
pub fn slice_of(base: &Name, name: &Name) -> Option<SliceHash> {
    let rest = name.strip_prefix(base)?;
    let mut components = rest.components();
    let first = components.next()?;
    if first != SYNC {
        first.as_key()?;
        components.next().filter(|&word| word == FETCH)?;
    }
    let slice = components.next().filter(|slice| slice.kind() == Component::SLICE)?;
    slice.value().try_into().ok().map(SliceHash::from_bytes)
}
