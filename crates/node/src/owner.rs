//! One browser's life on a thread of its own, which would otherwise hold one of Node's few.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use almanac_launch::PipeEnds;
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi_derive::napi;
use serde_json::{Value, json};

use crate::failure::{Failure, outcome};
use crate::options::{Launch, read};

/// How soon an exit that nobody asked for is noticed. A request to close wakes the thread at once.
const EXIT_CHECK: Duration = Duration::from_millis(100);
/// How long a browser has to exit once its pipe is closed.
const PIPE_GRACE: Duration = Duration::from_secs(5);

/// Launches a browser, and ends it when asked or dropped.
#[napi]
pub struct Owner {
    closing: Arc<AtomicBool>,
    outbox: Option<Sender<String>>,
    thread: Option<JoinHandle<()>>,
}

#[napi]
impl Owner {
    /// `on_ready` gets the launch's facts, `on_message` each message of the pipe, and `on_end` the
    /// outcome once nothing is left. They keep Node's event loop alive until then.
    #[napi(constructor)]
    pub fn new(
        options: String,
        on_ready: Function<'_, String, ()>,
        on_message: Function<'_, String, ()>,
        on_end: Function<'_, String, ()>,
    ) -> napi::Result<Self> {
        let (on_ready, on_message, on_end) = (callback(on_ready)?, callback(on_message)?, callback(on_end)?);
        let closing = Arc::new(AtomicBool::new(false));
        let (outbox, messages) = mpsc::channel();
        let flag = Arc::clone(&closing);
        let thread = thread::spawn(move || {
            on_end(outcome(own(&options, &flag, on_ready, |ends| relay(ends, messages, on_message))));
        });
        Ok(Self { closing, outbox: Some(outbox), thread: Some(thread) })
    }

    /// Sends one message on the pipe. Messages keep their order.
    #[napi]
    pub fn send(&self, message: String) {
        // A pipe that has closed is reported by `on_end`.
        let _ = self.outbox.as_ref().map(|outbox| outbox.send(message));
    }

    /// Starts to end the browser, or gives up its launch.
    #[napi]
    pub fn close(&mut self) {
        self.outbox = None;
        self.closing.store(true, Ordering::SeqCst);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }

    /// Ends the browser and blocks until it is gone, for a process that is exiting.
    #[napi]
    pub fn close_sync(&mut self) {
        self.close();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.close_sync();
    }
}

fn callback(function: Function<'_, String, ()>) -> napi::Result<impl Fn(String) + Send + use<>> {
    let function = function.build_threadsafe_function::<String>().build()?;
    Ok(move |text| _ = function.call(text, NonBlocking))
}

fn own(
    options: &str,
    closing: &Arc<AtomicBool>,
    on_ready: impl FnOnce(String),
    on_pipe: impl FnOnce(PipeEnds),
) -> Result<Value, Failure> {
    let (catalog, launch) = read::<Launch>(options)?;
    let mut browser = launch.launcher(&catalog).cancel_on(Arc::clone(closing)).launch()?;
    let has_pipe = browser.take_pipe_ends().map(on_pipe).is_some();
    let (endpoint, pid, product, plan) =
        (browser.endpoint(), browser.pid(), browser.product(), browser.plan());
    on_ready(json!({"endpoint": endpoint, "pid": pid, "product": product, "plan": plan}).to_string());

    while !closing.load(Ordering::SeqCst) && !browser.wait(Duration::ZERO) {
        thread::park_timeout(EXIT_CHECK);
    }
    if has_pipe {
        browser.wait(PIPE_GRACE);
    }
    Ok(json!({"exitCode": browser.close()?.code()}))
}

/// Carries messages both ways. The pipe closes when `messages` does, which makes the browser exit.
fn relay(ends: PipeEnds, messages: Receiver<String>, on_message: impl Fn(String) + Send + 'static) {
    let PipeEnds { reader, mut writer, .. } = ends;
    thread::spawn(move || {
        messages.iter().try_for_each(|message| writer.write_all((message + "\0").as_bytes()))
    });
    thread::spawn(move || {
        let (mut reader, mut message) = (BufReader::new(reader), Vec::new());
        // A browser that is killed may leave half a message, which has no NUL.
        while reader.read_until(0, &mut message).is_ok() && message.pop() == Some(0) {
            on_message(String::from_utf8_lossy(&message).into_owned());
            message.clear();
        }
    });
}
