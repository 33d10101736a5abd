//! Helpers shared by the whole-network tests and benchmarks.
