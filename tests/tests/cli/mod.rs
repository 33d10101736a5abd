//! The `namecast` command, run as real processes.

mod collections;
mod daemon;
mod export;
mod inspect;
mod interruptions;
mod limits;
mod manual;
mod names;
mod offline;
mod shell;
mod topics;
mod upgrade;
mod why;
