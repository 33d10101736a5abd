//! Bulk work between real processes over loopback QUIC. Linux only.
//!
//! `cargo bench -p namecast-tests --bench transfer [-- PART...]`. With `NAMECAST_RELEASED` set to a
//! folder that has the release's `namecast`, objects are timed beside that.

#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "linux")]
fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, is_default, measure) in linux::PARTS {
        if chosen.iter().any(|word| word == name) || (is_default && chosen.is_empty()) {
            measure();
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("this benchmark reads /proc, so it needs Linux");
}
