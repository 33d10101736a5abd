//! A collection, with its entries, receipts and watches.

use std::rc::Rc;

use js_sys::{Promise, Uint8Array};
use namecast::Listed;
use namecast::collection::{Cause, Change, Entry, Value, Write};
use tokio::sync::Mutex;
use wasm_bindgen::prelude::*;

use crate::convert::{
    JsDefinition, JsPaths, check_size, copy_in, copy_out, date, object, parse, undefined,
};
use crate::error::{Failure, Result};
use crate::handle::Handle;
use crate::topic::Topic;

type Written = std::result::Result<namecast::Receipt, namecast::Error>;

#[wasm_bindgen]
pub struct Collection(pub(crate) Handle<namecast::Collection>);

#[wasm_bindgen]
pub struct Receipt(Handle<namecast::Receipt>);

#[wasm_bindgen]
pub struct Watch(Handle<Mutex<namecast::Watch>>);

/// An entry whose bytes are an object, and may have to be fetched.
#[wasm_bindgen]
pub struct LargeValue(Entry);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ type: string, path: string, value?: Uint8Array }")]
    pub type JsWrite;
    #[wasm_bindgen(method, getter, js_name = type)]
    fn kind(this: &JsWrite) -> String;
    #[wasm_bindgen(method, getter)]
    fn path(this: &JsWrite) -> String;
    #[wasm_bindgen(method, getter)]
    fn value(this: &JsWrite) -> Uint8Array;

    #[wasm_bindgen(typescript_type = "import('../src/entry.js').RawEntry")]
    pub type JsEntry;
}

impl Collection {
    pub fn new(node: &Handle<namecast::Node>, collection: namecast::Collection) -> Self {
        Self(node.child("collection", collection))
    }

    /// Starts a write, whose promise gives its receipt.
    pub fn commit(
        &self,
        write: impl AsyncFnOnce(&namecast::Collection) -> Written + 'static,
    ) -> Result<Promise> {
        let handle = self.0.clone();
        self.0.change(async move |collection| {
            Ok(Receipt(handle.child("collection", write(collection).await?)))
        })
    }

    fn scan(&self, paths: &JsPaths, is_wanted: fn(&Listed) -> bool) -> Result<Vec<JsEntry>> {
        let listed = self.opened()?.scan(paths.read());
        let wanted = listed.filter(|listed| listed.as_ref().map_or(true, is_wanted));
        wanted.map(|listed| Ok(listed?.entry.into())).collect()
    }

    /// Without its key, a private collection must not pass for an empty one.
    fn opened(&self) -> Result<Rc<namecast::Collection>> {
        let collection = self.0.get()?;
        collection.check_readable()?;
        Ok(collection)
    }
}

#[wasm_bindgen]
impl Collection {
    pub fn definition(&self) -> Result<JsDefinition> {
        Ok(self.0.get()?.definition().into())
    }

