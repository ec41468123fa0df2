//! A short cut for the URLs that browsers report: those whose authority is canonical already.

use std::net::Ipv4Addr;

use super::MAX_URL_BYTES;
use super::sites::Place;

/// The schemes that can take the short cut, with their default ports.
pub(super) const PLAIN_SCHEMES: [(&str, u16); 4] = [("https", 443), ("http", 80), ("wss", 443), ("ws", 80)];

/// Where `text` points, if it is an http(s) or ws(s) URL, in at most one of `wrappers`, whose host a
/// parser would leave as it is. What follows an authority can neither fail to parse nor change the host.
pub(super) fn plain_place<'a>(text: &'a str, wrappers: &[String]) -> Option<Place<'a>> {
    let unwrap = |wrapper: &String| text.strip_prefix(wrapper.as_str())?.strip_prefix(':');
    if text.len() > MAX_URL_BYTES {
        return None;
    }
    place_of(text).or_else(|| place_of(wrappers.iter().find_map(unwrap)?))
}

fn place_of(text: &str) -> Option<Place<'_>> {
    let (scheme, default_port, rest) = PLAIN_SCHEMES
        .into_iter()
        .find_map(|(scheme, port)| Some((scheme, port, text.strip_prefix(scheme)?.strip_prefix("://")?)))?;
    let (host, rest) = split_while(rest, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    let (port, rest) =
        match rest.strip_prefix(':').map(|rest| split_while(rest, |byte| byte.is_ascii_digit())) {
            Some((digits, rest)) => (digits.parse().ok()?, rest),
            None => (default_port, rest),
        };
    let authority_ends = matches!(rest.bytes().next(), None | Some(b'/' | b'?' | b'#'));
    // The standard library takes four decimal numbers without leading zeros, and nothing else.
    let is_canonical = || is_plain_name(host.as_bytes()) || host.parse::<Ipv4Addr>().is_ok();
    (authority_ends && is_canonical()).then_some(Place { scheme, host, port: Some(port) })
}

/// Neither an address, whose last label is a number, nor Punycode, which must be checked.
fn is_plain_name(host: &[u8]) -> bool {
    let last_label = host.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    last_label.first().is_some_and(u8::is_ascii_lowercase) && !host.windows(2).any(|pair| pair == b"--")
}

fn split_while(text: &str, accept: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !accept(byte)).unwrap_or(text.len()))
}
