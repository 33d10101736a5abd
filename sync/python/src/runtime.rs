//! The threads on which every node of the process runs.

use std::process;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Failure, Result};

/// Python sets the pace, so more would only sit idle.
const THREADS: usize = 2;

/// With the id of the process that has its threads.
static RUNTIME: LazyLock<(u32, std::io::Result<Runtime>)> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    (process::id(), builder.worker_threads(THREADS).thread_name("namecast").enable_all().build())
});

pub(crate) fn runtime() -> Result<&'static Runtime> {
    let (owner, runtime) = &*RUNTIME;
    if *owner != process::id() {
        return Err(Failure::other(
            "this process was forked after its parent started a node, and has none of its \
             threads; use multiprocessing's \"spawn\" method, or fork before the first start",
        ));
    }
    runtime.as_ref().map_err(|error| Failure::other(format!("cannot start threads: {error}")))
}
