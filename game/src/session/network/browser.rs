//! A node on the page's own thread.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use namecast::{Address, Node};
use wasm_bindgen_futures::spawn_local;

use super::{Network, Reach};
use crate::session::error::SessionError;
use crate::session::page::Page;

#[derive(Debug)]
pub(in crate::session) struct Runtime;

impl Network {
    /// Dials `reach`'s peers for the game on `page`.
    pub(crate) async fn start(reach: Reach, page: Option<Page>) -> Result<Self, SessionError> {
        let node = reach.peers.iter().fold(Node::builder(), |node, address| node.peer(address));
        Ok(Self { node: node.start().await?, runtime: Runtime, reach, was_up: false.into(), page })
    }

    pub(in crate::session) fn addresses(&self) -> Vec<Address> {
        self.reach.peers.clone()
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        let node = self.node.clone();
        spawn_local(async move { node.shutdown().await });
    }
}

impl Runtime {
    /// A page cannot block, so this is only for what never waits, such as joining a topic.
    pub(in crate::session) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("a page cannot block"),
        }
    }

    pub(in crate::session) fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        spawn_local(task);
    }
}
