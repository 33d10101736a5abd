//! A service, and the requests that it takes.

use std::sync::Mutex;

use pyo3::prelude::*;

use crate::convert::Value;
use crate::error::{Failure, Result};
use crate::mailbox::lock;
use crate::operation::Operation;
use crate::reader::Reader;

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Service(Reader<namecast::Service>);

/// Empty once it has been answered.
#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Request(Mutex<Option<namecast::Request>>);

impl Service {
    pub(crate) fn new(service: namecast::Service) -> Self {
        Self(Reader::new(service))
    }
}

#[pymethods]
impl Service {
    /// The next request, with its caller and its value.
    fn next(&self) -> Operation {
        let requests = self.0.clone();
        let describe = |request: namecast::Request| {
            let (caller, value) = (request.caller.to_string(), Value(request.value.clone()));
            Some((Request(Some(request).into()), caller, value))
        };
        Operation::new(async move { Ok(requests.next(describe).await) })
    }
}

#[pymethods]
impl Request {
    fn reply(&self, value: &[u8]) -> Result<()> {
        Ok(lock(&self.0).take().ok_or_else(Failure::closed)?.reply(value)?)
    }

    /// Does nothing if it has been answered, or if its node has closed.
    fn fail(&self, reason: &str) {
        _ = lock(&self.0).take().map(|request| request.fail(reason));
    }
}
