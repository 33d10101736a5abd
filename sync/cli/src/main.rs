//! The `namecast` command.

fn main() {}
