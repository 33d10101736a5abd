//! Values on their way between Python and Rust.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use namecast::{Bytes, ObjectRef, PublicKey};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{Failure, Result};

/// The most bytes that are fetched into memory. Whoever wrote an entry chose its size.
const MAX_FETCH: u64 = 1 << 30;

/// What becomes `bytes`.
pub(crate) struct Value(pub(crate) Bytes);

/// The fields of `namecast.Definition`, in its order.
#[derive(FromPyObject, IntoPyObject)]
pub(crate) struct Definition {
    name: String,
    owner: Option<String>,
    private: bool,
    trimmable: bool,
    retention: Option<f64>,
    witnesses: bool,
}

impl<'py> IntoPyObject<'py> for Value {
    type Target = PyBytes;
    type Output = Bound<'py, PyBytes>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(PyBytes::new(py, &self.0))
    }
}

impl Definition {
    pub(crate) fn read(&self) -> Result<namecast::Definition> {
        let mut definition = namecast::Definition::new(&self.name);
        if let Some(owner) = &self.owner {
            definition = definition.with_owner(parse(owner)?);
        }
        if let Some(seconds) = self.retention {
            definition = definition.with_retention(duration(seconds)?);
        }
        if self.witnesses {
            definition = definition.with_witnesses();
        }
        if self.private {
            definition = definition.with_privacy();
        }
        if self.trimmable {
            definition = definition.with_trimming();
        }
        Ok(definition)
    }
}

impl From<&namecast::Definition> for Definition {
    fn from(definition: &namecast::Definition) -> Self {
        Self {
            name: definition.name().into(),
            owner: definition.owner().map(|owner| owner.to_string()),
            private: definition.is_private(),
            trimmable: definition.allows_trimming(),
            retention: definition.retention().map(|span| span.as_secs_f64()),
            witnesses: definition.allows_witnesses(),
        }
    }
}

pub(crate) fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error| Failure::invalid(format!("cannot read {text:?}: {error}")))
}

pub(crate) fn parse_keys(keys: &[String]) -> Result<Vec<PublicKey>> {
    keys.iter().map(|key| parse(key)).collect()
}

pub(crate) fn parse_object(name: &str) -> Result<ObjectRef> {
    ObjectRef::from_name(&parse(name)?).map_err(Failure::invalid)
}

pub(crate) fn duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Failure::invalid(format!("{seconds} is not a length of time in seconds")))
}

pub(crate) fn check_fetch(len: u64) -> Result<()> {
    if len > MAX_FETCH {
        let message = format!("{len} bytes are over the limit of 1 GiB in memory; use save_object");
        return Err(Failure::new("TooLargeError", message));
    }
    Ok(())
}
