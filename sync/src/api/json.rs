//! Typed values of topics, feeds and services, which travel as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Feed, Node, Request, Response, Topic, TopicSender, Update};

impl Topic {
    /// [Sets](Self::set) `value` as JSON.
    pub fn set_json(&self, value: &impl Serialize) -> Result<(), Error> {
        self.set(serde_json::to_vec(value)?)
    }
}

impl TopicSender {
    /// [Sets](Self::set) `value` as JSON.
    pub fn set_json(&self, value: &impl Serialize) -> Result<(), Error> {
        self.set(serde_json::to_vec(value)?)
    }
}

impl Feed {
    /// [Publishes](Self::publish) `value` as JSON.
    pub fn publish_json(&self, value: &impl Serialize) -> Result<u64, Error> {
        self.publish(serde_json::to_vec(value)?)
    }
}

impl Update {
    /// Reads the value as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.value)?)
    }
}

impl Node {
    /// [Calls](Self::call) with `value` as JSON.
    pub async fn call_json(&self, name: &str, value: &impl Serialize) -> Result<Response, Error> {
        self.call(name, serde_json::to_vec(value)?).await
    }
}

impl Request {
    /// Reads the value as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.value)?)
    }

    /// [Replies](Self::reply) with `value` as JSON.
    pub fn reply_json(self, value: &impl Serialize) -> Result<(), Error> {
        self.reply(serde_json::to_vec(value)?)
    }
}

impl Response {
    /// Reads the value as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.value)?)
    }
}
