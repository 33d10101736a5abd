//! Short seeded runs of the experiments.
