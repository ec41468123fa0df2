//! The vectors that test a CDP guard.
