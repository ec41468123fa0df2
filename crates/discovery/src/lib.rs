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

pub use crate::installed::{describe_executable, scan as scan_installed};
