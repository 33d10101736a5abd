//! The node.

use std::path::PathBuf;

use futures_util::TryFutureExt;
use namecast::{CallOptions, Error, Invite, Keypair, Pattern, PeerState};
use pyo3::prelude::*;

use crate::collection::Collection;
use crate::convert::{Definition, Value, check_fetch, duration, parse, parse_keys, parse_object};
use crate::error::{Failure, Result};
use crate::operation::Operation;
use crate::runtime::runtime;
use crate::service::Service;
use crate::topic::Topic;

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Node(namecast::Node);

/// The arguments of `namecast.start`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    peers: Vec<String>,
    listen: Vec<String>,
    home: Option<PathBuf>,
    keep: Vec<String>,
    root: Option<String>,
    secret: Option<Vec<u8>>,
    lan: bool,
    leaf: bool,
    direct: bool,
}

impl Options {
    fn builder(self) -> Result<namecast::NodeBuilder> {
        let mut builder =
            namecast::Node::builder().lan(self.lan).leaf(self.leaf).direct(self.direct);
        builder = self.peers.iter().fold(builder, |builder, address| builder.peer(address));
        builder = self.listen.iter().fold(builder, |builder, address| builder.listen(address));
        builder = self.keep.iter().fold(builder, |builder, prefix| builder.keep(prefix));
        if let Some(home) = self.home {
            builder = builder.home(home);
        }
        if let Some(root) = self.root {
            builder = builder.root(parse(&root)?);
        }
        if let Some(secret) = self.secret {
            let wrong = |it: Vec<u8>| format!("a secret has 32 bytes, not {}", it.len());
            let secret = secret.try_into().map_err(|it| Failure::invalid(wrong(it)))?;
            builder = builder.author(Keypair::from_secret(secret));
        }
        Ok(builder)
    }
}

#[pymethods]
impl Node {
    #[staticmethod]
    fn start(options: Options) -> Result<Operation> {
        Ok(Operation::new(options.builder()?.start().map_ok(Self).err_into()))
    }

    fn key(&self) -> String {
        self.0.key().to_string()
    }

    fn author(&self) -> String {
        self.0.author().public().to_string()
    }

    fn secret(&self) -> Value {
        Value(self.0.author().secret().to_vec().into())
    }

    fn listeners(&self) -> Vec<String> {
        self.0.listeners().iter().map(ToString::to_string).collect()
    }

    fn peers(&self) -> Vec<(String, &'static str, Option<String>)> {
        let describe = |peer: namecast::Peer| {
            let (state, reason) = match &peer.state {
                _ if let Some(refusal) = self.0.refusal(&peer) => {
                    ("failed", Some(refusal.to_string()))
                }
                PeerState::Connecting => ("connecting", None),
                PeerState::Connected { .. } => ("connected", None),
                PeerState::Failed { reason } => ("failed", Some(reason.to_string())),
            };
            (peer.address.to_string(), state, reason)
        };
        self.0.peers().into_iter().map(describe).collect()
    }

    fn add_peer(&self, address: &str) -> Result<()> {
        self.0.add_peer(parse(address)?);
        Ok(())
    }

    fn remove_peer(&self, address: &str) -> Result<bool> {
        Ok(self.0.remove_peer(&parse(address)?))
    }

    fn connected(&self) -> Operation {
        let node = self.0.clone();
        Operation::unit(async move {
            node.connected().await;
            Ok(())
        })
    }

    fn join(&self, name: String) -> Operation {
        let node = self.0.clone();
        Operation::new(async move { Ok(Topic::new(node.join(&name).await?)) })
    }

    fn listen_to(&self, name: String) -> Operation {
        let node = self.0.clone();
        Operation::new(async move { Ok(Topic::new(node.listen_to(&name).await?)) })
    }

    fn subscribe(&self, pattern: &str) -> Result<Operation> {
        let (node, pattern) = (self.0.clone(), parse::<Pattern>(pattern)?);
        Ok(Operation::new(async move { Ok(Topic::new(node.subscribe(&pattern).await?)) }))
    }

    fn topics(&self, pattern: &str) -> Result<Operation> {
        let (node, pattern) = (self.0.clone(), parse::<Pattern>(pattern)?);
        Ok(Operation::new(async move {
            let topics = node.topics(&pattern).await?.into_iter();
            Ok(topics.map(|it| (it.name, it.members, it.retained)).collect::<Vec<_>>())
        }))
    }

