//! What a simulation found.

use serde::Serialize;

use super::ledger::Ledger;
use super::traffic::BytesByKind;

/// The figures of one run. A figure of which there was no sample is 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The mean of every byte that a player sends plus receives, in thousands a second.
    pub kb_per_s_mean: f64,
    /// The same for the player at the 99th percentile.
    pub kb_per_s_p99: f64,
    /// The same for the busiest player.
    pub kb_per_s_max: f64,
    /// The mean over time spent outside the world's edge regions.
    pub kb_per_s_interior: f64,
    /// The mean, split by what was carried.
    pub bytes_by_kind: BytesByKind,
    /// Other players inside a player's 3x3 regions.
    pub neighbours_mean: f64,
    /// From signing a snapshot to its arrival at a follower who has its player in view.
    pub delay_ms_p99: f64,
    /// Units between where a cell in view is drawn and where it was at the moment being drawn.
    pub position_error_p99: f64,
    /// The same for each player's nearest 16 cells.
    pub position_error_near_p99: f64,
    /// How far behind the present that moment is, on average.
    pub render_delay_ms: f64,
    /// The share of cell-ticks truly in view that were not drawn.
    pub missing_in_view: f64,
    /// The share of drawn cell-ticks whose cell had been gone for over a second.
    pub ghosts_in_view: f64,
    /// Cells granted.
    pub cells_eaten: usize,
    /// Cells granted more than once.
    pub double_grants: usize,
    /// Regions whose keeper crashed while others stayed in them.
    pub handovers: u64,
    /// From such a crash to the next keeper's first state.
    pub handover_ms_p99: f64,
    /// How often one player convicted another. All bots are honest, so it should be 0.
    pub convictions: usize,
    /// Where all mass came from and went.
    pub ledger: Ledger,
    /// A hash of every packet and its time.
    pub trace: String,
}
