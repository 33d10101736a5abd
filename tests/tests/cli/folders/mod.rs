//! `folder push` and `folder pull`.

mod carrying;
mod conflicts;
mod refusals;
mod resuming;
mod safety;
mod site;
mod watching;
