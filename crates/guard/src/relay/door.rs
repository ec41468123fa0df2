//! The guard's port: who is let in, and the few HTTP paths that a browser's port has too.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::handshake::machine::TryParse;
use tokio_tungstenite::tungstenite::handshake::server::{Request, create_response, write_response};
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::tungstenite::http::header::{HOST, ORIGIN};
use tokio_tungstenite::tungstenite::http::uri::Authority;

use super::hub::Event;
use crate::limits::MAX_CLIENTS;

const MAX_REQUEST_BYTES: usize = 16 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Connections whose request is still being read. Further ones wait their turn.
const MAX_KNOCKING: usize = 256;
const BROWSER_PATH: &str = "/devtools/browser";
const PAGE_PATH: &str = "/devtools/page/";

/// The guard's state, as the door needs it.
pub struct Snapshot {
    pub version: Value,
    pub pages: Vec<Value>,
    pub is_full: bool,
}

pub struct Door {
    listener: TcpListener,
    token: String,
    /// The WebSocket URL for clients.
    pub url: String,
}

/// An HTTP status and its body.
struct Answer(StatusCode, String);

/// A request to become a client.
struct Upgrade {
    response: Vec<u8>,
    early: Vec<u8>,
    page: Option<String>,
}

impl Door {
    pub fn new(listener: std::net::TcpListener) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        let url = format!("ws://{}{BROWSER_PATH}?token={token}", listener.local_addr()?);
        listener.set_nonblocking(true)?;
        Ok(Self { listener: TcpListener::from_std(listener)?, token, url })
    }

    pub async fn open(self, events: mpsc::Sender<Event>) {
        let (door, turns) = (Arc::new(self), Arc::new(Semaphore::new(MAX_KNOCKING)));
        while let Ok(turn) = turns.clone().acquire_owned().await {
            let Ok((stream, _)) = door.listener.accept().await else {
                // Most likely the process is out of file descriptors.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let (door, events) = (door.clone(), events.clone());
            tokio::spawn(async move {
                let _ = timeout(REQUEST_TIMEOUT, door.greet(stream, &events)).await;
                drop(turn);
            });
        }
    }

    async fn greet(&self, mut stream: TcpStream, events: &mpsc::Sender<Event>) -> io::Result<()> {
        stream.set_nodelay(true)?;
        match self.route(&mut stream, events).await {
            Ok(Upgrade { response, early, page }) => {
                stream.write_all(&response).await?;
                events
                    .send(Event::Arrived { stream, early, page })
                    .await
                    .map_err(|_| io::ErrorKind::BrokenPipe.into())
            }
            Err(Answer(status, body)) => {
                let kind = if status.is_success() { "application/json" } else { "text/plain" };
                let head =
                    format!("HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nConnection: close");
                stream
                    .write_all(
                        format!("{head}\r\nContent-Length: {}\r\n\r\n{body}\n", body.len() + 1).as_bytes(),
                    )
                    .await
            }
        }
    }

    async fn route(&self, stream: &mut TcpStream, events: &mpsc::Sender<Event>) -> Result<Upgrade, Answer> {
        let (request, early) = read_request(stream).await?;
        let host = self.admit(&request)?;
        let (asker, answer) = oneshot::channel();
        let _ = events.send(Event::Asked(asker)).await;
        let state = answer
            .await
            .map_err(|_| Answer(StatusCode::SERVICE_UNAVAILABLE, "the guard is stopping".into()))?;
        let url = |path: &str| format!("ws://{host}{path}?token={}", self.token);
        let found = |value: Value| Err(Answer(StatusCode::OK, format!("{value:#}")));
        let path = request.uri().path().trim_end_matches('/');
        let page = path.strip_prefix(PAGE_PATH);
        match path {
            "/json/version" => found(json!({
                "Browser": state.version["product"],
                "Protocol-Version": state.version["protocolVersion"],
                "User-Agent": state.version["userAgent"],
                "V8-Version": state.version["jsVersion"],
                "webSocketDebuggerUrl": url(BROWSER_PATH),
            })),
            "/json" | "/json/list" => found(Value::from_iter(state.pages.iter().map(|page| {
                let id = page["targetId"].as_str().unwrap_or_default();
                let socket = url(&format!("{PAGE_PATH}{id}"));
                json!({ "id": id, "type": "page", "title": page["title"], "url": page["url"], "webSocketDebuggerUrl": socket })
            }))),
            _ if path != BROWSER_PATH && page.is_none() => {
                Err(Answer(StatusCode::NOT_FOUND, "the guard serves /json/version and /json/list".into()))
            }
            _ if state.is_full => {
                Err(Answer(StatusCode::SERVICE_UNAVAILABLE, format!("the guard serves at most {MAX_CLIENTS} clients")))
            }
            _ => {
                let mut response = Vec::new();
                create_response(&request).and_then(|it| write_response(&mut response, &it)).map_err(bad_request)?;
                Ok(Upgrade { response, early, page: page.map(Into::into) })
            }
        }
    }

    /// The host that the caller used, if the caller is no web page and has the token.
    fn admit(&self, request: &Request) -> Result<Authority, Answer> {
        let forbidden = |why: &str| Answer(StatusCode::FORBIDDEN, why.into());
        if request.headers().contains_key(ORIGIN) {
            return Err(forbidden("a request with an Origin header comes from a web page"));
        }
        // The port may be a tunnel's.
        let host = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = host.filter(is_loopback).ok_or_else(|| forbidden("the Host header must name loopback"))?;
        let mut query = request.uri().query().unwrap_or_default().split('&');
        let token = query.find_map(|pair| pair.strip_prefix("token=")).unwrap_or_default();
        if token.as_bytes().ct_eq(self.token.as_bytes()).into() {
            Ok(host)
        } else {
            Err(forbidden("the token is missing or wrong; use the whole URL that the guard printed"))
        }
    }
}

fn is_loopback(authority: &Authority) -> bool {
    let host = authority.host();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// The request, and what was read behind it.
async fn read_request(stream: &mut TcpStream) -> Result<(Request, Vec<u8>), Answer> {
    let mut bytes = Vec::with_capacity(1024);
    while bytes.len() < MAX_REQUEST_BYTES && stream.read_buf(&mut bytes).await.map_err(bad_request)? > 0 {
        if let Some((length, request)) = Request::try_parse(&bytes).map_err(bad_request)? {
            return Ok((request, bytes.split_off(length)));
        }
    }
    Err(bad_request(format_args!("the request did not end within {} KiB", MAX_REQUEST_BYTES >> 10)))
}

fn bad_request(cause: impl ToString) -> Answer {
    Answer(StatusCode::BAD_REQUEST, cause.to_string())
}