    fn retain(&self, name: String, value: &[u8]) -> Operation {
        let (node, value) = (self.0.clone(), value.to_vec());
        Operation::unit(async move { Ok(node.retain(&name, value).await?) })
    }

    fn service(&self, name: &str, allow: Option<Vec<String>>) -> Result<Service> {
        let _context = runtime()?.enter();
        Ok(Service::new(match allow {
            Some(keys) => self.0.service_for(name, parse_keys(&keys)?)?,
            None => self.0.service(name)?,
        }))
    }

    fn call(
        &self,
        name: String,
        value: &[u8],
        timeout: f64,
        servers: Option<Vec<String>>,
    ) -> Result<Operation> {
        let mut options = CallOptions::default().timeout(duration(timeout)?);
        if let Some(keys) = servers {
            if keys.is_empty() {
                return Err(Failure::invalid("no server is trusted; to trust any, pass None"));
            }
            options = options.from(parse_keys(&keys)?);
        }
        let (node, value) = (self.0.clone(), value.to_vec());
        Ok(Operation::new(async move {
            let response = node.call_with(&name, value, &options).await;
            let response = response.map_err(|error| Failure::of_call(&name, error))?;
            Ok((response.server.to_string(), Value(response.value)))
        }))
    }

    fn collection(&self, definition: Definition) -> Result<Operation> {
        let (node, definition) = (self.0.clone(), definition.read()?);
        Ok(Operation::new(async move {
            let is_new = !node.stored_collections().contains(&definition);
            let collection = node.collection(definition).await?;
            if is_new {
                tokio::spawn(warn_of_namesakes(node.clone(), collection.clone()));
            }
            Ok(Collection::new(&node, collection))
        }))
    }

    fn accept(&self, invite: &str) -> Result<Operation> {
        let (node, invite) = (self.0.clone(), Invite::parse(invite)?);
        Ok(Operation::new(async move { Ok(Collection::new(&node, node.accept(&invite).await?)) }))
    }

    fn collections(&self) -> Vec<Definition> {
        self.0.stored_collections().iter().map(Into::into).collect()
    }

    fn put_object(&self, value: &[u8]) -> Operation {
        let (node, value) = (self.0.clone(), value.to_vec());
        Operation::new(async move {
            Ok(node.put_object(&value[..]).await?.name(node.root()).to_string())
        })
    }

    fn put_file(&self, path: PathBuf) -> Operation {
        let node = self.0.clone();
        Operation::new(async move {
            let unreadable = |error| {
                Failure::new("StorageError", format!("cannot read {}: {error}", path.display()))
            };
            let file = tokio::fs::File::open(&path).await.map_err(unreadable)?;
            match node.put_object(file).await {
                Err(Error::Input(error)) => Err(unreadable(error)),
                stored => Ok(stored?.name(node.root()).to_string()),
            }
        })
    }

    fn get_object(&self, name: &str) -> Result<Operation> {
        let (node, object) = (self.0.clone(), parse_object(name)?);
        check_fetch(object.len)?;
        Ok(Operation::new(async move { Ok(Value(node.get_object(&object).await?)) }))
    }

    fn save_object(&self, name: &str, path: PathBuf) -> Result<Operation> {
        let (node, object) = (self.0.clone(), parse_object(name)?);
        Ok(Operation::unit(async move { Ok(node.save_object(&object, path, drop).await?) }))
    }

    fn remove_object(&self, name: &str) -> Result<Operation> {
        let (node, object) = (self.0.clone(), parse_object(name)?);
        Ok(Operation::unit(async move { Ok(node.remove_object(&object).await?) }))
    }

    /// It goes on if its caller is cancelled, as a handler is that closes its own node.
    fn shutdown(&self) -> Result<Operation> {
        let node = self.0.clone();
        let task = runtime()?.spawn(async move { node.shutdown().await });
        Ok(Operation::unit(task.map_err(Failure::other)))
    }
}

/// A forgotten rule makes another collection, where writes succeed and reach nobody.
async fn warn_of_namesakes(node: namecast::Node, collection: namecast::Collection) {
    collection.synced().await;
    let ours = collection.definition().clone();
    drop(collection);
    if node.find_collections(ours.name()).await.iter().any(|other| *other != ours) {
        tracing::warn!(
            "the network has another collection called {:?}, whose owner or rules differ; to open \
             that one, give its whole Definition or accept its invite",
            ours.name()
        );
    }
}
