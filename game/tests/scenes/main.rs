//! Scripted scenes, played in the simulator through the public interface alone.

mod borders;
mod faults;
mod people;
mod sharing;
mod stage;
