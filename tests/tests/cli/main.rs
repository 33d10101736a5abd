//! The `namecast` command, run as real processes.

#![cfg(unix)]

mod collections;
mod daemon;
mod inspect;
mod manual;
mod offline;
mod shell;
mod topics;
mod why;
