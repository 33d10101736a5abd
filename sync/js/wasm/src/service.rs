//! Serving requests, and making them.

use std::time::Duration;

use js_sys::{Promise, Uint8Array};
use namecast::{CallOptions, PublicKey};
use tokio::sync::Mutex;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::convert::{copy_in, copy_out, object, parse};
use crate::error::Result;
use crate::handle::Handle;
use crate::node::Node;

#[wasm_bindgen]
pub struct Service(Handle<Mutex<namecast::Service>>);

#[wasm_bindgen]
pub struct Request(namecast::Request);

#[wasm_bindgen]
impl Node {
    pub fn serve(&self, name: &str, allow: Option<Vec<String>>) -> Result<Service> {
        let node = self.0.get()?;
        let service = match allow {
            Some(callers) => node.service_for(name, parse_keys(&callers)?),
            None => node.service(name),
        };
        Ok(Service(self.0.child("service", Mutex::new(service?))))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<{ server: string, value: Uint8Array }>")]
    pub fn call(
        &self,
        name: String,
        value: &Uint8Array,
        timeout_ms: Option<f64>,
        from: Option<Vec<String>>,
    ) -> Result<Promise> {
        let (node, value) = (self.0.clone(), copy_in(value)?);
        let timeout = timeout_ms.map(|millis| Duration::from_millis(millis as u64));
        let from = from.as_deref().map(parse_keys).transpose()?;
        let options =
            from.into_iter().fold(CallOptions::default(), |options, keys| options.from(keys));
        let options = timeout.into_iter().fold(options, CallOptions::timeout);
        Ok(future_to_promise(async move {
            let reply =
                node.run(async |node| Ok(node.call_with(&name, value, &options).await?)).await?;
            Ok(object([
                ("server", reply.server.to_string().into()),
                ("value", copy_out(&reply.value).into()),
            ]))
        }))
    }
}

#[wasm_bindgen]
impl Service {
    pub async fn next(&self) -> Option<Request> {
        let next = self.0.run(async |service| Ok(service.lock().await.next().await));
        next.await.ok().flatten().map(Request)
    }

    pub fn close(&self) {
        self.0.close();
    }
}

/// An answer fails only if the node is closed, or in a way that the caller is told of.
#[wasm_bindgen]
impl Request {
    pub fn caller(&self) -> String {
        self.0.caller.to_string()
    }

    pub fn value(&self) -> Uint8Array {
        copy_out(&self.0.value)
    }

    pub fn reply(self, value: &Uint8Array) {
        if let Ok(Err(error)) = copy_in(value).map(|value| self.0.reply(value)) {
            tracing::debug!("a reply was not sent: {error}");
        }
    }

    pub fn fail(self, reason: &str) {
        _ = self.0.fail(reason);
    }
}

fn parse_keys(keys: &[String]) -> Result<Vec<PublicKey>> {
    keys.iter().map(|key| parse(key)).collect()
}
