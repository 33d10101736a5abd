//! The daemon: one node that owns a home, and answers commands until it is told to stop.

mod collections;
mod config;
pub(crate) mod folder;
mod members;
mod metrics;
mod operate;
mod probe;
mod reload;
mod resolve;
mod state;
mod traffic;
mod upload;
mod why;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::StreamExt;
use namecast::{Address, Home, Name, Node, NodeBuilder, collection};
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

use self::config::DaemonConfig;
use self::metrics::MetricsServer;
use self::probe::{PingServer, Probe};
use self::reload::Reloader;
pub(crate) use self::resolve::Named;
use crate::args::DaemonArgs;
use crate::control::{Caller, ControlRequest, Listener, SocketFolder};
use crate::output::{Closed, Output};
use crate::report::Object;
use crate::signal;

/// The threads for busy links. They last as long as the process, since a task may not drop them.
static WORKERS: OnceCell<Runtime> = OnceCell::const_new();

struct DaemonState {
    node: Node,
    home: Home,
    leaf: bool,
    direct: bool,
    quotas: collection::Limits,
    started: Instant,
    metrics: Option<SocketAddr>,
    reloader: Reloader,
}

pub(crate) async fn run(
    home: Home,
    root: Option<Name>,
    args: DaemonArgs,
    output: Output,
) -> Result<()> {
    let config = DaemonConfig::load(args.clone(), root.clone()).await?;
    let (stop, hangups) = (signal::stop()?, signal::hangups()?);
    let DaemonConfig { leaf, direct, quotas, .. } = config;
    let sockets = SocketFolder::open(home.path())
        .with_context(|| format!("cannot listen in {}", home.path().display()))?;
    let workers = WORKERS.get_or_try_init(|| async { Runtime::new() }).await?.handle().clone();
    // Starting the node takes the home's lock, so a second daemon fails before it touches a socket.
    let node = builder(config.clone(), &home, sockets.ndn())?.workers(workers).start().await?;
    let _pings = node.spawn(home.node_key()?, PingServer)?;
    let metrics = match &config.metrics {
        Some(address) => Some(MetricsServer::bind(address).await?),
        None => None,
    };
    let control = Listener::bind(sockets.control())?;
    let daemon = Arc::new(DaemonState {
        node: node.clone(),
        home,
        leaf,
        direct,
        quotas,
        started: Instant::now(),
        metrics: metrics.as_ref().map(|server| server.address),
        reloader: Reloader::new(args, root, config),
    });

    let mut callers = JoinSet::new();
    if let Some(server) = metrics {
        callers.spawn(server.run(Arc::clone(&daemon)));
    }
    let accept = async {
        daemon.announce(output)?;
        loop {
            callers.spawn(Arc::clone(&daemon).serve(control.accept().await));
            while callers.try_join_next().is_some() {}
        }
    };
    let outcome = tokio::select! {
        () = stop => Ok(()),
        outcome = accept => outcome,
        () = hangups.for_each(|()| daemon.reloader.reload(&node)) => Ok(()),
        never = return_memory() => never,
    };
    drop(control);
    callers.shutdown().await;
    node.shutdown().await;
    outcome
}

/// By itself the allocator gives freed memory back only while it is in use, so a daemon that fell
/// idle after an import would keep it all.
async fn return_memory() -> ! {
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        mimalloc::collect(false);
    }
}

fn builder(config: DaemonConfig, home: &Home, socket: Address) -> Result<NodeBuilder> {
    let DaemonConfig {
        root,
        listen,
        peer,
        lan,
        direct,
        leaf,
        cs_packets,
        keep,
        web,
        allow_origin,
        metrics: _,
        quotas,
        routers,
        allow,
        limits,
    } = config;
    let mut node = Node::builder().home(home.path()).node_key(home.node_key()?);
    node = node.lan(lan).direct(direct).leaf(leaf).limits(limits).quotas(quotas);
    node = listen.into_iter().chain([socket]).fold(node, NodeBuilder::listen);
    node = peer.into_iter().fold(node, NodeBuilder::peer);
    node = keep.into_iter().fold(node, |node, prefix| node.keep(&prefix));
    node = web.into_iter().fold(node, NodeBuilder::web);
    node = allow_origin.into_iter().fold(node, NodeBuilder::allow_origin);
    node = root.into_iter().fold(node, NodeBuilder::root);
    node = cs_packets.into_iter().fold(node, NodeBuilder::cs_packets);
    node = routers.into_iter().fold(node, NodeBuilder::routers);
    Ok(allow.into_iter().fold(node, NodeBuilder::allow))
}

