//! From text to the URL that is judged: parsing, unwrapping and `about:` aliases.

use url::{Position, Url};

use super::Reason;
use crate::model::ProtectedOrigins;

/// Chromium's limit on a URL, 2 MiB. Longer text is refused unread.
pub const MAX_URL_BYTES: usize = 2 * 1024 * 1024;
const MAX_WRAPPERS: usize = 8;
/// CDP's ways of saying that there is no URL.
const NO_URL: [&str; 3] = ["", "null", "://"];

pub(super) enum Resolved {
    /// No URL, or one that takes the origin of whoever opened it.
    Inheriting,
    Url(Url),
}

pub(super) fn resolve(rules: &ProtectedOrigins, text: &str) -> Result<Resolved, Reason> {
    if text.len() > MAX_URL_BYTES {
        return Err(Reason::TooLong);
    }
    if NO_URL.contains(&text) {
        return Ok(Resolved::Inheriting);
    }
    let mut url = parse(text)?;
    let mut wrappers = 0;
    while rules.inner_schemes.iter().any(|scheme| scheme == url.scheme()) {
        wrappers += 1;
        if wrappers > MAX_WRAPPERS {
            return Err(Reason::Unparseable);
        }
        url = parse(after_scheme(&url))?;
    }
    if url.scheme() == "about" {
        if rules.inheriting.iter().any(|inheriting| inheriting == &url[..Position::AfterPath]) {
            return Ok(Resolved::Inheriting);
        }
        url = parse(&format!("{}://{}", rules.about_scheme, after_scheme(&url)))?;
    }
    Ok(Resolved::Url(url))
}

fn after_scheme(url: &Url) -> &str {
    &url.as_str()[url.scheme().len() + 1..]
}

fn parse(text: &str) -> Result<Url, Reason> {
    Url::parse(through_authority(text).unwrap_or(text)).map_err(|_| Reason::Unparseable)
}

/// An ordinary web URL up to the end of its authority. What follows can neither fail to parse nor
/// change the host, and is most of a parser's work.
fn through_authority(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"))?;
    // The parser skips further slashes, tabs and newlines before the authority.
    rest.bytes().next().filter(u8::is_ascii_alphanumeric)?;
    let end = rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#'))?;
    Some(&text[..=text.len() - rest.len() + end])
}
