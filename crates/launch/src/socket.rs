//! The few calls that the launcher makes on a browser's port.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use browser_almanac::Engine;
use serde_json::{Value, json};
use tungstenite::http::Uri;
use tungstenite::{Message, WebSocket};

use crate::CallError;
use crate::pipe::outcome;

/// The call that opens `url` behind the current tab.
pub fn open_behind(url: &str) -> (&'static str, Value) {
    ("Target.createTarget", json!({"url": url, "background": true}))
}

/// A connection that speaks CDP or, to Gecko, WebDriver BiDi.
pub struct Socket {
    stream: WebSocket<TcpStream>,
    is_gecko: bool,
    last_id: u64,
}

impl Socket {
    pub fn connect(url: &str, engine: &Engine, timeout: Duration) -> Result<Self, CallError> {
        let open = || {
            let address: SocketAddr = url.parse::<Uri>().ok()?.authority()?.as_str().parse().ok()?;
            let stream = TcpStream::connect_timeout(&address, timeout).ok()?;
            stream.set_read_timeout(Some(timeout)).ok()?;
            stream.set_nodelay(true).ok()?;
            Some(tungstenite::client(url, stream).ok()?.0)
        };
        let is_gecko = *engine == Engine::GECKO;
        let mut socket = Self { stream: open().ok_or(CallError::Closed)?, is_gecko, last_id: 0 };
        if is_gecko {
            socket.call("session.new", json!({"capabilities": {}}))?;
        }
        Ok(socket)
    }

    pub fn open_tabs<'a>(mut self, urls: impl IntoIterator<Item = &'a String>) -> Result<(), CallError> {
        let opened = urls.into_iter().try_for_each(|url| self.open_tab(url));
        if self.is_gecko {
            // Gecko has one session to give.
            self.call("session.end", json!({}))?;
        }
        opened
    }

    pub fn close_browser(mut self) -> Result<(), CallError> {
        match self.call(if self.is_gecko { "browser.close" } else { "Browser.close" }, json!({})) {
            Ok(_) | Err(CallError::Closed) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn open_tab(&mut self, url: &str) -> Result<(), CallError> {
        let (method, params) = if self.is_gecko {
            let tab = self.call("browsingContext.create", json!({"type": "tab", "background": true}))?;
            ("browsingContext.navigate", json!({"context": tab["context"], "url": url, "wait": "none"}))
        } else {
            open_behind(url)
        };
        self.call(method, params).map(drop)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value, CallError> {
        self.last_id += 1;
        let request = json!({"id": self.last_id, "method": method, "params": params});
        self.stream.send(Message::text(request.to_string())).map_err(broken)?;
        loop {
            let message = self.stream.read().map_err(broken)?.into_data();
            let message: Value = serde_json::from_slice(&message).unwrap_or_default();
            if message["id"] == self.last_id {
                return outcome(message);
            }
        }
    }
}

fn broken(error: tungstenite::Error) -> CallError {
    match error {
        tungstenite::Error::Io(error)
            if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) =>
        {
            CallError::TimedOut
        }
        _ => CallError::Closed,
    }
}
