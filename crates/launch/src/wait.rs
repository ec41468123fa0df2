//! Waiting for what no portable event announces: a file's growth, a lock, another process's end.

use std::thread;
use std::time::{Duration, Instant};

/// Short beside a browser's start, which takes hundreds of these.
pub const TICK: Duration = Duration::from_millis(2);

/// How long a browser gets to obey each request to end.
pub const GRACE: Duration = Duration::from_secs(5);

/// Whether `done` came true within `limit`.
pub fn until(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        let waited = start.elapsed();
        if waited >= limit {
            return false;
        }
        // A long wait need not be a fine one.
        thread::sleep((waited / 50).clamp(TICK, TICK * 25));
    }
    true
}
