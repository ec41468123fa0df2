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
    // Every new tab and frame is blank, so that is worth knowing without the parser.
    if NO_URL.contains(&text) || (text.starts_with("about:") && is_inheriting(rules, text)) {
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
        if is_inheriting(rules, &url[..Position::AfterPath]) {
            return Ok(Resolved::Inheriting);
        }
        url = parse(&format!("{}://{}", rules.about_scheme, after_scheme(&url)))?;
    }
    Ok(Resolved::Url(url))
}

fn is_inheriting(rules: &ProtectedOrigins, page: &str) -> bool {
    rules.inheriting.iter().any(|inheriting| inheriting == page)
}

fn after_scheme(url: &Url) -> &str {
    &url.as_str()[url.scheme().len() + 1..]
}

fn parse(text: &str) -> Result<Url, Reason> {
    match Url::parse(text) {
        Ok(url) if !is_drive_path(&url) && !has_capital_sharp_s(&url, text) => Ok(url),
        _ => Err(Reason::Unparseable),
    }
}

/// On Windows, Chromium reads `C:\notes.txt` as a file, where the standard sees the scheme `c`.
fn is_drive_path(url: &Url) -> bool {
    url.scheme().len() == 1
}

/// Whether the host was typed with `ẞ`, which is `ß` to newer parsers and `ss` to older ones.
fn has_capital_sharp_s(url: &Url, text: &str) -> bool {
    let is_punycode = |host: &str| host.as_bytes().windows(2).any(|pair| pair == b"--");
    // `%9e` may be split by tabs, so any percent sign is worth the closer look.
    if !url.domain().is_some_and(is_punycode) || !text.contains(['%', 'ẞ']) || !url.is_special() {
        return false;
    }
    let typed = text.replace(['\t', '\n', '\r'], "").to_ascii_lowercase();
    let older = typed.replace('ẞ', "ss").replace("%e1%ba%9e", "ss");
    older != typed && !Url::parse(&older).is_ok_and(|older| older.host() == url.host())
}

/// Whether a storage key's part that does not parse may still be an origin that Chromium wrote:
/// it keeps bad Punycode, and escapes characters in a host that the standard refuses.
pub(super) fn may_be_chromium_origin(part: &str) -> bool {
    part.starts_with("http") && (part.contains("xn--") || part.contains('%'))
}
