//! Servers that log where a browser's requests go.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use almanac_testkit::eventually;

pub const REPORTING_PAGE: &str =
    "<script>const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
    fetch(`/report/${navigator.language}/${locale.slice(0, 2)}/${timeZone}`)</script>";

/// An HTTP server, or a proxy, that logs what it is asked for and answers all with one page.
pub struct Server {
    pub port: u16,
    log: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(page: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let log = Arc::clone(&server.log);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let log = Arc::clone(&log);
                thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    if let Some(target) =
                        head.first().and_then(|line| line.strip_prefix("GET ")?.split(' ').next())
                    {
                        log.lock().unwrap().push(target.to_owned());
                        let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close";
                        let _ = write!(stream, "{head}\r\n\r\n{page}");
                    }
                });
            }
        });
        server
    }

    /// The first request whose target holds `text`.
    pub fn request(&self, text: &str) -> Option<String> {
        self.log.lock().unwrap().iter().find(|target| target.contains(text)).cloned()
    }
}

/// One URL on each kind of host, all on the origin's port.
pub fn urls(origin: &Server) -> [String; 4] {
    ["127.0.0.1", "localhost", "site.localhost", "far.test"]
        .map(|host| format!("http://{host}:{}/on-{host}", origin.port))
}

/// Whether each of `urls` went through the proxy.
pub fn proxied(origin: &Server, proxy: &Server) -> [bool; 4] {
    urls(origin).map(|url| {
        let path = url.rsplit('/').next().unwrap();
        eventually(&url, || proxy.request(path).map(|_| true).or(origin.request(path).map(|_| false)))
    })
}
