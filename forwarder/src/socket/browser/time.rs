//! The part of `tokio::time` that a node needs, on JavaScript's timers.
//!
//! A hidden page's timers slow to one a second, and later to one a minute. A worker's do not. So
//! each alarm is set in both, and the first to ring wakes the sleepers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use wasm_bindgen::prelude::*;
use web_sys::Worker;
pub use web_time::Instant;

const WORKER: &str = "data:text/javascript,let alarm; onmessage = ({ data }) => \
    { clearTimeout(alarm); alarm = setTimeout(() => postMessage(0), data); }";

/// JavaScript takes a delay past 2³¹ ms for none.
const LONGEST_DELAY: Duration = Duration::from_secs(3600);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(ring: &Closure<dyn Fn()>, milliseconds: f64) -> JsValue;

    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(alarm: &JsValue);
}

thread_local! {
    static CLOCK: RefCell<Clock> = RefCell::new(Clock::new());
}

/// The deadline passed first.
#[derive(Debug)]
#[non_exhaustive]
pub struct Elapsed;

/// Waits until `deadline`. Even one that has passed gives the page a turn.
pub async fn sleep_until(deadline: Instant) {
    Sleep { deadline, id: None }.await;
}

/// Waits for `duration`.
pub fn sleep(duration: Duration) -> impl Future<Output = ()> {
    sleep_until(Instant::now() + duration)
}

/// Awaits `work` until `deadline`.
pub async fn timeout_at<F: Future>(deadline: Instant, work: F) -> Result<F::Output, Elapsed> {
    tokio::select! {
        biased;
        result = work => Ok(result),
        () = sleep_until(deadline) => Err(Elapsed),
    }
}

/// Awaits `work` for at most `duration`.
pub async fn timeout<F: Future>(duration: Duration, work: F) -> Result<F::Output, Elapsed> {
    timeout_at(Instant::now() + duration, work).await
}

struct Sleep {
    deadline: Instant,
    /// Set at the first poll.
    id: Option<u64>,
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        CLOCK.with_borrow_mut(|clock| {
            let id = match self.id {
                Some(id) if !clock.sleepers.contains_key(&(self.deadline, id)) => {
                    return Poll::Ready(());
                }
                Some(id) => id,
                None => {
                    clock.last_id += 1;
                    *self.id.insert(clock.last_id)
                }
            };
            clock.sleepers.insert((self.deadline, id), cx.waker().clone());
            clock.set_alarm();
            Poll::Pending
        })
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            CLOCK.with_borrow_mut(|clock| {
                clock.sleepers.remove(&(self.deadline, id));
                clock.set_alarm();
            });
        }
    }
}

struct Clock {
    sleepers: BTreeMap<(Instant, u64), Waker>,
    last_id: u64,
    /// When it rings, and what cancels it.
    alarm: Option<(Instant, JsValue)>,
    ring: Closure<dyn Fn()>,
    /// Node.js has none, and needs none.
    worker: Option<Worker>,
}

impl Clock {
    fn new() -> Self {
        let ring = Closure::<dyn Fn()>::new(|| CLOCK.with_borrow_mut(Self::ring));
        let worker = Worker::new(WORKER).ok();
        if let Some(worker) = &worker {
            worker.set_onmessage(Some(ring.as_ref().unchecked_ref()));
        }
        Self { sleepers: BTreeMap::new(), last_id: 0, alarm: None, ring, worker }
    }

    fn ring(&mut self) {
        self.cancel_alarm();
        let due = self.sleepers.extract_if(..=(Instant::now(), u64::MAX), |_, _| true);
        due.for_each(|(_, sleeper)| sleeper.wake());
        self.set_alarm();
    }

    fn set_alarm(&mut self) {
        let Some(&(first, _)) = self.sleepers.keys().next() else {
            // A timer would keep Node.js from exiting.
            return self.cancel_alarm();
        };
        if self.alarm.as_ref().is_some_and(|(at, _)| *at <= first) {
            return;
        }
        self.cancel_alarm();
        let delay = first.saturating_duration_since(Instant::now()).min(LONGEST_DELAY);
        let milliseconds = (delay.as_secs_f64() * 1000.0).ceil();
        self.alarm = Some((first, set_timeout(&self.ring, milliseconds)));
        if let Some(worker) = &self.worker {
            // A number can always be sent.
            let _ = worker.post_message(&milliseconds.into());
        }
    }

    fn cancel_alarm(&mut self) {
        if let Some((_, alarm)) = self.alarm.take() {
            clear_timeout(&alarm);
        }
    }
}