impl DaemonState {
    /// Prints the line that scripts wait for. The daemon serves on if nobody reads it.
    fn announce(&self, output: Output) -> Result<()> {
        let (node, listen) = (self.node.key(), self.node.listeners());
        let mut line = format!("ready node={node}");
        line.extend(listen.iter().map(|address| format!(" listen={address}")));
        line.extend(self.metrics.map(|address| format!(" metrics={address}")));
        let result =
            json!({ "event": "ready", "node": node, "listen": listen, "metrics": self.metrics });
        match output.lines(&result, [line]) {
            Err(error) if !error.is::<Closed>() => Err(error),
            _ => Ok(()),
        }
    }

    async fn serve(self: Arc<Self>, mut caller: Caller) {
        let outcome = self.answer(&mut caller).await;
        caller.finish(outcome).await;
    }

    async fn answer(&self, caller: &mut Caller) -> Result<()> {
        let mut request = caller.request().await?;
        if let Some(ControlRequest::Hello) = request {
            caller.send(()).await?;
            request = caller.request().await?;
        }
        let Some(request) = request else { return Ok(()) };
        let node = &self.node;
        match request {
            ControlRequest::Hello => bail!("a connection has one hello"),
            ControlRequest::Status => caller.send(state::status(self)).await,
            ControlRequest::Faces => caller.send_all(state::faces(node)).await,
            ControlRequest::Routes => {
                caller.send_all(node.inspect(|it| it.forwarder.routes())).await
            }
            ControlRequest::AddPeer { address } => {
                node.add_peer(address);
                Ok(())
            }
            ControlRequest::RemovePeer { address } => operate::remove_peer(node, &address),
            ControlRequest::Backup => operate::backup(node, caller).await,
            ControlRequest::Ls { prefix } => caller.send_all(state::namespace(node, &prefix)).await,
            ControlRequest::Top { prefix } => traffic::top(node, &prefix, caller).await,
            ControlRequest::Dump { prefix } => traffic::dump(node, &prefix, caller).await,
            ControlRequest::Express { name, exact, fresh, lifetime } => {
                let answer = Probe { name, exact, fresh, lifetime }.answer(node);
                let answer = caller.unless_gone(answer).await??;
                caller.send(answer).await
            }
            ControlRequest::Why { name, lifetime } => {
                let diagnosis = caller.unless_gone(why::diagnose(node, name, lifetime)).await??;
                caller.send(diagnosis).await
            }
            ControlRequest::PutObject => {
                let object = node.put_object(caller.body()).await?;
                let name = object.name(node.root()).to_string();
                caller.send(Object { name, bytes: object.len }).await
            }
            ControlRequest::RemoveObject { object } => Ok(node.remove_object(&object).await?),
            ControlRequest::Collections => caller.send_all(collections::list(node).await?).await,
            ControlRequest::Create { name, owner, retention } => {
                let definition = collections::define(&name, owner, retention);
                caller.send(collections::create(node, definition).await?).await
            }
            ControlRequest::CreatePrivate { name, owner, retention } => {
                let definition = collections::define(&name, Some(owner), retention);
                caller.send(collections::create(node, definition.with_privacy()).await?).await
            }
            ControlRequest::SealedIn { object } => {
                caller.send_all(collections::sealed_in(node, &object).await?).await
            }
            ControlRequest::Folder(request) => {
                folder::perform(node, &self.home, request, caller).await
            }
            ControlRequest::Collection { name, operation } => {
                collections::perform(node, &self.quotas, &name, operation, caller).await
            }
        }
    }
}
