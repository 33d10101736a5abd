//! What to simulate.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use namecast::sim::{Topology, TopologyError};

use crate::bots::Kind;
use crate::rules::{Extent, Rules, World, WorldDefinition, WorldError};
use crate::session::{Preset, presets};

/// The side that regions have, or come near to, unless their number is given.
const REGION_SIZE: u32 = 2500;

/// The flags of `petri sim` that describe its players, its network and a classic world.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// How many bots play at once
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub players: usize,
    /// The side of the world
    #[arg(long, value_name = "UNITS", default_value_t = 20_000)]
    pub world_size: u32,
    /// Regions a side [default: about 2,500 units each]
    #[arg(long, value_name = "PER_SIDE")]
    pub regions: Option<u16>,
    /// How long to play, in virtual time
    #[arg(long, value_name = "S", default_value_t = 60.0)]
    pub seconds: f64,
    /// Ticks a second
    #[arg(long, value_name = "HZ", default_value_t = Rules::default().tick_rate)]
    pub tick: u32,
    /// Decides every key, loss and move
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How the bots play
    #[arg(long, value_enum, default_value_t = Kind::Walker)]
    pub bots: Kind,
    /// Where they start, and start again
    #[arg(long, value_enum, default_value_t = Start::Spread)]
    pub spawn: Start,
    /// A Mini-NDN topology of routers [default: one router]
    #[arg(long, value_name = "FILE")]
    pub topology: Option<PathBuf>,
    /// The one-way delay of each player's link
    #[arg(long, value_name = "D", default_value_t = 20.0)]
    pub delay_ms: f64,
    /// The share of packets lost on each player's link
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    pub loss: f64,
    /// The share of players replaced, without a goodbye, every 10 s
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    pub churn: f64,
    /// The share of players frozen for 3 s, every 10 s
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    pub stalls: f64,
}

/// The flags of `petri sim`, and the choice of a world that comes with the game.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
pub struct Scenario {
    /// Play in this preset, such as agar, teams, rounds or dish [default: a classic world of the size given]
    #[arg(long, value_name = "NAME", value_parser = preset, conflicts_with_all = ["world_size", "regions", "tick"])]
    pub world: Option<WorldDefinition>,
    /// All else.
    #[command(flatten)]
    pub options: Options,
}

fn preset(name: &str) -> Result<WorldDefinition, String> {
    let names = || presets().map(|it| it.name).collect::<Vec<_>>().join(", ");
    let preset =
        presets().find(|it| it.name == name).ok_or_else(|| format!("give one of {}", names()));
    preset.map(Preset::definition)
}

/// Where bots start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Start {
    /// In the middle of the world.
    Together,
    /// Anywhere.
    Spread,
}

/// A simulation cannot be run as asked.
#[derive(Debug, thiserror::Error)]
pub enum SimError {
    /// A flag is out of range.
    #[error("--{flag} must be from {} to {}", range.start(), range.end())]
    Flag {
        /// Which.
        flag: &'static str,
        /// What it may be.
        range: RangeInclusive<f64>,
    },
    /// The flags describe no playable world.
    #[error("{0}; change --world-size, --regions or --tick")]
    World(WorldError),
    /// The topology's file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// The file is no topology.
    #[error(transparent)]
    Topology(#[from] TopologyError),
}

impl From<Options> for Scenario {
    fn from(options: Options) -> Self {
        Self { world: None, options }
    }
}

impl Options {
    /// The world that they describe, if all are in range.
    pub fn world(&self) -> Result<World, SimError> {
        let fitting = self.world_size.saturating_add(REGION_SIZE / 2) / REGION_SIZE;
        let regions = self.regions.unwrap_or(fitting.clamp(1, u16::MAX.into()) as u16);
        let flags = [
            ("players", self.players as f64, 1.0..=10_000.0),
            ("regions", regions.into(), 1.0..=f64::from(u16::MAX)),
            ("seconds", self.seconds, 1.0..=1e6),
            ("delay-ms", self.delay_ms, 0.0..=10_000.0),
            ("loss", self.loss, 0.0..=1.0),
            ("churn", self.churn, 0.0..=1.0),
            ("stalls", self.stalls, 0.0..=1.0),
        ];
        if let Some((flag, _, range)) = flags.into_iter().find(|(_, it, range)| !range.contains(it))
        {
            return Err(SimError::Flag { flag, range });
        }
        let world = World {
            seed: self.seed,
            region_size: self.world_size / u32::from(regions),
            extent: Extent::Bounded(regions),
            rules: Rules { tick_rate: self.tick, ..Rules::default() },
            ..World::named("sim")
        };
        world.check().map_err(SimError::World)?;
        Ok(world)
    }

    pub(super) fn routers(&self) -> Result<Option<Topology>, SimError> {
        let Some(path) = self.topology.clone() else { return Ok(None) };
        let text =
            std::fs::read_to_string(&path).map_err(|cause| SimError::Unreadable { path, cause })?;
        Ok(Some(Topology::parse(&text)?))
    }
}
