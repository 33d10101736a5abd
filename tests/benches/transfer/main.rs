//! Bulk transfer between real processes over loopback QUIC: a large collection, a large object, and
//! a private collection against a public one.
//!
//! `cargo bench -p namecast-tests --bench transfer [-- entries|object|private]`. Linux only.

#[cfg(target_os = "linux")]
mod daemons;
#[cfg(target_os = "linux")]
mod entries;
#[cfg(target_os = "linux")]
mod object;
#[cfg(target_os = "linux")]
mod private;

#[cfg(target_os = "linux")]
fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |part: &str| chosen.is_empty() || chosen.iter().any(|word| word == part);
    if wanted("entries") {
        entries::measure();
    }
    if wanted("object") {
        object::measure();
    }
    if wanted("private") {
        private::measure();
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("this benchmark reads /proc, so it needs Linux");
}
