//! Processes on Linux and macOS.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::ChildEnds;

/// Where Chromium reads and writes.
const PIPE_FDS: [RawFd; 2] = [3, 4];
const FIRST_OTHER_FD: RawFd = 5;

pub(super) fn spawn(
    mut command: Command,
    pipe: Option<ChildEnds<'_>>,
    _detached: bool,
) -> io::Result<(Child, Group)> {
    // Copies from above 4 cannot be overwritten by each other on their way down. The originals stay
    // open meanwhile, which keeps the spawn's own error channel off 3 and 4.
    let mut copies = Vec::new();
    if let Some(ends) = &pipe {
        copies.push(fcntl_dupfd_cloexec(&ends.reads, FIRST_OTHER_FD)?);
        copies.push(fcntl_dupfd_cloexec(&ends.writes, FIRST_OTHER_FD)?);
    }
    let in_child = move || {
        // A session of its own is also a group, and out of reach of the terminal's signals.
        process::setsid()?;
        #[cfg(target_os = "linux")]
        // SAFETY: this only marks descriptors to close on exec, so that the browser does not hold
        // its caller's locks and pipes. A kernel without the call changes nothing.
        unsafe {
            libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC);
        }
        for (copy, fd) in copies.iter().zip(PIPE_FDS) {
            // SAFETY: `copy` is open, and nothing in the child uses what `fd` was before.
            if unsafe { libc::dup2(copy.as_raw_fd(), fd) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // SAFETY: the closure makes only system calls, with no allocation or lock.
    let child = unsafe { command.pre_exec(in_child) }.spawn()?;
    let group = Group(Pid::from_child(&child));
    Ok((child, group))
}

/// Whether the child has ended. It is not reaped.
pub(super) fn has_exited(child: &mut Child) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(process::waitid(WaitId::Pid(Pid::from_child(child)), options), Ok(None))
}

/// A process group, by its leader.
#[derive(Debug)]
pub struct Group(Pid);

impl Group {
    /// The group that a launched browser leads.
    pub fn led_by(pid: u32) -> Option<Self> {
        // To `kill`, group 1 means every process.
        Pid::from_raw(i32::try_from(pid).ok().filter(|pid| *pid > 1)?).map(Self)
    }

    /// Asks it to end, and says whether the request was delivered.
    pub fn terminate(&self) -> bool {
        process::kill_process_group(self.0, Signal::TERM).is_ok()
    }

    pub fn kill(&self) {
        let _ = process::kill_process_group(self.0, Signal::KILL);
    }

    pub fn is_empty(&self) -> bool {
        process::test_kill_process_group(self.0).is_err() || facts::has_only_zombies(self.0)
    }
}

pub fn is_root() -> bool {
    process::geteuid().is_root()
}

/// What tells a live process from every other that has had its id.
pub fn identity(pid: u32) -> Option<String> {
    facts::start(pid).map(|(identity, _)| identity)
}

/// Whether the process began well after `time`, and so did not make a file of that age.
pub fn started_after(pid: u32, time: SystemTime) -> bool {
    const CLOCK_SLACK: Duration = Duration::from_secs(30);
    facts::start(pid).is_some_and(|(_, seconds)| {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds) > time + CLOCK_SLACK
    })
}

#[cfg(not(target_os = "macos"))]
mod facts {
    use std::fmt::Display;
    use std::fs;

    use rustix::process::Pid;

    /// The group and start tick of a process that is not a zombie.
    fn live_stat(pid: impl Display) -> Option<(i32, u64)> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields from the third on follow a name that may hold anything.
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let (group, tick) = (fields.get(2)?.parse().ok()?, fields.get(19)?.parse().ok()?);
        // The first thread can be a zombie while others still hold the process's files.
        let has_ended = matches!(fields[0], "Z" | "X") && matches!(fields[17], "0" | "1");
        (!has_ended).then_some((group, tick))
    }

    /// A live process's identity, and its start in seconds since 1970.
    pub fn start(pid: u32) -> Option<(String, u64)> {
        let (_, tick) = live_stat(pid)?;
        let boot_id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        let system = fs::read_to_string("/proc/stat").unwrap_or_default();
        let booted = system.lines().find_map(|line| line.strip_prefix("btime ")?.parse::<u64>().ok());
        let seconds = booted.unwrap_or_default() + tick / rustix::param::clock_ticks_per_second();
        Some((format!("{}/{tick}", boot_id.trim()), seconds))
    }

    /// In a container, nobody may ever reap the browser's orphans.
    pub fn has_only_zombies(group: Pid) -> bool {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
        !pids.filter_map(live_stat).any(|(member_of, _)| member_of == group.as_raw_pid())
    }
}

#[cfg(target_os = "macos")]
mod facts {
    use rustix::process::Pid;

    /// A live process's identity, and its start in seconds since 1970.
    pub fn start(pid: u32) -> Option<(String, u64)> {
        let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
        // SAFETY: the struct is plain numbers, and the call writes at most `size` bytes of it.
        let (written, info) = unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            let buffer = (&raw mut info).cast();
            (libc::proc_pidinfo(i32::try_from(pid).ok()?, libc::PROC_PIDTBSDINFO, 0, buffer, size), info)
        };
        (written == size && info.pbi_status != libc::SZOMB)
            .then(|| (format!("{}.{:06}", info.pbi_start_tvsec, info.pbi_start_tvusec), info.pbi_start_tvsec))
    }

    /// launchd reaps every orphan.
    pub fn has_only_zombies(_group: Pid) -> bool {
        false
    }
}
