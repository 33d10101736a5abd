//! `wasm-bindgen --target web`, and a module that compresses better.
//!
//! The real command builds a test server and an HTTP client as well, which takes minutes.

mod order;

use std::fs;
use std::path::Path;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else {
        anyhow::bail!("usage: namecast-bindgen MODULE.wasm FOLDER");
    };
    let mut bindgen = Bindgen::new();
    bindgen
        .input_path(module)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(folder)?;
    let module = Path::new(folder).join(format!("{}_bg.wasm", bindgen.stem()?));
    Ok(fs::write(&module, order::by_name(&fs::read(&module)?)?)?)
}
