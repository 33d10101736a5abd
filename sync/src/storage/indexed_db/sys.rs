//! IndexedDB and Web Locks, as futures over bytes.
//!
//! The bindings are declared here because `web-sys` has locks and strict durability only behind a
//! compiler flag, which every user of this crate would have to set.

use std::io;

use bytes::Bytes;
use js_sys::{Array, Function, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type Target;
    #[wasm_bindgen(method, js_name = addEventListener)]
    fn on(this: &Target, event: &str, listener: &JsValue);
    #[wasm_bindgen(method, getter)]
    fn error(this: &Target) -> JsValue;

    #[wasm_bindgen(extends = Target)]
    type Request;
    #[wasm_bindgen(method, getter)]
    fn result(this: &Request) -> JsValue;
    #[wasm_bindgen(catch, js_namespace = indexedDB, js_name = open)]
    fn open_database(name: &str) -> Result<Request, JsValue>;

    #[wasm_bindgen(extends = Target)]
    #[derive(Clone)]
    type IdbDatabase;
    #[wasm_bindgen(method, getter)]
    fn version(this: &IdbDatabase) -> f64;
    #[wasm_bindgen(method)]
    fn close(this: &IdbDatabase);
    #[wasm_bindgen(method, js_name = createObjectStore)]
    fn create_store(this: &IdbDatabase, name: &str);
    #[wasm_bindgen(catch, method)]
    fn transaction(
        this: &IdbDatabase,
        stores: &Array,
        mode: &str,
        options: &Object,
    ) -> Result<IdbTransaction, JsValue>;

    #[wasm_bindgen(extends = Target)]
    type IdbTransaction;
    #[wasm_bindgen(catch, method, js_name = objectStore)]
    fn store(this: &IdbTransaction, name: &str) -> Result<ObjectStore, JsValue>;
    #[wasm_bindgen(catch, method)]
    fn abort(this: &IdbTransaction) -> Result<(), JsValue>;

    type ObjectStore;
    #[wasm_bindgen(catch, method)]
    fn get(this: &ObjectStore, key: &JsValue) -> Result<Request, JsValue>;
    #[wasm_bindgen(catch, method, js_name = getAll)]
    fn values(this: &ObjectStore) -> Result<Request, JsValue>;
    #[wasm_bindgen(catch, method, js_name = getAllKeys)]
    fn keys(this: &ObjectStore) -> Result<Request, JsValue>;
    #[wasm_bindgen(catch, method)]
    fn put(this: &ObjectStore, value: &JsValue, key: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, method)]
    fn delete(this: &ObjectStore, key: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_namespace = IDBKeyRange)]
    fn bound(lowest: &JsValue, highest: &JsValue) -> Result<JsValue, JsValue>;

    type Locks;
    #[wasm_bindgen(method)]
    fn request(this: &Locks, name: &str, options: &Object, holder: &JsValue) -> Promise;
    #[wasm_bindgen(method)]
    fn query(this: &Locks) -> Promise;
}

/// Dropping it closes the connection.
pub(super) struct Database(IdbDatabase);

#[derive(Clone, Copy)]
pub(super) enum Mode {
    Read,
    Write,
}

/// It is undone unless it is committed. Between its calls, await nothing but them.
pub(super) struct Transaction {
    inner: IdbTransaction,
    ended: Promise,
}

pub(super) struct LockManager(Locks);

/// Dropping it releases it, and so does closing the tab.
pub(super) struct Lock(Function);

impl Database {
    /// Opens it at whatever version it has. A new one gets `stores`, and version 1.
    pub(super) async fn open(name: &str, stores: &'static [&str]) -> Result<Self, JsValue> {
        let request = open_database(name)?;
        let new: Request = JsValue::clone(&request).unchecked_into();
        let create = move || {
            let database: IdbDatabase = new.result().unchecked_into();
            stores.iter().for_each(|store| database.create_store(store));
        };
        request.on("upgradeneeded", &Closure::once_into_js(create));
        let database: IdbDatabase = finish(request).await?.unchecked_into();
        // An open connection would keep another tab from upgrading or deleting it, for ever.
        let blocking = database.clone();
        database.on("versionchange", &Closure::once_into_js(move || blocking.close()));
        Ok(Self(database))
    }

    pub(super) fn version(&self) -> f64 {
        self.0.version()
    }

    pub(super) fn begin(&self, stores: &[&str], mode: Mode) -> Result<Transaction, JsValue> {
        let stores = stores.iter().copied().map(JsValue::from).collect();
        let mode = match mode {
            Mode::Read => "readonly",
            Mode::Write => "readwrite",
        };
        // By default a commit is reported before it is on the disk.
        let inner = self.0.transaction(&stores, mode, &option("durability", "strict".into())?)?;
        Ok(Transaction { ended: first_event(&inner, ["complete", "abort"]), inner })
    }

