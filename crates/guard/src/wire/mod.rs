//! CDP messages as text. A client's are read strictly; of the browser's, only the envelope is read.

mod command;
mod incoming;
mod strict;

pub use self::{
    command::{Command, Params},
    incoming::{Incoming, Message},
};
