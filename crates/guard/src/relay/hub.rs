//! The loop that feeds the state machine and carries out what it says.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};

use super::client::{self, FAREWELL, Line};
use super::door::{Door, Snapshot};
use super::folders::Folders;
use super::queue::{self, queue};
use super::{Error, Notice, Stopper, Upstream};
use crate::limits::{MAX_CLIENTS, MAX_QUEUE_BYTES};
use crate::{ClientId, Delivery, Guard, Input, Options, Output};

/// A browser in approval mode holds the connection until the person agrees.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
/// Each sender waits with its next message, so the channel need not hold many.
const CHANNEL_LENGTH: usize = 16;

pub enum Event {
    Input(Input),
    Warning(String),
    /// A client has passed the door, for the browser or for one page.
    Arrived {
        stream: TcpStream,
        early: Vec<u8>,
        page: Option<String>,
    },
    Asked(oneshot::Sender<Snapshot>),
    BrowserLost(Error),
}

struct Connection {
    outgoing: queue::Sender,
    dismissal: oneshot::Sender<String>,
}

struct Hub<'a> {
    guard: Guard,
    browser: queue::Sender,
    connections: HashMap<ClientId, Connection>,
    last_client: u64,
    /// Clients' tasks and deliveries, which get a moment to finish at the end.
    tasks: JoinSet<()>,
    /// It opens once the guard is in place.
    door: Option<Door>,
    folders: Arc<Folders>,
    events: mpsc::Sender<Event>,
    tell: &'a mut dyn FnMut(Notice),
    /// When to give up on starting or stopping.
    patience: Option<Instant>,
    stopping: bool,
}

pub async fn run(
    options: Options,
    upstream: Upstream,
    door: Door,
    folders: Arc<Folders>,
    stopper: &Stopper,
    tell: &mut dyn FnMut(Notice),
) -> Result<(), Error> {
    let (events, inbox) = mpsc::channel(CHANNEL_LENGTH);
    let (browser, outgoing) = queue();
    let link = tokio::spawn(upstream.carry(outgoing, events.clone()));
    let mut hub = Hub {
        guard: Guard::new(options, Instant::now()),
        browser,
        connections: HashMap::new(),
        last_client: 0,
        tasks: JoinSet::new(),
        door: Some(door),
        folders,
        events,
        tell,
        patience: Some(Instant::now() + START_TIMEOUT),
        stopping: false,
    };
    let outcome = hub.serve(inbox, stopper).await;
    link.abort();
    let reason = outcome.as_ref().err().map_or("the guard is stopping".into(), Error::to_string);
    for (_, connection) in hub.connections.drain() {
        let _ = connection.dismissal.send(reason.clone());
    }
    let _ = timeout(FAREWELL, hub.tasks.join_all()).await;
    let _ = link.await;
    outcome
}

impl Hub<'_> {
    async fn serve(&mut self, mut inbox: mpsc::Receiver<Event>, stopper: &Stopper) -> Result<(), Error> {
        let (stop, timer) = (stopper.0.notified(), sleep_until(Instant::now().into()));
        tokio::pin!(stop, timer);
        loop {
            while let Some(output) = self.guard.poll() {
                if let Some(outcome) = self.carry_out(output) {
                    return outcome;
                }
            }
            let deadline = self.guard.deadline().into_iter().chain(self.patience).min().map(Into::into);
            if let Some(deadline) = deadline.filter(|it| *it != timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            tokio::select! {
                biased;
                () = &mut stop, if !self.stopping => {
                    (self.stopping, self.patience) = (true, Some(Instant::now() + STOP_TIMEOUT));
                    self.feed(Input::Stop);
                }
                () = &mut timer, if deadline.is_some() => match self.patience.filter(|it| *it <= Instant::now()) {
                    Some(_) if self.stopping => return Ok(()),
                    Some(_) => return Err(Error::Browser(format!("it did not answer in {START_TIMEOUT:?}"))),
                    None => self.feed(Input::Tick),
                },
                Some(event) = inbox.recv() => match event {
                    Event::BrowserLost(_) if self.stopping => return Ok(()),
                    Event::BrowserLost(error) => return Err(error),
                    Event::Input(input) => self.feed(input),
                    Event::Warning(text) => (self.tell)(Notice::Warning(text)),
                    Event::Arrived { stream, early, page } => self.welcome(stream, early, page),
                    Event::Asked(asker) => drop(asker.send(Snapshot {
                        version: self.guard.version().clone(),
                        pages: self.guard.pages(),
                        is_full: self.connections.len() >= MAX_CLIENTS,
                    })),
                },
            }
        }
    }

    fn feed(&mut self, input: Input) {
        if let Input::Disconnected(id) = &input {
            self.connections.remove(id);
        }
        self.guard.handle(Instant::now(), input);
    }

    /// Gives the relay's outcome, if this output ends it.
    fn carry_out(&mut self, output: Output) -> Option<Result<(), Error>> {
        match output {
            Output::Browser(text) => self.browser.push(text),
            Output::Client(id, text) => self.send(id, text),
            Output::Close(id, reason) => self.dismiss(id, reason),
            Output::Deliver(delivery) => self.deliver(delivery),
            Output::Refused(refused) => (self.tell)(Notice::Refused(refused)),
            Output::Warning(text) => (self.tell)(Notice::Warning(text)),
            Output::Ready => {
                let door = self.door.take()?;
                self.patience = None;
                (self.tell)(Notice::Ready(door.url.clone()));
                tokio::spawn(door.open(self.events.clone()));
            }
            Output::Failed(cause) => return Some(Err(Error::Browser(cause))),
            Output::Stopped => return Some(Ok(())),
        }
        None
    }

    fn welcome(&mut self, stream: TcpStream, early: Vec<u8>, page: Option<String>) {
        self.last_client += 1;
        let id = ClientId(self.last_client);
        let ((sender, outgoing), (dismiss, dismissal)) = (queue(), oneshot::channel());
        self.connections.insert(id, Connection { outgoing: sender, dismissal: dismiss });
        let line = Line {
            id,
            outgoing,
            dismissal,
            events: self.events.clone(),
            to_browser: self.browser.level.clone(),
        };
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(client::serve(stream, early, line));
        self.feed(page.map_or(Input::Connected(id), |page| Input::ConnectedToPage(id, page)));
    }

    fn send(&mut self, id: ClientId, text: String) {
        let Some(connection) = self.connections.get(&id) else { return };
        if !connection.outgoing.level.is_full() {
            return connection.outgoing.push(text);
        }
        let reason = format!("it left more than {} MiB unread", MAX_QUEUE_BYTES >> 20);
        (self.tell)(Notice::Warning(format!("client {} was dropped: {reason}", id.0)));
        self.dismiss(id, reason);
        self.feed(Input::Disconnected(id));
    }

    fn dismiss(&mut self, id: ClientId, reason: String) {
        if let Some(connection) = self.connections.remove(&id) {
            let _ = connection.dismissal.send(reason);
        }
    }

    fn deliver(&mut self, delivery: Delivery) {
        let (folders, events) = (self.folders.clone(), self.events.clone());
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn_blocking(move || {
            let paths =
                folders.deliver(&delivery, |warning| drop(events.blocking_send(Event::Warning(warning))));
            let _ = events.blocking_send(Event::Input(Input::Delivered(delivery.guid, paths)));
        });
    }
}
