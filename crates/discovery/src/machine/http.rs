//! HTTP, as much of it as discovery needs.

use std::net::IpAddr;
use std::time::Duration;

/// Takes the outcome of a request, and may ask for one more.
pub type OnReply<'a> = dyn FnMut(&Request, Result<Response, HttpError>) -> Option<Request> + 'a;

/// A GET request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The caller's own number for it.
    pub tag: usize,
    /// An http or https URL.
    pub url: String,
    /// When to give up, counted from the start of the batch.
    pub deadline: Duration,
    /// The most bytes of body to take.
    pub max_body: usize,
}

/// The answer to a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The whole body.
    pub body: Vec<u8>,
    /// The `Server` header.
    pub server: Option<String>,
    /// The address that was connected to.
    pub peer: Option<IpAddr>,
}

impl Response {
    /// An answer with no `Server` header and no known peer.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, body: body.into(), server: None, peer: None }
    }
}

/// Why a [`Request`] has no answer. No text here holds the URL, which may hold a token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    /// The port is closed.
    #[error("nothing is listening")]
    Refused,
    /// No connection was made, as when a name does not resolve or a certificate is not trusted.
    #[error("cannot connect: {0}")]
    Unreachable(String),
    /// The port is open, but no whole answer came before the deadline.
    #[error("it did not answer in time")]
    TimedOut,
    /// The body is longer than [`Request::max_body`].
    #[error("its answer is too large")]
    TooLarge,
    /// The port is open, but what it sent is not HTTP.
    #[error("its answer is not HTTP: {0}")]
    Garbled(String),
}
