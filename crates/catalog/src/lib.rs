//! One versioned catalog of browsers, launch flags, ranking and protected origins.
//!
//! The crate does no I/O, and the operating system is a value, so every answer is the same on
//! every machine and in WebAssembly.
//!
//! ```
//! # #[cfg(feature = "typed")] {
//! use browser_almanac::{Catalog, Host, Os};
//!
//! let catalog = Catalog::embedded();
//! let edge = catalog.browser("edge").unwrap();
//! let host = Host::new(Os::Windows, r"C:\Users\me");
//! assert_eq!(
//!     catalog.paths(&host).user_data_dirs(edge),
//!     [r"C:\Users\me\AppData\Local\Microsoft\Edge\User Data"],
//! );
//! # }
//! ```
//!
//! With default features off, only [`raw`] remains, and the crate has no dependencies.

pub mod raw;

#[cfg(feature = "typed")]
mod catalog;
#[cfg(feature = "typed")]
mod error;
#[cfg(all(feature = "typed", feature = "test-data"))]
pub mod guard_vectors;
#[cfg(feature = "typed")]
mod json;
#[cfg(feature = "validate")]
mod lints;
#[cfg(feature = "typed")]
pub mod model;
#[cfg(feature = "typed")]
mod origin;
#[cfg(feature = "typed")]
mod os;
#[cfg(feature = "typed")]
mod overlay;
#[cfg(feature = "typed")]
mod paths;
#[cfg(feature = "typed")]
pub mod plan;
#[cfg(feature = "typed")]
pub mod protected;
#[cfg(feature = "typed")]
pub mod site_rules;
#[cfg(feature = "validate")]
mod validate;
#[cfg(feature = "typed")]
mod vocabulary;

#[cfg(feature = "typed")]
pub use {
    catalog::Catalog,
    error::{CatalogError, Fault},
    model::{Browser, Channel, Engine},
    origin::{Origin, OriginError},
    os::{Host, Os, UnknownOs},
    paths::Paths,
};
