//! A proxy's address.

use url::Url;

use super::{PlanError, Refusal};

/// A proxy, as a URL and as a PAC script's answer.
pub(super) struct Proxy {
    pub url: String,
    pub pac: String,
}

impl Proxy {
    pub fn parse(text: &str) -> Result<Self, PlanError> {
        let text = text.trim();
        if text.contains('@') {
            // The value is not repeated, as it holds a password.
            return Err(Refusal::BAD_VALUE.because(
                "--proxy has a user name or password, which browsers do not take there; \
                 use a local proxy that adds them",
            ));
        }
        let refuse = |problem: &str| {
            Refusal::BAD_VALUE
                .because(format!("--proxy {text:?} {problem}; write it like http://127.0.0.1:3128"))
        };
        let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let url = Url::parse(&whole).map_err(|error| refuse(&format!("is not a URL ({error})")))?;
        let (scheme, pac_word, default_port) = match url.scheme() {
            "http" => ("http", "PROXY", 80),
            "https" => ("https", "HTTPS", 443),
            "socks4" => ("socks4", "SOCKS4", 1080),
            "socks" | "socks5" | "socks5h" => ("socks5", "SOCKS5", 1080),
            _ => return Err(refuse("is not an http, https, socks4 or socks5 proxy")),
        };
        // Chromium reads `,`, `;` and `=` as more rules, and a quote would end a PAC string.
        let is_plain =
            |host: &&str| host.bytes().all(|it| it.is_ascii_alphanumeric() || b".-_[]:".contains(&it));
        let host = url.host_str().filter(|host| !host.is_empty()).filter(is_plain);
        let host = host.ok_or_else(|| refuse("does not name one host"))?;
        if !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
            return Err(refuse("has a path, query or fragment"));
        }
        match url.port().unwrap_or(default_port) {
            0 => Err(refuse("has port 0")),
            port => Ok(Self {
                url: format!("{scheme}://{host}:{port}"),
                pac: format!("{pac_word} {host}:{port}"),
            }),
        }
    }
}
