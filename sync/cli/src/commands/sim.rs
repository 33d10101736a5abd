//! `sim`: a topic on a simulated map.

use anyhow::{Context, Result};
use namecast::sim::{self, Topology};

use super::environment::Environment;
use crate::args::SimArgs;
use crate::input;

pub(super) async fn run(env: &Environment, args: SimArgs) -> Result<()> {
    let file = input::read(&args.file).await?;
    let topology = Topology::parse(&String::from_utf8_lossy(&file))
        .with_context(|| format!("{} is not a Mini-NDN topology", args.file.display()))?;
    let report = sim::survey(&topology, args.seed, args.seconds, args.loss)?;
    let latency = format!("{:.1} ms, p99 {:.1} ms", report.latency_ms_p50, report.latency_ms_p99);
    let fields = vec![
        ("nodes", report.nodes.to_string()),
        ("links", report.links.to_string()),
        ("converged", format!("after {:.0} ms", report.converged_ms)),
        ("delivered", format!("{:.2}%", report.delivered * 100.0)),
        ("latency", latency),
        ("stretch", format!("{:.3}", report.stretch)),
        ("repeats", report.repeats.to_string()),
        ("bytes", report.bytes.to_string()),
    ];
    env.output.fields(&report, fields)
}
