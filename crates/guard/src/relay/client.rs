//! One client's WebSocket.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{Sink, SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Bytes, Error, Message};

use super::hub::Event;
use super::queue::{self, Level};
use crate::limits::MAX_MESSAGE_BYTES;
use crate::{ClientId, Input};

/// A large message goes out in pieces, so that the socket's buffer never grows to its size.
const FRAGMENT_BYTES: usize = 1 << 20;
/// The library clears this much before each read.
const READ_BYTES: usize = 32 << 10;
/// What fits in a close frame.
const MAX_REASON_BYTES: usize = 123;
/// How long a client has to read its last messages.
pub const FAREWELL: Duration = Duration::from_secs(2);

/// What a client's task needs of the hub.
pub struct Line {
    pub id: ClientId,
    pub outgoing: queue::Receiver,
    /// Why the guard is closing the connection.
    pub dismissal: oneshot::Receiver<String>,
    pub events: mpsc::Sender<Event>,
    /// While the browser's queue is full, no client is read.
    pub to_browser: Arc<Level>,
}

pub fn socket_config(limit: Option<usize>) -> WebSocketConfig {
    WebSocketConfig::default().read_buffer_size(READ_BYTES).max_message_size(limit).max_frame_size(limit)
}

pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// Carries messages until either side ends. `early` is what was read behind the handshake.
pub async fn serve(stream: TcpStream, early: Vec<u8>, line: Line) {
    let Line { id, mut outgoing, dismissal, events, to_browser } = line;
    let config = socket_config(Some(MAX_MESSAGE_BYTES));
    let socket = WebSocketStream::from_partially_read(stream, early, Role::Server, Some(config)).await;
    let (mut sink, mut stream) = socket.split();
    let read = async {
        loop {
            to_browser.has_room().await;
            match stream.next().await? {
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => {
                    let text = into_string(message.into_data().into());
                    events.send(Event::Input(Input::Client(id, text))).await.ok()?;
                }
                Ok(Message::Close(_)) => return None,
                Ok(_) => {}
                Err(Error::Capacity(_)) => {
                    return Some((
                        CloseCode::Size,
                        format!("a message may be at most {} MiB", MAX_MESSAGE_BYTES >> 20),
                    ));
                }
                Err(error) => return Some((CloseCode::Protocol, error.to_string())),
            }
        }
    };
    let complaint = {
        let write = write_all(&mut sink, &mut outgoing);
        tokio::pin!(write);
        tokio::select! {
            biased;
            reason = dismissal => {
                let _ = timeout(FAREWELL, write).await;
                reason.ok().map(|reason| (CloseCode::Policy, reason))
            }
            _ = &mut write => None,
            complaint = read => complaint,
        }
    };
    drop(outgoing);
    let _ = events.send(Event::Input(Input::Disconnected(id))).await;
    if let Ok(socket) = sink.reunite(stream) {
        let _ = timeout(FAREWELL, hang_up(socket, complaint)).await;
    }
}

async fn write_all(
    sink: &mut (impl Sink<Message, Error = Error> + Unpin),
    outgoing: &mut queue::Receiver,
) -> Result<(), Error> {
    while let Some(text) = outgoing.pop().await {
        let (mut rest, mut kind) = (Bytes::from(text), Data::Text);
        while !rest.is_empty() {
            let piece = rest.split_to(rest.len().min(FRAGMENT_BYTES));
            sink.feed(Message::Frame(Frame::message(piece, OpCode::Data(kind), rest.is_empty()))).await?;
            kind = Data::Continue;
        }
        if outgoing.is_empty() {
            sink.flush().await?;
        }
    }
    Ok(())
}

async fn hang_up(mut socket: WebSocketStream<TcpStream>, complaint: Option<(CloseCode, String)>) {
    let Some((code, reason)) = complaint else { return drop(socket.flush().await) };
    let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    if socket.close(Some(CloseFrame { code, reason })).await.is_ok() {
        // Closing with input unread would reset the connection, and the reason could be lost.
        let (mut input, mut output) = socket.get_mut().split();
        let _ = tokio::io::AsyncWriteExt::shutdown(&mut output).await;
        let _ = tokio::io::copy(&mut input, &mut tokio::io::sink()).await;
    }
}
