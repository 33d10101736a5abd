//! Waking the task that polls an application.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Waker;

/// Clones share one waker: that of whoever polled last.
#[derive(Clone, Debug, Default)]
pub(crate) struct News(Arc<Mutex<Option<Waker>>>);

/// Every [`News`] of a node, to be told when it stops.
#[derive(Default)]
pub(super) struct Readers(Mutex<Vec<Weak<Mutex<Option<Waker>>>>>);

impl News {
    pub(crate) fn register(&self, waker: &Waker) {
        *lock(&self.0) = Some(waker.clone());
    }

    pub(crate) fn wake(&self) {
        let waker = lock(&self.0).take();
        waker.into_iter().for_each(Waker::wake);
    }
}

impl Readers {
    pub(super) fn add(&self) -> News {
        let (news, mut readers) = (News::default(), lock(&self.0));
        if readers.len() == readers.capacity() {
            readers.retain(|reader| reader.strong_count() > 0);
            let live = readers.len();
            readers.reserve(live);
        }
        readers.push(Arc::downgrade(&news.0));
        news
    }

    pub(super) fn wake_all(&self) {
        let readers = std::mem::take(&mut *lock(&self.0));
        readers.iter().filter_map(Weak::upgrade).for_each(|waker| News(waker).wake());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
