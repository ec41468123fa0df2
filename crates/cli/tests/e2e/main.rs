//! The built command, run as a person runs it.
#![cfg(target_os = "linux")]

mod catalog;
mod check;
mod discovery;
mod doctor;
mod guard;
mod launch;
mod support;
