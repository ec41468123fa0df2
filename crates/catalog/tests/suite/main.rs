//! The crate through its public API.
#![cfg(all(feature = "validate", feature = "test-data"))]

mod guard_vectors;
mod lints;
mod overlay;
mod paths;
mod plan;
mod protected;
