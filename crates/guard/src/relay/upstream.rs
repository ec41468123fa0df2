//! The one connection to the browser.

use std::io;

use almanac_launch::PipeEnds;
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use url::Url;

use super::client::{into_string, socket_config};
use super::hub::Event;
use super::{Error, queue};
use crate::Input;

const PIPE_BUFFER_BYTES: usize = 256 << 10;

/// How the browser is reached.
#[non_exhaustive]
pub enum Upstream {
    /// Its pipe. Nothing else can reach it, and it exits when the relay ends.
    Pipe(PipeEnds),
    /// Its `ws:` URL. Whatever else can reach that port goes round the guard.
    WebSocket(String),
}

impl Upstream {
    pub(super) fn port(&self) -> Option<u16> {
        match self {
            Self::Pipe(_) => None,
            Self::WebSocket(url) => Url::parse(url).ok()?.port(),
        }
    }

    /// Connects, and carries messages until the connection ends.
    pub(super) async fn carry(self, outgoing: queue::Receiver, events: mpsc::Sender<Event>) {
        let outcome = match self {
            Self::Pipe(ends) => carry_pipe(ends, outgoing, &events).await.map_err(Error::System),
            Self::WebSocket(url) => match dial(&url).await {
                Ok(socket) => {
                    carry_socket(socket, outgoing, &events).await;
                    Ok(())
                }
                Err(cause) => Err(Error::Browser(cause)),
            },
        };
        let _ = events.send(Event::BrowserLost(outcome.err().unwrap_or(Error::Disconnected))).await;
    }
}

async fn dial(text: &str) -> Result<WebSocketStream<TcpStream>, String> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "ws");
    let url = url.ok_or("its URL must begin with ws://; reach one behind TLS through a tunnel")?;
    let address = format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(80));
    let failed = |error: &dyn std::error::Error| format!("{address}: {error}");
    let stream = TcpStream::connect(&address).await.map_err(|error| failed(&error))?;
    stream.set_nodelay(true).map_err(|error| failed(&error))?;
    let opened = tokio_tungstenite::client_async_with_config(url.as_str(), stream, Some(socket_config(None)));
    Ok(opened.await.map_err(|error| failed(&error))?.0)
}

async fn carry_socket(
    socket: WebSocketStream<TcpStream>,
    mut outgoing: queue::Receiver,
    events: &mpsc::Sender<Event>,
) {
    let (mut sink, mut stream) = socket.split();
    let write = async {
        while let Some(text) = outgoing.pop().await {
            sink.feed(Message::text(text)).await.ok()?;
            if outgoing.is_empty() {
                sink.flush().await.ok()?;
            }
        }
        Some(())
    };
    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            if message.is_text() {
                events
                    .send(Event::Input(Input::Browser(into_string(message.into_data().into()))))
                    .await
                    .ok()?;
            }
        }
        Some(())
    };
    tokio::select! { _ = write => {}, _ = read => {} }
}

async fn carry_pipe(
    ends: PipeEnds,
    mut outgoing: queue::Receiver,
    events: &mpsc::Sender<Event>,
) -> io::Result<()> {
    let (reader, writer) = asynchronous(ends)?;
    let (mut reader, mut writer) =
        (BufReader::with_capacity(PIPE_BUFFER_BYTES, reader), BufWriter::new(writer));
    let write = async {
        while let Some(text) = outgoing.pop().await {
            writer.write_all(text.as_bytes()).await.ok()?;
            writer.write_u8(0).await.ok()?;
            if outgoing.is_empty() {
                writer.flush().await.ok()?;
            }
        }
        Some(())
    };
    let read = async {
        loop {
            let mut frame = Vec::new();
            reader.read_until(0, &mut frame).await.ok()?;
            if frame.pop() != Some(0) {
                return Some(());
            }
            events.send(Event::Input(Input::Browser(into_string(frame)))).await.ok()?;
        }
    };
    tokio::select! { _ = write => {}, _ = read => {} }
    Ok(())
}

#[cfg(unix)]
fn asynchronous(ends: PipeEnds) -> io::Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    use tokio::net::unix::pipe::{Receiver, Sender};
    Ok((Receiver::from_owned_fd(ends.reader.into())?, Sender::from_owned_fd(ends.writer.into())?))
}

#[cfg(windows)]
fn asynchronous(ends: PipeEnds) -> io::Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    let file = |handle: std::os::windows::io::OwnedHandle| tokio::fs::File::from_std(handle.into());
    Ok((file(ends.reader.into()), file(ends.writer.into())))
}
