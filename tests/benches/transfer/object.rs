//! A gibibyte goes from one process to another.

use std::fs::{self, File};
use std::io::Write;
use std::time::Instant;

use namecast::{Node, ObjectRef};
use namecast_tests::Daemon;

use crate::daemons::{cpu_time, run, source};

const MIB: usize = 1024;

pub(crate) fn measure() {
    let (source, address) = source();
    let path = source.home().join("object");
    let (path, mut file) = (path.to_str().unwrap(), File::create(&path).unwrap());
    let (mut rng, mut chunk) = (fastrand::Rng::with_seed(1), vec![0; 1 << 20]);
    for _ in 0..MIB {
        rng.fill(&mut chunk);
        file.write_all(&chunk).unwrap();
    }
    let started = Instant::now();
    let name = run(&source, &["put", path]);
    println!("put of {MIB} MiB: {}", speed(started));
    let object = ObjectRef::from_name(&name.trim().parse().unwrap()).unwrap();
    let discard = || {
        assert_eq!(fs::metadata(path).unwrap().len(), object.len);
        fs::remove_file(path).unwrap();
    };
    drop(file);
    discard();

    let cpu = || (cpu_time(source.process.id()), cpu_time("self"));
    let (before, started) = (cpu(), Instant::now());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let node = Node::builder().peer(&address).start().await.unwrap();
        node.save_object(&object, path, drop).await.unwrap();
    });
    let (speed_alone, after) = (speed(started), cpu());
    println!(
        "daemon to library: {speed_alone} (target 150); CPU {:.1?} and {:.1?}; \
         peak {} and {} MiB (target 256)",
        after.0 - before.0,
        after.1 - before.1,
        source.process.peak_resident_kib() >> 10,
        own_peak_kib() >> 10,
    );
    discard();

    let near = Daemon::start(&["--peer", &address]);
    let started = Instant::now();
    run(&near, &["get", name.trim(), "-o", path]);
    println!(
        "daemon to daemon to `namecast get`: {}; the second daemon's CPU {:.1?}, peak {} MiB",
        speed(started),
        cpu_time(near.process.id()),
        near.process.peak_resident_kib() >> 10,
    );
    discard();
}

fn speed(started: Instant) -> String {
    format!("{:.0} MB/s", (MIB << 20) as f64 / 1e6 / started.elapsed().as_secs_f64())
}

fn own_peak_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse().unwrap()
}
