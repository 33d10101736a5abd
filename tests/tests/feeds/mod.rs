//! One feed and fifty subscribers, behind a chain of three routers in the simulator.

mod chain;
mod delivery;
mod hostile;
