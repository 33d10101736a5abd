//! Checking the signatures of fetched entries as jobs: on other cores, and outside the node's lock.

use std::collections::VecDeque;

use namecast_names::Verifier;

use super::clients::ClientId;
use super::job::{Job, JobResult};
use super::store::Store;
use crate::collection::Answer;
use crate::storage::StoreError;

/// Fewer signatures than this take less time than a job does to go and come back.
const MIN_SIGNATURES: usize = 8;
/// More threads would only take turns with the one that admits the entries.
const MAX_RUNNING: usize = 2;
/// Four walks' windows. Further answers are checked at once, which slows their fetches.
const MAX_WAITING: usize = 128;

#[derive(Default)]
pub(super) struct Checks {
    waiting: VecDeque<Answer>,
    running: usize,
}

impl Checks {
    /// Takes `answer` if it is worth a job, and else gives it back. A browser has one thread.
    pub(super) fn offer(&mut self, answer: Answer) -> Option<Answer> {
        let is_wanted = answer.signatures() >= MIN_SIGNATURES && self.waiting.len() < MAX_WAITING;
        if !is_wanted || cfg!(target_family = "wasm") {
            return Some(answer);
        }
        self.waiting.push_back(answer);
        None
    }

    /// The next job. It runs in the name of the `store`, and gives its answer to the replica.
    pub(super) fn poll(&mut self, store: ClientId, verifier: &Verifier) -> Option<Job> {
        let answer = self.waiting.pop_front_if(|_| self.running < MAX_RUNNING)?;
        let verifier = verifier.clone();
        self.running += 1;
        Some(Job::new(
            store,
            move |_| answer.check(&verifier),
            |_: &mut Store, cx, answer| {
                let (now, replicas) = (cx.now(), &mut cx.core.replicas);
                replicas.checks.running -= 1;
                if let Some(replica) = replicas.get_mut(answer.slice) {
                    replica.on_answer(now, answer);
                }
            },
        ))
    }
}

/// A check needs no storage.
impl JobResult for Answer {
    fn failed(self, _: StoreError) -> Self {
        self
    }
}
