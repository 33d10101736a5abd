//! The `namecast` command, run as real processes.

mod blind_relay;
mod collections;
mod daemon;
mod export;
mod folders;
mod inspect;
mod interruptions;
mod keys;
mod limits;
mod logs;
mod manual;
mod names;
mod offline;
mod operating;
mod patterns;
mod private;
mod services;
mod shell;
mod topics;
mod upgrade;
mod why;
