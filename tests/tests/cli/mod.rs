//! The `namecast` command, run as real processes.

mod blind_relay;
mod collections;
mod daemon;
mod export;
mod inspect;
mod interruptions;
mod keys;
mod limits;
mod manual;
mod names;
mod offline;
mod private;
mod shell;
mod topics;
mod upgrade;
mod why;
