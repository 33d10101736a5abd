//! What two neighbours tell each other, made reliable over the link's messages.

use std::collections::BTreeMap;
use std::iter;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Instant, MAX_MESSAGE};
use namecast_names::Name;
use serde::{Deserialize, Serialize};

use super::access::{Offer, Pass};
use super::announcement::Announcement;
use super::features::is_declaration;
use crate::collection::{Definition, SliceHash};
use crate::payload::{self, Extensions, NeedsNewer};

/// A message takes no further notice once it has this many bytes, so that it is rarely
/// fragmented and a loss costs little.
const BATCH_BYTES: usize = 900;

/// The largest notice that is sure to fit a message, after the others and the message's numbers.
const MAX_NOTICE: usize = MAX_MESSAGE - BATCH_BYTES - 32;

/// The most notices that wait for a neighbour. One that lets more pile up is not listening.
const MAX_WAITING: usize = 1 << 17;

const FIRST_RETRY: Duration = Duration::from_millis(30);
const LAST_RETRY: Duration = Duration::from_secs(1);

/// One thing said to a neighbour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Notice {
    Offer(Offer),
    /// The sender serves nobody who has not shown a pass.
    Closed,
    Pass(Pass),
    Announce(Announcement),
    Withdraw(Name),
    Join(Definition),
    Leave(SliceHash),
    /// The receiver's join has reached the root of the tree, by a new path.
    Grafted(SliceHash),
    /// The receiver's pass is good.
    Admitted,
}

/// The index, after those of [`Notice`], of a notice with extensions or of extensions alone.
const EXTENDED: u8 = 9;

/// What a notice is about. A newer notice replaces an unsent one on the same subject.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Features,
    Offer,
    Closed,
    Admitted,
    Pass(Pass),
    Prefix(Name),
    Membership(SliceHash),
    Graft(SliceHash),
}

impl Notice {
    fn subject(&self) -> Subject {
        match self {
            Self::Offer(_) => Subject::Offer,
            Self::Closed => Subject::Closed,
            Self::Admitted => Subject::Admitted,
            Self::Pass(pass) => Subject::Pass(pass.clone()),
            Self::Announce(announcement) => Subject::Prefix(announcement.prefix().clone()),
            Self::Withdraw(name) if is_declaration(name) => Subject::Features,
            Self::Withdraw(prefix) => Subject::Prefix(prefix.clone()),
            Self::Join(definition) => Subject::Membership(definition.slice()),
            Self::Leave(slice) => Subject::Membership(*slice),
            Self::Grafted(slice) => Subject::Graft(*slice),
        }
    }

    /// Takes the notice that `bytes` starts with. `None` is one that may be skipped.
    fn take(bytes: &mut &[u8]) -> Result<Option<Self>, NeedsNewer> {
        // After bytes that cannot be read, nothing says where the next notice starts.
        let all = std::mem::take(bytes);
        let [EXTENDED, fields @ ..] = all else {
            let notice;
            (notice, *bytes) = payload::decode_first(all).map_err(|_| NeedsNewer)?;
            return Ok(Some(notice));
        };
        let (notice, extensions): (Bytes, Extensions);
        ((notice, extensions), *bytes) = payload::decode_first(fields).map_err(|_| NeedsNewer)?;
        extensions.check(&[])?;
        (!notice.is_empty()).then(|| payload::decode(&notice).map_err(|_| NeedsNewer)).transpose()
    }
}

#[derive(Debug, Serialize)]
struct Message {
    /// The number of the last batch received.
    received: u64,
    batch: Option<Batch>,
}

#[derive(Clone, Debug, Serialize)]
struct Batch {
    /// Counts from 1 for each face.
    number: u64,
    notices: Vec<Notice>,
}

/// One end of the exchange. It has one batch in flight at a time, and is silent when idle.
#[derive(Debug, Default)]
pub(super) struct Dialogue {
    waiting: BTreeMap<Subject, Notice>,
    in_flight: Option<Flight>,
    sent: u64,
    received: u64,
    owes_receipt: bool,
}

#[derive(Debug)]
struct Flight {
    batch: Batch,
    tries: u32,
    retry_at: Instant,
}

impl Dialogue {
    pub(super) fn tell(&mut self, notice: Notice) {
        self.waiting.insert(notice.subject(), notice);
    }

    pub(super) fn is_swamped(&self) -> bool {
        self.waiting.len() > MAX_WAITING
    }

