//! Making the sealed objects of private collections.

use namecast_names::Keypair;

use super::fetch::Fetch;
use super::{Objects, Reply, Store};
use crate::cipher::{ObjectKey, ObjectSealer};
use crate::collection::Value;
use crate::core::Context;
use crate::error::Error;
use crate::object::ObjectId;
use crate::storage::{Storage, StoreError, Upload};

/// A new object that is held once, and its key if it is sealed.
pub(super) type Added = Result<(ObjectId, Option<ObjectKey>), Error>;

/// Encrypts what is appended, so that storage never has it in the clear.
pub(crate) struct SealingUpload {
    sealer: ObjectSealer,
    upload: Box<dyn Upload>,
}

impl SealingUpload {
    pub(crate) fn wrap(upload: Box<dyn Upload>, key: ObjectKey) -> Box<dyn Upload> {
        Box::new(Self { sealer: ObjectSealer::new(key), upload })
    }
}

impl Upload for SealingUpload {
    fn append(&mut self, bytes: &[u8]) -> Result<(), StoreError> {
        self.upload.append(&self.sealer.push(bytes))
    }

    fn seal(&mut self) -> Result<ObjectId, StoreError> {
        self.upload.append(&self.sealer.finish())?;
        self.upload.seal()
    }

    fn publish(self: Box<Self>, id: ObjectId) -> Result<(), StoreError> {
        self.upload.publish(id)
    }
}

impl Store {
    /// The key of a sealed object that is held here, or that a readable entry refers to.
    pub(crate) fn object_key(&self, cx: &Context<'_>, id: ObjectId) -> Option<ObjectKey> {
        self.objects.key(id).or_else(|| cx.core.replicas.object_key(id))
    }

    /// Makes a sealed object of a value's bytes. Those of an object are fetched if need be.
    pub(super) fn add_sealed(
        cx: &mut Context<'_>,
        value: Value,
        author: Keypair,
        then: impl FnOnce(&mut Self, &mut Context<'_>, Added) + Send + 'static,
    ) {
        let salt = cx.rng().u64(..);
        let begin = move |storage: &dyn Storage| {
            let (hash, bytes, object) = match &value {
                Value::Inline(bytes) => (blake3::hash(bytes).into(), &bytes[..], None),
                Value::Object(object) => (object.hash, &[][..], Some(*object)),
            };
            let key = ObjectKey::for_content(&author, &hash, salt);
            let mut upload = SealingUpload::wrap(storage.begin_object()?, key);
            upload.append(bytes).map(|()| (upload, key, object))
        };
        cx.submit(begin, |store: &mut Self, cx, begun: Result<_, StoreError>| {
            let (upload, key, object) = match begun {
                Ok(begun) => begun,
                Err(error) => return then(store, cx, Err(error.into())),
            };
            let add: Reply<Box<dyn Upload>> = Box::new(move |cx, filled| match filled {
                Ok(upload) => Objects::add(cx, upload, move |store, cx, added| {
                    then(store, cx, added.map(|id| (id, Some(key))).map_err(Into::into));
                }),
                Err(error) => cx.defer(cx.id(), move |store, cx| then(store, cx, Err(error))),
            });
            match object {
                Some(object) => {
                    let holders = store.holders(cx, &object);
                    Fetch::into_storage(cx, object.id(), holders, (upload, 0), add);
                }
                None => add(cx, Ok(upload)),
            }
        });
    }
}
