//! Scenes played in the simulator.