    /// The notices in `message` that have not been heard before. A batch is acknowledged whatever
    /// it holds, or its sender would repeat it for ever.
    pub(super) fn hear(&mut self, message: &[u8]) -> Vec<Result<Notice, NeedsNewer>> {
        let Ok(((received, batch), mut rest)) =
            payload::decode_first::<(u64, Option<(u64, usize)>)>(message)
        else {
            return Vec::new();
        };
        self.in_flight.take_if(|flight| flight.batch.number == received);
        self.owes_receipt |= batch.is_some();
        let Some((_, count)) = batch.filter(|&(number, _)| number == self.received + 1) else {
            return Vec::new();
        };
        self.received += 1;
        let notices = iter::from_fn(|| (!rest.is_empty()).then(|| Notice::take(&mut rest)));
        notices.take(count).filter_map(Result::transpose).collect()
    }

    /// The message that is due, if any, on a link whose round trip is `rtt`.
    pub(super) fn speak(&mut self, now: Instant, rtt: Duration) -> Option<Bytes> {
        if self.in_flight.is_none() && !self.waiting.is_empty() {
            self.in_flight = Some(Flight { batch: self.next_batch(), tries: 0, retry_at: now });
        }
        let batch = self.in_flight.as_mut().filter(|it| it.retry_at <= now).map(|flight| {
            let backoff = (FIRST_RETRY * (1 << flight.tries.min(6))).min(LAST_RETRY);
            flight.retry_at = now + rtt * 3 / 2 + backoff;
            flight.tries = flight.tries.saturating_add(1);
            flight.batch.clone()
        });
        let speaks = std::mem::take(&mut self.owes_receipt) || batch.is_some();
        speaks.then(|| payload::encode(&Message { received: self.received, batch }))
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.in_flight.as_ref().map(|flight| flight.retry_at)
    }

    fn next_batch(&mut self) -> Batch {
        let (mut notices, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some((_, notice)) = self.waiting.pop_first()
        {
            let len = payload::encode(&notice).len();
            if len > MAX_NOTICE {
                tracing::warn!("not sending a notice of {len} bytes, which would block its link");
                continue;
            }
            bytes += len;
            notices.push(notice);
        }
        self.sent += 1;
        Batch { number: self.sent, notices }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routing::features::Features;

    #[test]
    fn every_notice_arrives_once_over_a_link_that_loses_and_repeats() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut teller, mut hearer) = (Dialogue::default(), Dialogue::default());
        let said: Vec<_> = (0..500).map(|n| Notice::Withdraw(Name::EMPTY.version(n))).collect();
        said.iter().cloned().for_each(|notice| teller.tell(notice));
        let (mut heard, mut now) = (Vec::new(), Instant::ZERO);
        for _ in 0..200 {
            now += LAST_RETRY;
            if let Some(message) = teller.speak(now, Duration::ZERO) {
                (0..rng.u8(..3))
                    .for_each(|_| heard.extend(hearer.hear(&message).into_iter().flatten()));
            }
            if let Some(receipt) = hearer.speak(now, Duration::ZERO).filter(|_| rng.bool()) {
                teller.hear(&receipt);
            }
        }
        assert_eq!(heard, said);
        assert_eq!(teller.next_deadline(), None);
    }

    #[test]
    fn a_notice_too_large_for_a_message_blocks_no_other() {
        let (mut teller, mut hearer) = (Dialogue::default(), Dialogue::default());
        teller.tell(Notice::Pass(Pass::Invite(vec![0; MAX_MESSAGE].into())));
        teller.tell(Notice::Closed);
        let message = teller.speak(Instant::ZERO, Duration::ZERO).unwrap();
        assert_eq!(hearer.hear(&message), [Ok(Notice::Closed)]);
    }

    #[test]
    fn the_first_message_is_pinned() {
        let mut dialogue = Dialogue::default();
        dialogue.tell(Notice::Offer(Offer::Mesh));
        dialogue.tell(Notice::Withdraw(Features::own()));
        let message = dialogue.speak(Instant::ZERO, Duration::ZERO).unwrap();
        let features = b"\x08\x08localhop\x08\x08namecast\x08\x08features\x08\x0aextensions";
        assert_eq!(message, [&b"\x00\x01\x01\x02\x04\x2a"[..], features, b"\x00\x01"].concat());
    }
}