    pub fn id(&self) -> Result<String> {
        Ok(self.0.get()?.definition().slice().to_string())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Receipt>")]
    pub fn write(&self, writes: Vec<JsWrite>) -> Result<Promise> {
        let writes = writes.iter().map(JsWrite::read).collect::<Result<_>>()?;
        self.commit(async move |collection| collection.write(writes).await)
    }

    pub fn entry(&self, path: &str) -> Result<Option<JsEntry>> {
        Ok(self.opened()?.entry(path).map(Into::into))
    }

    pub fn entries(&self, paths: JsPaths) -> Result<Vec<JsEntry>> {
        self.scan(&paths, |_| true)
    }

    pub fn merged(&self, paths: JsPaths) -> Result<Vec<JsEntry>> {
        self.scan(&paths, |listed| listed.wins && !listed.entry.is_line())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<number>")]
    pub fn trim(&self, path: String, keep: f64) -> Result<Promise> {
        self.0.change(async move |collection| Ok(collection.trim(&path, keep as usize).await?))
    }

    pub fn log(&self, path: &str) -> Result<Vec<JsEntry>> {
        Ok(self.opened()?.log(path).into_iter().map(Into::into).collect())
    }

    pub async fn fetch(&self, LargeValue(entry): &LargeValue) -> Result<Uint8Array> {
        check_size(entry.size())?;
        self.0.run(async |collection| Ok(copy_out(&collection.value(entry).await?))).await
    }

    pub fn watch(&self) -> Result<Watch> {
        Ok(Watch(self.0.child("watch", Mutex::new(self.0.get()?.watch()))))
    }

    pub async fn synced(&self) -> Result<bool> {
        self.0.run(async |collection| Ok(collection.synced().await)).await
    }

    pub async fn readable(&self) -> Result<()> {
        self.0.run(async |collection| Ok(collection.readable().await?)).await
    }

    #[wasm_bindgen(js_name = isReadable)]
    pub fn is_readable(&self) -> Result<bool> {
        Ok(self.0.get()?.is_readable())
    }

    pub async fn join(&self, name: String) -> Result<Topic> {
        let topic = self.0.run(async |collection| Ok(collection.join_topic(&name).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    #[wasm_bindgen(js_name = listenTo)]
    pub async fn listen_to(&self, name: String) -> Result<Topic> {
        let topic = self.0.run(async |collection| Ok(collection.listen_to(&name).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    pub async fn subscribe(&self, pattern: String) -> Result<Topic> {
        let pattern = parse(&pattern)?;
        let topic =
            self.0.run(async |collection| Ok(collection.subscribe(&pattern).await?)).await?;
        Ok(Topic::new(&self.0, topic))
    }

    pub fn root(&self) -> Result<String> {
        Ok(self.0.get()?.root().to_string())
    }

    pub fn size(&self) -> Result<usize> {
        Ok(self.opened()?.len())
    }

    #[wasm_bindgen(js_name = isFull)]
    pub fn is_full(&self) -> Result<bool> {
        Ok(self.0.get()?.is_full())
    }

    #[wasm_bindgen(js_name = needsNewer)]
    pub fn needs_newer(&self) -> Result<bool> {
        Ok(self.0.get()?.needs_newer())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn forget(&self) -> Result<Promise> {
        self.0.change(async |collection| Ok(collection.clone().forget().await.map(undefined)?))
    }

    pub fn close(&self) {
        self.0.close();
    }
}

#[wasm_bindgen]
impl Receipt {
    pub async fn replicated(&self) -> Result<()> {
        self.0.run(async |receipt| Ok(receipt.replicated().await?)).await
    }
}

#[wasm_bindgen]
impl Watch {
    #[wasm_bindgen(unchecked_return_type = "import('../src/entry.js').RawChange | undefined")]
    pub async fn next(&self) -> JsValue {
        let next = self.0.run(async |watch| Ok(watch.lock().await.next().await));
        next.await.ok().flatten().map(describe).into()
    }

    pub fn close(&self) {
        self.0.close();
    }
}

impl JsWrite {
    fn read(&self) -> Result<Write> {
        let (path, value) = (self.path(), || copy_in(&self.value()).map(Value::Inline));
        match self.kind().as_str() {
            "put" => Ok(Write::Put { path, value: value()? }),
            "append" => Ok(Write::Append { path, value: value()? }),
            "remove" => Ok(Write::Remove { path }),
            kind => {
                Err(Failure::invalid(format!("a write is put, append or remove, not {kind:?}")))
            }
        }
    }
}

impl From<Entry> for JsEntry {
    fn from(entry: Entry) -> Self {
        let value = match entry.value() {
            Some(bytes) => copy_out(bytes).into(),
            None => LargeValue(entry.clone()).into(),
        };
        object([
            ("path", entry.path().into()),
            ("author", entry.author().to_string().into()),
            ("sequence", entry.sequence().into()),
            ("time", entry.time().map(date).into()),
            ("isLine", entry.is_line().into()),
            ("size", (entry.size() as f64).into()),
            ("value", value),
        ])
        .unchecked_into()
    }
}

pub fn describe(Change { author, path, entry, cause }: Change) -> JsValue {
    let cause = match cause {
        Cause::Written => "written",
        Cause::Witnessed => "witnessed",
        Cause::Expired => "expired",
        Cause::Revoked => "revoked",
        Cause::Trimmed => "trimmed",
        _ => "removed",
    };
    object([
        ("path", path.into()),
        ("author", author.to_string().into()),
        ("cause", cause.into()),
        ("entry", entry.map(JsEntry::from).into()),
    ])
}
