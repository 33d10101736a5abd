//! A whole network in one process, in virtual time.
//!
//! Every node runs the code that a real one runs, and links carry encoded frames. One seed gives
//! one trace.
//!
//! ```
//! use std::time::Duration;
//! use namecast::sim::{Link, Simulator};
//! use namecast::{App, Context, Event, TopicEvent};
//!
//! #[derive(Default)]
//! struct Greeter {
//!     greetings: usize,
//! }
//!
//! impl App for Greeter {
//!     fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
//!         match event {
//!             Event::Start => {
//!                 let room = cx.join_topic("room").unwrap();
//!                 cx.set_topic(room, "hello").unwrap();
//!             }
//!             Event::Topic { event: TopicEvent::Update(_), .. } => self.greetings += 1,
//!             _ => {}
//!         }
//!     }
//! }
//!
//! let mut sim = Simulator::new(7);
//! let relay = sim.add_router();
//! let greeters = [(); 3].map(|()| {
//!     let leaf = sim.add_leaf();
//!     sim.link(leaf, relay, Link::new(Duration::from_millis(20)).loss(0.05));
//!     sim.spawn(leaf, Greeter::default())
//! });
//! let all_greeted = |sim: &Simulator| greeters.iter().all(|&id| sim.app(id).greetings == 2);
//! assert!(sim.run_until(Duration::from_secs(30), all_greeted));
//! ```

mod clock;
mod disk;
mod faults;
mod link;
mod scheduler;
mod simulator;
mod survey;
mod topology;

pub use disk::Disk;
pub use link::Link;
pub use simulator::{AppId, Frame, LinkId, NodeId, Simulator};
pub use survey::{Report, SurveyError, survey};
pub use topology::{Topology, TopologyError};
