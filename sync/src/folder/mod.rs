//! Carrying a tree of files through a collection.
