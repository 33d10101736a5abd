//! Typed values, stored as JSON so that programs in any language can read them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Collection, Receipt};
use crate::collection::Entry;
use crate::error::Error;

impl Collection {
    /// As [`put`](Self::put), with `value` as JSON.
    pub async fn put_json(
        &self,
        path: &str,
        value: &(impl Serialize + ?Sized),
    ) -> Result<Receipt, Error> {
        self.put(path, serde_json::to_vec(value)?).await
    }

    /// As [`append`](Self::append), with `value` as JSON.
    pub async fn append_json(
        &self,
        path: &str,
        value: &(impl Serialize + ?Sized),
    ) -> Result<Receipt, Error> {
        self.append(path, serde_json::to_vec(value)?).await
    }

    /// As [`get`](Self::get). It fails with [`Error::Json`] if the value is not the JSON of a `T`.
    pub async fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Error> {
        Ok(self.get(path).await?.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    /// As [`value`](Self::value). It fails with [`Error::Json`] if that is not the JSON of a `T`.
    pub async fn value_json<T: DeserializeOwned>(&self, entry: &Entry) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.value(entry).await?)?)
    }
}
