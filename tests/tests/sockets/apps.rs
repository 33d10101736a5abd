//! Applications that misbehave on a real node.

use std::time::Duration;

use namecast::{App, Context, Event, Node};
use namecast_tests::PATIENCE;
use tokio::sync::mpsc;

/// Reports its timer, which it sets `delay` after its start, or panics if it has nobody to tell.
struct Alarm {
    delay: Duration,
    rang: Option<mpsc::UnboundedSender<()>>,
}

impl App for Alarm {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => {
                cx.join("notes".into());
                cx.wake_at(cx.now() + self.delay);
            }
            Event::Timer => self.rang.as_ref().expect("this panic is meant").send(()).unwrap(),
            _ => {}
        }
    }
}

fn collections(node: &Node) -> usize {
    node.inspect(|it| it.overview().collections.len())
}

#[tokio::test]
async fn a_panic_in_one_application_stops_neither_the_clock_nor_its_own_removal() {
    let node = Node::builder().start().await.unwrap();
    let (rang, mut rings) = mpsc::unbounded_channel();
    let alarms = [(1, None), (50, Some(rang))].map(|(millis, rang)| {
        node.spawn(node.author().clone(), Alarm { delay: Duration::from_millis(millis), rang })
    });
    tokio::time::timeout(PATIENCE, rings.recv()).await.unwrap().unwrap();
    assert_eq!(collections(&node), 1);
    drop(alarms);
    assert_eq!(collections(&node), 0);
}

#[tokio::test]
async fn handles_can_be_dropped_inside_an_application() {
    let node = Node::builder().start().await.unwrap();
    let alarm =
        || node.spawn(node.author().clone(), Alarm { delay: PATIENCE, rang: None }).unwrap();
    let (outer, inner) = (alarm(), alarm());
    let others = (node.tap(), node.join("room").await.unwrap());
    let faces = node.inspect(|it| it.forwarder.status().faces);
    let (done, mut is_done) = mpsc::unbounded_channel();
    // On a thread of its own, a deadlock fails the test instead of hanging it.
    std::thread::spawn(move || {
        outer.with(|_, _| drop((inner, others)));
        done.send(outer)
    });
    let _outer = tokio::time::timeout(PATIENCE, is_done.recv()).await.unwrap();
    assert_eq!(node.inspect(|it| it.forwarder.status().faces), faces - 3);
}
