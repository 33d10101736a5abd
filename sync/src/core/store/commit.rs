//! One application's writes, while they wait for a collection's writer.

use namecast_forwarder::Instant;
use namecast_names::Keypair;

use super::Reply;
use crate::collection::{Definition, ObjectKeys, Value, Write, WriteId};
use crate::object::ObjectId;

pub(super) struct Commit {
    pub(super) author: Keypair,
    pub(super) writes: Vec<Write>,
    /// The objects that it refers to, which nothing else may hold until it is made.
    pub(super) objects: Vec<ObjectId>,
    pub(super) keys: ObjectKeys,
    /// It has failed in a group, perhaps for another's fault.
    pub(super) goes_alone: bool,
    /// When the writer first came to it.
    pub(super) first_tried: Option<Instant>,
    pub(super) reply: Reply<Committed>,
}

#[derive(Debug)]
pub(crate) struct Committed {
    pub(crate) write: WriteId,
    pub(crate) objects: Vec<ObjectId>,
}

impl Commit {
    pub(super) fn new(author: Keypair, mut writes: Vec<Write>, reply: Reply<Committed>) -> Self {
        let objects = values(&mut writes).filter_map(|(_, value)| match value {
            Value::Object(object) => Some(object.id()),
            Value::Inline(_) => None,
        });
        let (objects, keys) = (objects.collect(), ObjectKeys::new());
        Self { author, writes, objects, keys, goes_alone: false, first_tried: None, reply }
    }

    /// The first value that has to become a new object: a large one, or one that has to be sealed.
    pub(super) fn unfit_value(&mut self, definition: &Definition) -> Option<&mut Value> {
        let is_unfit = |(path, value): &(&str, &mut Value)| match &**value {
            Value::Inline(bytes) => bytes.len() > definition.max_inline(path),
            Value::Object(object) => {
                definition.is_private() && !self.keys.contains_key(&object.id())
            }
        };
        values(&mut self.writes).find(is_unfit).map(|(_, value)| value)
    }

    /// Whether `other` can share its transaction.
    pub(super) fn takes(&self, other: &mut Self, definition: &Definition) -> bool {
        let is_alike = other.author.public() == self.author.public();
        is_alike && !self.goes_alone && !other.goes_alone && other.unfit_value(definition).is_none()
    }
}

fn values(writes: &mut [Write]) -> impl Iterator<Item = (&str, &mut Value)> {
    writes.iter_mut().filter_map(|write| match write {
        Write::Put { path, value } | Write::Append { path, value } => Some((path.as_str(), value)),
        _ => None,
    })
}
