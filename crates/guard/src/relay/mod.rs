//! A WebSocket server round the state machine. It runs on the calling thread, on a runtime of its own.
//!
//! ```no_run
//! use almanac_guard::Options;
//! use almanac_guard::relay::{Notice, Relay, Stopper, Upstream, launch_options};
//! use almanac_launch::Launcher;
//! use browser_almanac::Catalog;
//! use browser_almanac::protected::Matcher;
//!
//! let catalog = Catalog::embedded();
//! let options = Options::new(Matcher::builder(catalog).protect(["bank.example".parse()?]).build()?);
//! let relay = Relay::bind(options, "127.0.0.1:0".parse()?)?;
//! let mut browser = Launcher::new(catalog, launch_options(catalog, Default::default())).launch()?;
//! let ends = browser.take_pipe_ends().expect("it is on a pipe");
//! relay.run(Upstream::Pipe(ends), &Stopper::default(), |notice| {
//!     if let Notice::Ready(url) = notice {
//!         println!("{url}");
//!     }
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod door;
mod folders;
mod hub;
mod queue;
mod upstream;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use browser_almanac::Catalog;
use tokio::sync::Notify;

use self::door::Door;
use self::folders::Folders;
pub use self::upstream::Upstream;
use crate::{Options, Refused};

/// Why a relay did not start, or ended unasked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is not on loopback.
    #[error("{0} is not a loopback address; the guard speaks no TLS, so reach it through a tunnel")]
    NotLoopback(SocketAddr),
    /// The address cannot be listened on.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// A folder cannot be used.
    #[error("cannot use the folder {}: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    /// The browser was not reached, or cannot be guarded.
    #[error("cannot guard the browser: {0}")]
    Browser(String),
    /// The browser closed the connection, most often by exiting.
    #[error("the browser closed its connection")]
    Disconnected,
    /// The system refused a runtime, a token or a temporary folder.
    #[error("cannot start the guard: {0}")]
    System(io::Error),
}

/// What a running relay tells its owner.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Clients may connect to this WebSocket URL, which holds the token.
    Ready(String),
    /// A command or request was refused.
    Refused(Refused),
    /// Something that the person should know.
    Warning(String),
}

/// Ends a relay from any thread, even one that has yet to run.
#[derive(Clone, Debug, Default)]
pub struct Stopper(Arc<Notify>);

impl Stopper {
    /// Has [`Relay::run`] drop its clients, undo what they changed, and return.
    pub fn stop(&self) {
        self.0.notify_one();
    }
}

/// `options`, with the pipe and the settings that a guarded browser needs.
pub fn launch_options(catalog: &Catalog, options: almanac_launch::Options) -> almanac_launch::Options {
    let mut options = options.pipe(true);
    options.disabled_features.extend(catalog.guard.disabled_features.iter().cloned());
    options.preferences.extend(catalog.guard.prefs.iter().cloned());
    options
}

/// A guard with a port of its own.
#[must_use]
pub struct Relay {
    options: Options,
    listener: TcpListener,
    folders: Folders,
}

impl Relay {
    /// Takes the port. Nobody is served until [`Self::run`] has put the guard in place.
    pub fn bind(options: Options, address: SocketAddr) -> Result<Self, Error> {
        if !address.ip().is_loopback() {
            return Err(Error::NotLoopback(address));
        }
        let listener = TcpListener::bind(address).map_err(|error| Error::Listen(address, error))?;
        Ok(Self { options, listener, folders: Folders::new().map_err(Error::System)? })
    }

    /// Lets clients upload what is in this folder. Without one, uploads are refused.
    pub fn uploads(mut self, folder: &Path) -> Result<Self, Error> {
        self.folders.uploads.push(existing(folder)?);
        Ok(self)
    }

    /// Lets clients have downloads saved in this folder, as they may in the system's temporary one.
    pub fn client_downloads(mut self, folder: &Path) -> Result<Self, Error> {
        self.folders.client_downloads.push(existing(folder)?);
        Ok(self)
    }

    /// Sets where the person's downloads go while a client has a download folder. The default is the
    /// system's folder for downloads.
    pub fn downloads(mut self, folder: &Path) -> Result<Self, Error> {
        self.folders.downloads = Some(existing(folder)?);
        Ok(self)
    }

    /// Shuts clients out of a folder, such as the browser's profile, even inside one that they may use.
    pub fn private_folder(mut self, folder: &Path) -> Result<Self, Error> {
        self.folders.private.push(existing(folder)?);
        Ok(self)
    }

    /// Serves clients until `stopper` stops it or the browser goes. Do not call it from async code.
    pub fn run(
        self,
        upstream: Upstream,
        stopper: &Stopper,
        mut tell: impl FnMut(Notice),
    ) -> Result<(), Error> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::System)?;
        let folders = Arc::new(self.folders);
        let mut options = self.options.files(folders.clone());
        options.debugging_port = options.debugging_port.or(upstream.port());
        let outcome = runtime.block_on(async {
            let door = Door::new(self.listener).map_err(Error::System)?;
            hub::run(options, upstream, door, folders.clone(), stopper, &mut tell).await
        });
        // On Windows a thread may be stuck in a read of the pipe.
        runtime.shutdown_background();
        if let Some(left) = folders.leftovers() {
            tell(Notice::Warning(format!("downloads that were not delivered are in {}", left.display())));
        }
        outcome
    }
}

fn existing(folder: &Path) -> Result<PathBuf, Error> {
    let real = folder.read_dir().and_then(|_| dunce::canonicalize(folder));
    real.map_err(|error| Error::Folder(folder.into(), error))
}
