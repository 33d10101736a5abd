//! Checking a recording on a thread of its own, so that a long one plays at once.

use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

use crate::netcode::replay::{Audit, Replay, Verdict};

/// Dropping the last clone ends the check.
#[derive(Clone)]
pub(super) struct Checker(Arc<Mutex<Findings>>);

#[derive(Clone)]
pub(super) struct Findings {
    pub verdict: Verdict,
    /// The share of the recording that the verdict covers, until that is all of it.
    pub progress: Option<f64>,
}

impl Checker {
    pub(super) fn start(replay: &Replay) -> io::Result<Self> {
        let mut audit = Audit::of(replay.clone());
        let findings = Findings { verdict: audit.verdict.clone(), progress: Some(0.0) };
        let checker = Self(Arc::new(findings.into()));
        let shared = Arc::downgrade(&checker.0);
        thread::Builder::new().name("audit".to_owned()).spawn(move || {
            while let Some(shared) = shared.upgrade() {
                let progress = audit.step().then(|| audit.progress());
                let findings = Findings { verdict: audit.verdict.clone(), progress };
                *shared.lock().unwrap_or_else(PoisonError::into_inner) = findings;
                if progress.is_none() {
                    break;
                }
            }
        })?;
        Ok(checker)
    }

    pub(super) fn so_far(&self) -> Findings {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
