//! `folder push` and `folder pull`.
