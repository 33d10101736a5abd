//! An application written as a state machine, and tested under the simulator.
//!
//! Five voters share a poll across lossy links. Two are cut off while they vote, and all must
//! agree once the network heals. `Node::spawn` runs the same `Voter` on real sockets.

use std::time::Duration;

use namecast::sim::{Link, Simulator};
use namecast::{App, Context, Definition, Event};

struct Voter {
    choice: &'static str,
    /// The votes for tea, and all the votes.
    tally: (usize, usize),
}

impl App for Voter {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => {
                let poll = cx.join(Definition::new("examples/poll"));
                cx.put(poll, "vote", self.choice).expect("a short value in an open collection");
            }
            Event::Changed { slice, .. } => {
                let Some(poll) = cx.collection(slice) else { return };
                let tea = poll.entries().filter(|vote| vote.value().is_some_and(|it| it == "tea"));
                self.tally = (tea.count(), poll.len());
            }
            _ => {}
        }
    }
}

/// Holds one poll, and returns a hash of every packet and its time.
fn hold_poll(seed: u64) -> String {
    let mut sim = Simulator::new(seed);
    let relay = sim.add_router();
    let leaves = [(); 5].map(|()| sim.add_leaf());
    for leaf in leaves {
        sim.link(leaf, relay, Link::new(Duration::from_millis(30)).loss(0.1));
    }
    sim.partition(&leaves[3..]);
    let choices = ["tea", "coffee", "tea", "tea", "coffee"];
    let voters: Vec<_> = (leaves.into_iter().zip(choices))
        .map(|(leaf, choice)| sim.spawn(leaf, Voter { choice, tally: (0, 0) }))
        .collect();

    sim.run_for(Duration::from_secs(60));
    assert_eq!(sim.app(voters[0]).tally, (2, 3), "seed {seed}: votes crossed the partition");

    sim.heal();
    let agreed = |sim: &Simulator| voters.iter().all(|&voter| sim.app(voter).tally == (3, 5));
    assert!(sim.run_until(Duration::from_secs(120), agreed), "seed {seed}: no agreement");
    sim.trace()
}

fn main() {
    for seed in 0..5 {
        let trace = hold_poll(seed);
        assert_eq!(trace, hold_poll(seed), "one seed gives one trace");
        println!("seed {seed}: tea wins with 3 of 5 votes; trace {trace:.16}");
    }
}
