//! Find and rank the running and installed browsers of a real or fake machine.

mod address;
mod installed;
mod list;
pub mod machine;
mod options;

pub use crate::{
    address::{AddressError, CdpAddress, hide_secrets},
    list::*,
    machine::Machine,
    options::{Engines, Options, UnknownName},
};

/// The browsers and apps installed on `machine`, unranked, and what was passed over.
pub use crate::installed::scan as scan_installed;
