//! Scripted scenes, played in the simulator through the public interface alone.

mod borders;
mod direct;
mod faults;
mod harness;
mod people;
mod sharing;
