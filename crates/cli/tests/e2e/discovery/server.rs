//! A real server that behaves as a corpus case describes one.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

/// It stops listening when dropped.
pub struct Server {
    listener: TcpListener,
    state: Arc<Mutex<State>>,
    accepting: Option<JoinHandle<()>>,
}

struct State {
    behaviour: Value,
    requests: Vec<String>,
}

/// The behaviour of a browser whose WebSocket ends in `id`, with a page on each of `urls`.
pub fn browser(id: &str, urls: &[&str]) -> Value {
    let page =
        |(index, url)| json!({"id": format!("{index}"), "type": "page", "url": url, "title": "A title"});
    json!({
        "version": {
            "Browser": "Chrome/150.0.1.2",
            "User-Agent": "Mozilla/5.0 Chrome/150.0.0.0",
            "webSocketDebuggerUrl": format!("ws://localhost/devtools/browser/{id}"),
        },
        "list": urls.iter().enumerate().map(page).collect::<Value>(),
    })
}

impl Server {
    /// On a free port of 127.0.0.1.
    pub fn new(behaviour: Value) -> Self {
        Self::at("127.0.0.1:0", behaviour)
    }

    /// `behaviour` is a value of a case's `http`. Its added key `byHost` holds others, by `Host`.
    pub fn at(address: &str, behaviour: Value) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let state = Arc::new(Mutex::new(State { behaviour, requests: Vec::new() }));
        let (incoming, shared) = (listener.try_clone().unwrap(), state.clone());
        let accepting = thread::spawn(move || {
            for stream in incoming.incoming().map_while(Result::ok) {
                let state = shared.clone();
                thread::spawn(move || answer(stream, &state));
            }
        });
        Self { listener, state, accepting: Some(accepting) }
    }

    pub fn port(&self) -> String {
        self.listener.local_addr().unwrap().port().to_string()
    }

    /// The id that it has in a list.
    pub fn id(&self) -> String {
        format!("cdp:{}", self.listener.local_addr().unwrap())
    }

    pub fn behave(&self, behaviour: Value) {
        self.state.lock().unwrap().behaviour = behaviour;
    }

    /// The target of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Read).unwrap();
        self.accepting.take().map(JoinHandle::join);
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let host = head.iter().find_map(|line| line.strip_prefix("Host: ")).unwrap_or_default();
    let reply = {
        let mut state = state.lock().unwrap();
        state.requests.push(target.to_owned());
        reply_to(state.behaviour["byHost"].get(host).unwrap_or(&state.behaviour), target)
    };
    let (piece, pause) = match reply["fault"].as_str() {
        None => return send(stream, &reply),
        Some("garbage") => return stream.write_all(b"\x00\xffSSH-2.0\r\n"),
        Some("silent") => return io::copy(&mut stream, &mut io::sink()).map(drop),
        Some("drip") => (1, Duration::from_millis(50)),
        Some("endless") => (1 << 16, Duration::ZERO),
        Some(fault) => panic!("a listening server cannot be {fault}"),
    };
    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99000000000\r\n\r\n")?;
    loop {
        stream.write_all(&vec![b' '; piece])?;
        thread::sleep(pause);
    }
}

fn reply_to(behaviour: &Value, target: &str) -> Value {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    if behaviour.get("query").is_some_and(|wanted| wanted != query) {
        return json!({"status": 401});
    }
    let name = path.strip_prefix("/json/").unwrap_or_default();
    match (behaviour.get(format!("{name}Reply")), behaviour.get(name)) {
        (Some(odd), _) => odd.clone(),
        (_, Some(json)) => json!({"body": json.to_string()}),
        _ => json!({"status": 404}),
    }
}

fn send(mut stream: TcpStream, reply: &Value) -> io::Result<()> {
    let (status, body) =
        (reply["status"].as_u64().unwrap_or(200), reply["body"].as_str().unwrap_or_default());
    let mut head = format!("HTTP/1.1 {status} Status\r\nContent-Length: {}\r\n", body.len());
    for (name, value) in reply["headers"].as_object().into_iter().flatten() {
        head += &format!("{name}: {}\r\n", value.as_str().unwrap());
    }
    stream.write_all(format!("{head}\r\n{body}").as_bytes())
}
