//! Our daemon beside NFD under one load generator, on a Unix socket. Linux only.
//!
//! `NDNLOAD=/path/to/ndnload NFD=/path/to/nfd cargo bench -p namecast-tests --bench forwarding`
//!
//! The generator is called as `ndnload SOCKET PID miss|hit PAYLOAD WINDOW COUNT SECONDS`, and
//! prints `name=number` pairs, among them the fields of [`ROWS`].

use std::collections::BTreeMap;
use std::env::var_os;
use std::path::Path;
use std::process::Command;

use namecast_tests::Daemon;

const ROUNDS: usize = 5;

/// Each load's mode, payload, window, most exchanges and most seconds.
const LOADS: [[&str; 5]; 4] = [
    ["miss", "100", "64", "1000000", "3"],
    ["hit", "100", "64", "3000000", "3"],
    ["miss", "100", "1", "100000", "2"],
    ["miss", "100", "64", "65536", "30"],
];

/// Each figure's title, the index of its load, its field, and the divisor that gives its unit.
const ROWS: [(&str, usize, &str, f64); 6] = [
    ("Cache miss, thousands of exchanges a second", 0, "per_sec", 1000.0),
    ("Cache miss, CPU each (us)", 0, "fwd_cpu_us", 1.0),
    ("Cache hit, thousands of exchanges a second", 1, "per_sec", 1000.0),
    ("Cache hit, CPU each (us)", 1, "fwd_cpu_us", 1.0),
    ("Median round trip at window 1 (us)", 2, "p50_us", 1.0),
    ("Memory with 65,536 packets cached (MiB)", 3, "fwd_rss_kib", 1024.0),
];

/// Every round's value of each load's fields.
#[derive(Default)]
struct Results(BTreeMap<(usize, String), Vec<f64>>);

fn main() {
    let Some(generator) = var_os("NDNLOAD") else {
        return println!("The load generator is absent: set NDNLOAD to its path.");
    };
    let nfd = var_os("NFD");
    if nfd.is_none() {
        println!("NFD is absent: set NFD to the path of its binary to compare with it.");
    }
    let (mut ours, mut theirs) = (Results::default(), Results::default());
    // Taking turns spreads the machine's moods evenly. Each load gets a fresh process.
    for load in (0..ROUNDS).flat_map(|_| 0..LOADS.len()) {
        let daemon = Daemon::start(&[]);
        ours.measure(generator.as_ref(), &daemon.socket(), daemon.process.id(), load);
        drop(daemon);
        #[cfg(unix)]
        if let Some(path) = &nfd {
            let nfd = namecast_tests::Nfd::start(path.as_ref());
            theirs.measure(generator.as_ref(), &nfd.socket(), nfd.process.id(), load);
        }
    }

    println!("| Median of {ROUNDS} | Namecast | NFD | Ratio |\n|---|---|---|---|");
    for (title, load, field, unit) in ROWS {
        let our = ours.median(load, field).expect("the generator prints it") / unit;
        match theirs.median(load, field).map(|their| their / unit) {
            Some(their) => println!("| {title} | {our:.2} | {their:.2} | {:.3} |", our / their),
            None => println!("| {title} | {our:.2} | absent | |"),
        }
    }
}

impl Results {
    fn measure(&mut self, generator: &Path, socket: &Path, id: u32, load: usize) {
        let mut command = Command::new(generator);
        let output = command.arg(socket).arg(id.to_string()).args(LOADS[load]).output();
        let output = output.expect("NDNLOAD names a program");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{:?} on {socket:?}: {complaint}", LOADS[load]);
        for pair in String::from_utf8_lossy(&output.stdout).split_whitespace() {
            if let Some((field, Ok(value))) = pair.split_once('=').map(|(f, v)| (f, v.parse())) {
                self.0.entry((load, field.into())).or_default().push(value);
            }
        }
    }

    fn median(&mut self, load: usize, field: &str) -> Option<f64> {
        let values = self.0.get_mut(&(load, field.into()))?;
        values.sort_by(f64::total_cmp);
        Some(values[values.len() / 2])
    }
}
