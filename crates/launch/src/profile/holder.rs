//! Whether another browser has a profile open. It is named, and never ended.

use std::fs;

use almanac_discovery::{LockState, Machine, browser_processes, profile_lock};
use browser_almanac::{Catalog, Os};

use crate::{Error, process};

pub fn ensure_free(
    catalog: &Catalog,
    machine: &dyn Machine,
    dir: &str,
    break_lock: bool,
) -> Result<(), Error> {
    let held = |pid| {
        let mend = "close that browser, or use another profile".to_owned();
        Err(Error::Held { dir: dir.to_owned(), pid, mend })
    };
    let Some(lock) = profile_lock(catalog, machine, dir) else {
        // Only on Linux does every engine's lock name its holder.
        if machine.os() == Os::Linux {
            return Ok(());
        }
        let is_on_dir = |used: &String| machine.os().same_path(used, dir);
        let mut browsers = browser_processes(catalog, machine).into_iter();
        return browsers
            .find(|it| it.user_data_dir.as_ref().is_some_and(is_on_dir))
            .map_or(Ok(()), |it| held(it.pid));
    };
    match lock.state {
        LockState::Held => {
            // After a restart, the pid in an old lock is often another program's.
            let locked = fs::symlink_metadata(&lock.path).and_then(|metadata| metadata.modified());
            if locked.is_ok_and(|time| process::started_after(lock.pid, time)) {
                Ok(())
            } else {
                held(lock.pid)
            }
        }
        LockState::OtherHost if break_lock => {
            fs::remove_file(&lock.path).map_err(Error::io("remove", &lock.path))
        }
        LockState::OtherHost => {
            Err(Error::HeldElsewhere { dir: dir.to_owned(), pid: lock.pid, host: lock.host })
        }
        _ => Ok(()),
    }
}
