//! A queue of messages that knows its size in bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Notify, mpsc};

use crate::limits::MAX_QUEUE_BYTES;

/// What a message costs beyond its text.
const OVERHEAD_BYTES: usize = 64;

/// How full a queue is.
#[derive(Default)]
pub struct Level {
    bytes: AtomicUsize,
    fell: Notify,
}

impl Level {
    pub fn is_full(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) > MAX_QUEUE_BYTES
    }

    pub async fn has_room(&self) {
        while self.is_full() {
            self.fell.notified().await;
        }
    }
}

pub struct Sender {
    messages: mpsc::UnboundedSender<String>,
    pub level: Arc<Level>,
}

pub struct Receiver {
    messages: mpsc::UnboundedReceiver<String>,
    level: Arc<Level>,
}

pub fn queue() -> (Sender, Receiver) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let level = Arc::new(Level::default());
    (Sender { messages: sender, level: level.clone() }, Receiver { messages: receiver, level })
}

impl Sender {
    pub fn push(&self, text: String) {
        self.level.bytes.fetch_add(text.len() + OVERHEAD_BYTES, Ordering::Relaxed);
        // The receiver reports its own end.
        let _ = self.messages.send(text);
    }
}

impl Receiver {
    pub async fn pop(&mut self) -> Option<String> {
        let text = self.messages.recv().await?;
        if self.level.bytes.fetch_sub(text.len() + OVERHEAD_BYTES, Ordering::Relaxed) > MAX_QUEUE_BYTES {
            self.level.fell.notify_waiters();
        }
        Some(text)
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }
}
