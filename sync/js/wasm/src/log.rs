//! The library's log and panics, on the console.

use std::cell::Cell;
use std::{io, panic};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::prelude::*;
use wasm_bindgen::prelude::*;

use crate::convert::parse;
use crate::error::Result;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn warn(text: &str);
    #[wasm_bindgen(js_namespace = console)]
    fn error(text: &str);
}

thread_local! {
    static LEVEL: Cell<LevelFilter> = const { Cell::new(LevelFilter::WARN) };
}

/// Each write is one whole event. In Node, `console.warn` keeps it off the standard output.
struct Console;

#[wasm_bindgen(start)]
fn install() {
    panic::set_hook(Box::new(|panic| error(&format!("namecast {panic}"))));
    let filter = dynamic_filter_fn(|event, _| *event.level() <= LEVEL.get());
    let console = tracing_subscriber::fmt::layer().without_time().with_writer(|| Console);
    tracing_subscriber::registry().with(filter).with(console).init();
}

#[wasm_bindgen(js_name = setLogLevel)]
pub fn set_log_level(level: &str) -> Result<()> {
    LEVEL.set(parse(level)?);
    Ok(())
}

impl io::Write for Console {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        warn(String::from_utf8_lossy(event).trim());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
