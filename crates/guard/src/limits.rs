//! What one client can make the guard hold.

use std::time::Duration;

/// The largest message from a client.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// How many bytes may wait in any one queue before the client behind them is refused or dropped.
pub const MAX_QUEUE_BYTES: usize = 64 << 20;
/// Clients at one time.
pub const MAX_CLIENTS: usize = 64;
/// One client's commands that have no answer yet.
pub const MAX_CALLS_IN_FLIGHT: usize = 20_000;
/// One client's sessions.
pub const MAX_SESSIONS: usize = 4096;
/// How deeply a command may nest. Chromium drops one that nests 300 deep without saying which.
pub const MAX_DEPTH: usize = 256;
/// How long a command waits for its target to be armed.
pub const ARMING_TIMEOUT: Duration = Duration::from_secs(30);
