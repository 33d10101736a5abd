//! One target under libFuzzer. `tests/fuzz/run` builds and starts it.

#![no_main]

mod game;
mod meter;
mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;

use targets::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let target = TARGETS.iter().find(|target| target.name == wanted);
    target.unwrap_or_else(|| panic!("set FUZZ_TARGET to one of {names:?}"))
});

fn sow() {
    let corpus = PathBuf::from(std::env::var_os("FUZZ_CORPUS").expect("set FUZZ_CORPUS"));
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).expect("a writable corpus");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| (TARGET.run)(input));
