//! The matcher's answers.

use std::fmt;

/// Whether automation may touch something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict<'m> {
    /// It may.
    Allowed,
    /// It may not: the thing is protected, or outside an allow-list.
    Refused(Refusal<'m>),
}

impl<'m> Verdict<'m> {
    /// Whether automation may go on.
    pub fn is_allowed(self) -> bool {
        matches!(self, Self::Allowed)
    }

    /// Whether it is refused for any reason. This is the test to enforce.
    pub fn is_refused(self) -> bool {
        !self.is_allowed()
    }

    /// Whether it is refused for more than being outside an allow-list.
    pub fn is_protected(self) -> bool {
        self.reason().is_some_and(|reason| reason != Reason::NotAllowed)
    }

    /// The refusal, if it is one.
    pub fn refusal(self) -> Option<Refusal<'m>> {
        match self {
            Self::Allowed => None,
            Self::Refused(refusal) => Some(refusal),
        }
    }

    /// The refusal's reason, if it is one.
    pub fn reason(self) -> Option<Reason> {
        self.refusal().map(|refusal| refusal.reason)
    }
}

/// Why something is refused, and what to tell the client. It displays as its [text](Self::text).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal<'m> {
    pub(super) reason: Reason,
    pub(super) text: &'m str,
    pub(super) layer: Option<&'m str>,
}

impl<'m> Refusal<'m> {
    /// The rule that refused.
    pub fn reason(self) -> Reason {
        self.reason
    }

    /// The catalog's error text. It never repeats the URL.
    pub fn text(self) -> &'m str {
        self.text
    }

    /// For [`Reason::NotAllowed`], the name of the first layer that was not passed.
    pub fn layer(self) -> Option<&'m str> {
        self.layer
    }
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text)
    }
}

/// The rule that refused. It displays as a phrase for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The text, or what it wraps, is not a URL.
    Unparseable,
    /// The text is longer than [`MAX_URL_BYTES`](super::MAX_URL_BYTES).
    TooLong,
    /// The scheme is protected.
    Scheme,
    /// The host is among the catalog's `hosts` or under its `domains`.
    Host,
    /// It is an extra origin.
    Origin,
    /// It matches a protect pattern.
    Pattern,
    /// It is a sign-in provider.
    SignIn,
    /// The target's type is protected.
    TargetType,
    /// The target takes its origin from a document that is protected, or may be.
    Inherited,
    /// It is not protected, but an allow-list leaves it out.
    NotAllowed,
}

impl Reason {
    /// Its stable name, such as `sign-in`.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Unparseable => ("unparseable", "it cannot be parsed"),
            Self::TooLong => ("too-long", "it is longer than 2 MiB"),
            Self::Scheme => ("scheme", "its scheme is protected"),
            Self::Host => ("host", "its host is protected by the catalog"),
            Self::Origin => ("origin", "it is an extra origin"),
            Self::Pattern => ("pattern", "it matches a protect pattern"),
            Self::SignIn => ("sign-in", "it is a sign-in provider"),
            Self::TargetType => ("target-type", "its target type is protected"),
            Self::Inherited => ("inherited", "it may inherit a protected origin"),
            Self::NotAllowed => ("not-allowed", "it is outside an allow-list"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.words().1)
    }
}