    pub(super) fn close(&self) {
        self.0.close();
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

impl Transaction {
    pub(super) async fn get(&self, store: &str, key: &JsValue) -> Result<Option<Bytes>, JsValue> {
        let value = finish(self.inner.store(store)?.get(key)?).await?;
        Ok((!value.is_undefined()).then(|| bytes(&value)))
    }

    /// Every key with its value, in order.
    pub(super) async fn rows(&self, store: &str) -> Result<Vec<(Bytes, Bytes)>, JsValue> {
        let store = self.inner.store(store)?;
        let keys: Array = finish(store.keys()?).await?.unchecked_into();
        let values: Array = finish(store.values()?).await?.unchecked_into();
        Ok(keys
            .iter()
            .zip(values.iter())
            .map(|(key, value)| (bytes(&key), bytes(&value)))
            .collect())
    }

    pub(super) fn put(&self, store: &str, key: &JsValue, value: &[u8]) -> Result<(), JsValue> {
        self.inner.store(store)?.put(&binary(value), key)
    }

    /// Deletes a key, or a range of them.
    pub(super) fn delete(&self, store: &str, key: &JsValue) -> Result<(), JsValue> {
        self.inner.store(store)?.delete(key)
    }

    pub(super) async fn commit(self) -> Result<(), JsValue> {
        let event = JsFuture::from(self.ended.clone()).await?;
        if text(&event, "type") == "complete" { Ok(()) } else { Err(self.inner.error()) }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // This fails if it has ended.
        _ = self.inner.abort();
    }
}

impl LockManager {
    pub(super) fn get() -> Option<Self> {
        let navigator = Reflect::get(&js_sys::global(), &"navigator".into()).ok()?;
        let locks = Reflect::get(&navigator, &"locks".into()).ok()?;
        locks.is_object().then(|| Self(locks.unchecked_into()))
    }

    pub(super) async fn try_lock(&self, name: &str) -> Result<Option<Lock>, JsValue> {
        let ((answered, answer), (released, release)) = (deferred(), deferred());
        let holder = Closure::once_into_js(move |granted: JsValue| {
            _ = answer.call1(&JsValue::NULL, &granted);
            released
        });
        let lock = Lock(release);
        let request = self.0.request(name, &option("ifAvailable", true.into())?, &holder);
        let granted = JsFuture::from(Promise::race(&Array::of2(&answered, &request))).await?;
        Ok(granted.is_object().then_some(lock))
    }

    /// The names of the locks that any tab of this origin holds.
    pub(super) async fn held(&self) -> Result<Vec<String>, JsValue> {
        let held = Reflect::get(&JsFuture::from(self.0.query()).await?, &"held".into())?;
        Ok(Array::from(&held).iter().map(|lock| text(&lock, "name")).collect())
    }
}

impl Lock {
    pub(super) fn release(&self) {
        _ = self.0.call0(&JsValue::NULL);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release();
    }
}

pub(super) fn binary(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).into()
}

pub(super) fn key_range([lowest, highest]: [Vec<u8>; 2]) -> Result<JsValue, JsValue> {
    bound(&binary(&lowest), &binary(&highest))
}

pub(super) fn io_error(exception: &JsValue) -> io::Error {
    match text(exception, "name").as_str() {
        "QuotaExceededError" => {
            io::Error::new(io::ErrorKind::QuotaExceeded, "the browser's quota is used up")
        }
        "" => io::Error::other("the transaction was aborted"),
        name => io::Error::other(format!("{name}: {}", text(exception, "message"))),
    }
}

async fn finish(request: Request) -> Result<JsValue, JsValue> {
    let event = JsFuture::from(first_event(&request, ["success", "error"])).await?;
    if text(&event, "type") == "success" { Ok(request.result()) } else { Err(request.error()) }
}

fn first_event(target: &Target, events: [&str; 2]) -> Promise {
    Promise::new(&mut |resolve, _| events.iter().for_each(|event| target.on(event, &resolve)))
}

/// A promise, and the function that resolves it.
fn deferred() -> (Promise, Function) {
    let mut resolver = None;
    let promise = Promise::new(&mut |resolve, _| resolver = Some(resolve));
    (promise, resolver.expect("a promise runs its executor at once"))
}

fn option(name: &str, value: JsValue) -> Result<Object, JsValue> {
    let options = Object::new();
    Reflect::set(&options, &name.into(), &value).map(|_| options)
}

fn text(object: &JsValue, property: &str) -> String {
    Reflect::get(object, &property.into()).ok().and_then(|it| it.as_string()).unwrap_or_default()
}

fn bytes(value: &JsValue) -> Bytes {
    Uint8Array::new(value).to_vec().into()
}
