//! The systems that are compared, behind one interface.

use std::any::Any;
use std::env::var_os;

use namecast::{Feed, Verifier};
use namecast_tests::{Daemon, Process, free_port};
use tokio::net::TcpStream;

use crate::workload::Stopwatch;
use crate::{brokers, relay};

#[derive(Clone)]
pub(crate) enum System {
    /// With the verifier of its subscribers.
    Namecast(Verifier),
    Nats,
    Zenoh,
}

pub(crate) struct Relay {
    pub(crate) port: u16,
    running: Running,
}

enum Running {
    Daemon(Daemon),
    Broker(Process),
}

pub(crate) enum Publisher {
    Namecast(Feed),
    Nats(TcpStream),
    /// With its next sequence number.
    Zenoh(TcpStream, u16),
}

impl System {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Namecast(_) => "namecast",
            Self::Nats => "nats",
            Self::Zenoh => "zenoh",
        }
    }

    /// There is none of a broker whose path was not given.
    pub(crate) fn start(&self) -> Option<Relay> {
        let port = free_port();
        let running = match self {
            Self::Namecast(_) => Running::Daemon(relay::start(port)),
            Self::Nats => Running::Broker(brokers::start_nats(&var_os("NATS")?, port)),
            Self::Zenoh => Running::Broker(brokers::start_zenoh(&var_os("ZENOH_PYTHON")?, port)),
        };
        Some(Relay { port, running })
    }

    pub(crate) async fn publisher(&self, port: u16) -> Publisher {
        match self {
            Self::Namecast(_) => Publisher::Namecast(relay::feed(port).await),
            Self::Nats => Publisher::Nats(brokers::nats_session(port, "").await),
            Self::Zenoh => {
                Publisher::Zenoh(brokers::zenoh_session(port).await, brokers::FIRST_SEQUENCE)
            }
        }
    }

    /// It listens until the result is dropped.
    pub(crate) async fn subscribe(
        &self,
        port: u16,
        topic: &str,
        stopwatch: &Stopwatch,
    ) -> Box<dyn Any> {
        let stream = match self {
            Self::Namecast(verifier) => {
                return Box::new(relay::follow(port, verifier, topic, stopwatch).await);
            }
            Self::Nats => brokers::nats_session(port, "SUB f 1\r\n").await,
            Self::Zenoh => brokers::zenoh_subscriber(port).await,
        };
        Box::new(brokers::listen(stream, stopwatch.clone()))
    }
}

impl Relay {
    pub(crate) fn process(&self) -> &Process {
        match &self.running {
            Running::Daemon(daemon) => &daemon.process,
            Running::Broker(process) => process,
        }
    }
}

impl Publisher {
    pub(crate) fn topic(&self) -> String {
        if let Self::Namecast(feed) = self { feed.name().to_string() } else { "f".to_owned() }
    }

    pub(crate) async fn publish(&mut self, payload: &[u8]) {
        match self {
            Self::Namecast(feed) => _ = feed.publish(payload).expect("it is small"),
            Self::Nats(stream) => brokers::nats_publish(stream, payload).await,
            Self::Zenoh(stream, sequence) => {
                brokers::zenoh_publish(stream, *sequence, payload).await;
                *sequence += 1;
            }
        }
    }
}
