//! `folder push` and `folder pull`.

mod carrying;
mod conflicts;
mod model;
mod refusals;
mod resuming;
mod safety;
mod site;
mod watching;
