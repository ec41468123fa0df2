//! Processes on Windows, where a job stands for the process group.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{
    FILETIME, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS, GetProcessTimes, OpenProcess,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

use super::ChildEnds;

pub(super) fn spawn(
    mut command: Command,
    pipe: Option<ChildEnds<'_>>,
    detached: bool,
) -> io::Result<(Child, Group)> {
    // A child inherits every inheritable handle, so one launch must not see another's pipe.
    static SPAWNING: Mutex<()> = Mutex::new(());
    let _alone = SPAWNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(ends) = &pipe {
        let number = |end: HANDLE| set_inheritable(end, true).map(|()| end.addr().to_string());
        let flag = ends.flag_template.replace("{read}", &number(ends.reads.as_raw_handle())?);
        command.arg(flag.replace("{write}", &number(ends.writes.as_raw_handle())?));
    }
    if detached {
        // Or whoever reads our output would wait for the browser to end.
        let _ = set_inheritable(io::stdout().as_raw_handle(), false);
        let _ = set_inheritable(io::stderr().as_raw_handle(), false);
    }
    let job = new_job(!detached)?;
    let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP | DETACHED_PROCESS).spawn();
    drop(pipe);
    let mut child = child?;
    // SAFETY: both handles are open.
    let assigned = check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) });
    if let Err(error) = assigned
        && !has_exited(&mut child)
    {
        let _ = child.kill();
        let _ = child.wait();
        return Err(error);
    }
    Ok((child, Group::Job(job)))
}

pub(super) fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// A browser and its children.
#[derive(Debug)]
pub enum Group {
    Job(OwnedHandle),
    /// A detached browser, whose children end when it does.
    Leader(OwnedHandle),
}

impl Group {
    /// The group that a launched browser leads.
    pub fn led_by(pid: u32) -> Option<Self> {
        open(pid, PROCESS_TERMINATE | PROCESS_SYNCHRONIZE).map(Self::Leader)
    }

    /// Windows has no signal that asks a process to end.
    pub fn terminate(&self) -> bool {
        false
    }

    pub fn kill(&self) {
        // SAFETY: each handle is open, and of the kind that the call takes.
        unsafe {
            match self {
                Self::Job(job) => TerminateJobObject(job.as_raw_handle(), 1),
                Self::Leader(process) => TerminateProcess(process.as_raw_handle(), 1),
            };
        }
    }

    pub fn is_empty(&self) -> bool {
        let job = match self {
            Self::Job(job) => job.as_raw_handle(),
            Self::Leader(process) => return !is_running(process),
        };
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the job is open, and the buffer is of that class and size.
        unsafe { QueryInformationJobObject(job, class, (&raw mut counts).cast(), size, ptr::null_mut()) };
        counts.ActiveProcesses == 0
    }
}

pub fn is_root() -> bool {
    false
}

/// What tells a live process from every other that has had its id.
pub fn identity(pid: u32) -> Option<String> {
    let process = open(pid, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE).filter(is_running)?;
    let mut times = [FILETIME::default(); 4];
    let [created, exited, kernel, user] = &mut times;
    // SAFETY: the handle is open, and each pointer is to a FILETIME.
    check(unsafe { GetProcessTimes(process.as_raw_handle(), created, exited, kernel, user) }).ok()?;
    Some(format!("{}:{}", created.dwHighDateTime, created.dwLowDateTime))
}

/// A profile's lock on Windows ends with its holder, so none is older than its process.
pub fn started_after(_pid: u32, _time: SystemTime) -> bool {
    false
}

fn new_job(ends_with_us: bool) -> io::Result<OwnedHandle> {
    // SAFETY: null asks for default rights and no name, and the new handle is ours.
    let job =
        unsafe { owned(CreateJobObjectW(ptr::null(), ptr::null())) }.ok_or_else(io::Error::last_os_error)?;
    if ends_with_us {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the job is open, and the buffer is of that class and size.
        check(unsafe {
            SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
    }
    Ok(job)
}

fn open(pid: u32, rights: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes plain numbers, and the new handle is ours.
    unsafe { owned(OpenProcess(rights, 0, pid)) }
}

/// # Safety
/// `handle` is null, or open and owned by nothing else.
unsafe fn owned(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the caller's promise.
    (!handle.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn is_running(process: &OwnedHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT }
}

fn set_inheritable(handle: HANDLE, inheritable: bool) -> io::Result<()> {
    let flags = if inheritable { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: the call changes one flag, and fails on a handle that is not open.
    check(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, flags) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
