//! How rarely QUIC acknowledges, and a congestion window that allows for it.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::{AckFrequencyConfig, RttEstimator, TransportConfig};

/// Datagrams are never sent again, so only congestion control waits for acknowledgements. Asking
/// for few of them saves a relay most of the packets that it would receive.
const PACKETS_PER_ACK: u32 = 8;
/// The longest wait. Quinn shortens it to the round trip, but to no less than 25 ms.
const ACK_DELAY: Duration = Duration::from_millis(100);
/// A window too small to trigger an acknowledgement would wait out the delay at every round trip.
const LEAST_PACKETS: u32 = PACKETS_PER_ACK + 2;

pub(super) fn configure(config: &mut TransportConfig) {
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold((PACKETS_PER_ACK - 1).into()).max_ack_delay(Some(ACK_DELAY));
    config.ack_frequency_config(Some(acks)).congestion_controller_factory(Arc::new(Factory));
}

struct Factory;

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(MinWindowCubic { cubic: Arc::new(CubicConfig::default()).build(now, mtu), mtu })
    }
}

/// CUBIC, with a window of at least [`LEAST_PACKETS`].
struct MinWindowCubic {
    cubic: Box<dyn Controller>,
    mtu: u16,
}

impl Controller for MinWindowCubic {
    fn window(&self) -> u64 {
        self.cubic.window().max(u64::from(LEAST_PACKETS) * u64::from(self.mtu))
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.mtu = mtu;
        self.cubic.on_mtu_update(mtu);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.cubic.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost: u64) {
        self.cubic.on_congestion_event(now, sent, persistent, lost);
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), mtu: self.mtu })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_congestion_leaves_room_to_draw_an_acknowledgement() {
        let now = Instant::now();
        let mut controller = Arc::new(Factory).build(now, 1200);
        for mtu in [1200, 9000] {
            controller.on_mtu_update(mtu);
            controller.on_congestion_event(now, now, true, 1200);
            assert!(controller.window() > u64::from(PACKETS_PER_ACK) * u64::from(mtu));
        }
    }
}
