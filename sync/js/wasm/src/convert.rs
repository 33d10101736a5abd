//! Values on their way between JavaScript and Rust.

use std::fmt::Display;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use js_sys::{Date, Object, Reflect, Uint8Array};
use namecast::{Bytes, Definition, Paths};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};

/// The most bytes in a value or an object. Each is held whole, in a memory of at most 4 GiB.
const MAX_BYTES: u64 = 256 << 20;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "import('../src/definition.js').Definition")]
    pub type JsDefinition;
    #[wasm_bindgen(method, getter)]
    fn name(this: &JsDefinition) -> String;
    #[wasm_bindgen(method, getter)]
    fn owner(this: &JsDefinition) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn retention(this: &JsDefinition) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn witnesses(this: &JsDefinition) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    fn private(this: &JsDefinition) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    fn trimmable(this: &JsDefinition) -> Option<bool>;

    #[wasm_bindgen(typescript_type = "import('../src/paths.js').Paths")]
    pub type JsPaths;
    #[wasm_bindgen(method, getter)]
    fn prefix(this: &JsPaths) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn start(this: &JsPaths) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn end(this: &JsPaths) -> Option<String>;
}

impl JsPaths {
    pub fn read(&self) -> Paths {
        let paths = Paths::from(&self.prefix().unwrap_or_default());
        let paths = paths.starting_at(&self.start().unwrap_or_default());
        self.end().as_deref().into_iter().fold(paths, Paths::before)
    }
}

impl JsDefinition {
    pub fn read(&self) -> Result<Definition> {
        let mut definition = Definition::new(&self.name());
        if let Some(owner) = self.owner() {
            definition = definition.with_owner(parse(&owner)?);
        }
        if let Some(millis) = self.retention() {
            definition = definition.with_retention(Duration::from_millis(millis as u64));
        }
        if self.witnesses() == Some(true) {
            definition = definition.with_witnesses();
        }
        if self.private() == Some(true) {
            definition = definition.with_privacy();
        }
        if self.trimmable() == Some(true) {
            definition = definition.with_trimming();
        }
        Ok(definition)
    }
}

impl From<&Definition> for JsDefinition {
    fn from(definition: &Definition) -> Self {
        object([
            ("name", definition.name().into()),
            ("owner", definition.owner().map(|owner| owner.to_string()).into()),
            ("retention", definition.retention().map(|it| it.as_millis() as f64).into()),
            ("witnesses", definition.allows_witnesses().then_some(true).into()),
            ("private", definition.is_private().then_some(true).into()),
            ("trimmable", definition.allows_trimming().then_some(true).into()),
        ])
        .unchecked_into()
    }
}

/// A plain object, without the properties that are undefined.
pub fn object<const N: usize>(properties: [(&str, JsValue); N]) -> JsValue {
    let object = Object::new();
    for (name, value) in properties.iter().filter(|(_, value)| !value.is_undefined()) {
        Reflect::set(&object, &(*name).into(), value).expect("a new object takes any property");
    }
    object.into()
}

pub fn date(time: SystemTime) -> Date {
    let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Date::new(&(since.as_millis() as f64).into())
}

pub fn undefined((): ()) -> JsValue {
    JsValue::UNDEFINED
}

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error| Failure::invalid(format!("cannot read {text:?}: {error}")))
}

pub fn copy_in(bytes: &Uint8Array) -> Result<Bytes> {
    check_size(bytes.length().into())?;
    Ok(bytes.to_vec().into())
}

pub fn copy_out(bytes: &[u8]) -> Uint8Array {
    bytes.into()
}

pub fn check_size(len: u64) -> Result<()> {
    if len > MAX_BYTES {
        let message = format!("{len} bytes are over the limit of 256 MiB for one value or object");
        return Err(Failure::new("too-large", message));
    }
    Ok(())
}
