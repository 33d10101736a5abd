//! The node.

use js_sys::{Promise, Uint8Array};
use namecast::{Address, Invite, Keypair, ObjectRef, PeerState, TopicInfo};
use wasm_bindgen::prelude::*;

use crate::collection::Collection;
use crate::convert::{JsDefinition, check_size, copy_in, copy_out, object, parse, undefined};
use crate::error::{Failure, Result};
use crate::handle::Handle;
use crate::topic::Topic;

#[wasm_bindgen]
pub struct Node(pub(crate) Handle<namecast::Node>);

#[wasm_bindgen]
impl Node {
    pub async fn start(
        peers: Vec<String>,
        database: Option<String>,
        secret: Option<Vec<u8>>,
        root: Option<String>,
    ) -> Result<Node> {
        let mut builder = namecast::Node::builder();
        for peer in peers {
            builder = builder.peer(parse_peer(&peer)?);
        }
        if let Some(name) = database {
            builder = builder.database(&name);
        }
        if let Some(secret) = secret {
            let secret =
                secret.try_into().map_err(|_| Failure::invalid("a secret has 32 bytes"))?;
            builder = builder.author(Keypair::from_secret(secret));
        }
        if let Some(root) = root {
            builder = builder.root(parse(&root)?);
        }
        Ok(Self(Handle::new("node", builder.start().await?)))
    }

    pub fn key(&self) -> Result<String> {
        Ok(self.0.get()?.key().to_string())
    }

    pub fn author(&self) -> Result<String> {
        Ok(self.0.get()?.author().public().to_string())
    }

    pub fn secret(&self) -> Result<Vec<u8>> {
        Ok(self.0.get()?.author().secret().to_vec())
    }

    pub async fn join(&self, name: String) -> Result<Topic> {
        let topic = self.0.run(async |node| Ok(node.join(&name).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    #[wasm_bindgen(js_name = listenTo)]
    pub async fn listen_to(&self, name: String) -> Result<Topic> {
        let topic = self.0.run(async |node| Ok(node.listen_to(&name).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    pub async fn subscribe(&self, pattern: String) -> Result<Topic> {
        let pattern = parse(&pattern)?;
        let topic = self.0.run(async |node| Ok(node.subscribe(&pattern).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    #[wasm_bindgen(unchecked_return_type = "import('../src/topic.js').TopicInfo[]")]
    pub async fn topics(&self, pattern: String) -> Result<Vec<JsValue>> {
        let pattern = parse(&pattern)?;
        let describe = |TopicInfo { name, members, retained, .. }| {
            object([
                ("name", name.into()),
                ("members", members.into()),
                ("retained", retained.into()),
            ])
        };
        let topics = self.0.run(async |node| Ok(node.topics(&pattern).await?)).await?;
        Ok(topics.into_iter().map(describe).collect())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn retain(&self, topic: String, value: &Uint8Array) -> Result<Promise> {
        let value = copy_in(value)?;
        self.0.change(async move |node| Ok(node.retain(&topic, value).await.map(undefined)?))
    }

    pub async fn collection(&self, definition: JsDefinition) -> Result<Collection> {
        let definition = definition.read()?;
        let collection = self.0.run(async |node| Ok(node.collection(definition).await?)).await?;
        Ok(Collection::new(&self.0, collection))
    }

    pub async fn accept(&self, invite: String) -> Result<Collection> {
        let invite = Invite::parse(&invite)?;
        let is_out_of_reach = invite.addresses().iter().all(|text| parse_peer(text).is_err());
        if let Some(address) = invite.addresses().first()
            && is_out_of_reach
            && self.0.get()?.peers().is_empty()
        {
            return Err(Failure::invalid(format!(
                "the invite leads to {address}, which is no WebSocket; first connect to a ws:// or \
                 wss:// address of the same network"
            )));
        }
        let collection = self.0.run(async |node| Ok(node.accept(&invite).await?)).await?;
        Ok(Collection::new(&self.0, collection))
    }

    pub fn collections(&self) -> Result<Vec<JsDefinition>> {
        Ok(self.0.get()?.stored_collections().iter().map(Into::into).collect())
    }

    #[wasm_bindgen(js_name = putObject, unchecked_return_type = "Promise<string>")]
    pub fn put_object(&self, bytes: &Uint8Array) -> Result<Promise> {
        let bytes = copy_in(bytes)?;
        self.0.change(async move |node| {
            Ok(node.put_object(&bytes[..]).await?.name(node.root()).to_string())
        })
    }

    #[wasm_bindgen(js_name = getObject)]
    pub async fn get_object(&self, name: String) -> Result<Uint8Array> {
        let object = parse_object(&name)?;
        check_size(object.len)?;
        self.0.run(async |node| Ok(copy_out(&node.get_object(&object).await?))).await
    }

    #[wasm_bindgen(js_name = removeObject, unchecked_return_type = "Promise<void>")]
    pub fn remove_object(&self, name: &str) -> Result<Promise> {
        let object = parse_object(name)?;
        self.0.change(async move |node| Ok(node.remove_object(&object).await.map(undefined)?))
    }

    #[wasm_bindgen(js_name = addPeer)]
    pub fn add_peer(&self, address: &str) -> Result<()> {
        self.0.get()?.add_peer(parse_peer(address)?);
        Ok(())
    }

    #[wasm_bindgen(js_name = removePeer)]
    pub fn remove_peer(&self, address: &str) -> Result<bool> {
        Ok(self.0.get()?.remove_peer(&parse(address)?))
    }

    #[wasm_bindgen(unchecked_return_type = "import('../src/node.js').Peer[]")]
    pub fn peers(&self) -> Result<Vec<JsValue>> {
        let node = self.0.get()?;
        let describe = |peer: namecast::Peer| {
            let (state, reason) = match &peer.state {
                _ if let Some(refusal) = node.refusal(&peer) => {
                    ("failed", Some(refusal.to_string()))
                }
                PeerState::Connecting => ("connecting", None),
                PeerState::Connected { .. } => ("connected", None),
                PeerState::Failed { reason } => ("failed", Some(reason.to_string())),
            };
            let address = peer.address.to_string();
            object([
                ("address", address.into()),
                ("state", state.into()),
                ("reason", reason.into()),
            ])
        };
        Ok(node.peers().into_iter().map(describe).collect())
    }

    pub async fn connected(&self) -> Result<()> {
        let connected = async |node: &namecast::Node| {
            node.connected().await;
            Ok(())
        };
        self.0.run(connected).await
    }

    /// Its topics are left first, so that their members hear of it.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn close(&self) -> Result<Promise> {
        let closed = self.0.change(async |node| {
            node.shutdown().await;
            Ok(JsValue::UNDEFINED)
        });
        self.0.close();
        closed
    }
}

fn parse_peer(text: &str) -> Result<Address> {
    let other_kind = || Failure::invalid(format!("{text:?} must start with ws:// or wss://"));
    Some(parse(text)?).filter(Address::is_websocket).ok_or_else(other_kind)
}

fn parse_object(name: &str) -> Result<ObjectRef> {
    ObjectRef::from_name(&parse(name)?).map_err(Failure::invalid)
}
