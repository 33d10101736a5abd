//! The two binaries, built from this checkout on first use.
//!
//! Cargo builds a package's binaries only for that package's own tests, so we ask it ourselves.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Which build of the binaries to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    /// The release, as `tests/mixed/run` builds it.
    Released,
    /// This checkout.
    Current,
}

impl Version {
    /// A command that runs this version's `namecast`, with no home taken from the environment.
    pub fn namecast(self) -> Command {
        let mut command = if self == Self::Current { namecast() } else { released("namecast") };
        command.env_remove("NAMECAST_HOME");
        command
    }

    /// A command that runs this version's `petri`.
    pub fn petri(self) -> Command {
        if self == Self::Current { petri() } else { released("petri") }
    }
}

/// A command that runs `namecast`, with no home taken from the environment.
pub fn namecast() -> Command {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| build("--bin", "namecast"));
    let mut command = Command::new(&*PATH);
    command.env_remove("NAMECAST_HOME");
    command
}

/// A command that runs `petri`.
pub fn petri() -> Command {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| build("--bin", "petri"));
    Command::new(&*PATH)
}

/// A command that runs one of the library's examples.
pub fn example(name: &str) -> Command {
    Command::new(build("--example", name))
}

fn released(binary: &str) -> Command {
    let folder = std::env::var_os("NAMECAST_RELEASED").expect("`tests/mixed/run` runs this test");
    Command::new(Path::new(&folder).join(binary))
}

/// Builds `binary` in the profile of the running test or benchmark, and returns its path.
fn build(kind: &str, binary: &str) -> PathBuf {
    // A profile needs a build with settings of its own.
    if let Some(folder) = std::env::var_os("NAMECAST_BINARIES") {
        return Path::new(&folder).join(binary);
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--message-format=json-render-diagnostics", kind, binary]);
    // With the whole workspace and any example, cargo picks the same features as it did for
    // `cargo test --workspace`, and compiles nothing twice.
    cargo.args(["--workspace", "--example", "hello"]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Some build scripts watch the variables that describe the running test's package, and
    // would take them for a change.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == binary)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .unwrap_or_else(|| panic!("cargo built no `{binary}`"))
}
