//! NDN v0.3 names, packets, keys and signatures.
