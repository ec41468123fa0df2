//! The Linux cases of the corpus, with real files, links and servers.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt, chroot, symlink};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use almanac_discovery::Machine;
use almanac_discovery::machine::{
    Listener, Metadata, OnReply, Process, RegistryValue, Request, SystemMachine,
};
use almanac_discovery::replay::{Case, FakeMachine, bundled};
use almanac_testkit::isolated;
use browser_almanac::{Catalog, Host, Os};
use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::{Value, json};

use super::server::Server;

const HOME: &str = "/home/user";
/// Root reads every file, and a loopback server is never unreachable. TLS has a test of its own.
const CANNOT_BE_STAGED: [&str; 4] =
    [r#""kind":"unreadable""#, r#""fault":"unreachable""#, "hosted.test", "/proc/"];

#[test]
fn the_linux_cases_hold() {
    isolated(|| {
        let other_hosts = ["address", "add", "192.0.2.1/24", "dev", "lo"];
        let path = format!("{}:/usr/sbin:/sbin", std::env::var("PATH").unwrap());
        assert!(Command::new("ip").env("PATH", path).args(other_hosts).status().unwrap().success());
        let (catalog, mut failures, mut count) = (Catalog::embedded(), Vec::new(), 0);
        for row in bundled().into_iter().filter(|row| row.case.systems().contains(&Os::Linux)) {
            let case = row.case.expanded(catalog, Os::Linux, HOME).unwrap();
            let json = serde_json::to_value(&case).unwrap();
            if CANNOT_BE_STAGED.iter().any(|it| json.to_string().contains(it)) {
                continue;
            }
            let list = in_empty_root(|| {
                stage_files(&json);
                let _servers = stage_servers(&json);
                case.list_on(catalog, &Staged::new(catalog, &case, &json)).unwrap()
            });
            let outcome = row.case.compare(catalog, &row.expected, Os::Linux, HOME, &list);
            failures.extend(outcome.err().map(|error| format!("{}: {error}", row.name)));
            count += 1;
        }
        println!("{count} cases ran on the real machine");
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        assert!(count >= 80);
    });
}

/// Runs `body` with a temporary folder as `/`, so that a case's paths are real as written.
fn in_empty_root<T>(body: impl FnOnce() -> T) -> T {
    let (dir, real_root) = (tempfile::tempdir().unwrap(), File::open("/").unwrap());
    chroot(dir.path()).unwrap();
    std::env::set_current_dir("/").unwrap();
    let result = body();
    rustix::process::fchdir(real_root).unwrap();
    chroot(".").unwrap();
    result
}

fn members<'a>(case: &'a Value, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    case[key].as_object().into_iter().flatten()
}

fn stage_files(case: &Value) {
    let make_parent = |path: &str| fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
    for (path, file) in members(case, "files") {
        make_parent(path);
        match file["kind"].as_str() {
            Some("dir") => fs::create_dir_all(path).unwrap(),
            Some(_) => mkfifoat(CWD, path, Mode::RUSR).unwrap(),
            None => stage_file(path, file),
        }
    }
    for (path, target) in members(case, "links") {
        make_parent(path);
        symlink(target.as_str().unwrap(), path).unwrap();
    }
    if let Some(cwd) = case["cwd"].as_str() {
        fs::create_dir_all(cwd).unwrap();
        std::env::set_current_dir(cwd).unwrap();
    }
}

fn stage_file(path: &str, description: &Value) {
    let text = description.as_str().or(description["text"].as_str()).map(str::to_owned);
    fs::write(path, text.or(description.get("json").map(Value::to_string)).unwrap_or_default()).unwrap();
    let file = File::options().write(true).open(path).unwrap();
    let chunks = members(description, "chunks").map(|(offset, hex)| (offset.parse().unwrap(), hex));
    for (offset, hex) in chunks.chain(description.get("hex").map(|hex| (0, hex))) {
        let hex = hex.as_str().unwrap();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        file.write_all_at(&(0..hex.len()).step_by(2).map(byte).collect::<Vec<_>>(), offset).unwrap();
    }
    if let Some(size) = description["size"].as_u64() {
        file.set_len(size).unwrap();
    }
    let mode = if description["executable"] == true { 0o755 } else { 0o644 };
    file.set_permissions(Permissions::from_mode(mode)).unwrap();
}

fn stage_servers(case: &Value) -> Vec<Server> {
    let (mut sockets, mut hosts_file) = (BTreeMap::new(), String::new());
    for (address, behaviour) in members(case, "http") {
        let (host, port) = address.rsplit_once(':').unwrap();
        let ip = case["hosts"][host].as_str();
        hosts_file.extend(ip.map(|ip| format!("{ip} {host}\n")));
        let socket = sockets.entry(format!("{}:{port}", ip.unwrap_or(host))).or_insert(json!({}));
        socket["byHost"][address] = behaviour.clone();
    }
    fs::create_dir_all("/etc").unwrap();
    fs::write("/etc/hosts", hosts_file).unwrap();
    sockets.into_iter().map(|(address, behaviour)| Server::at(&address, behaviour)).collect()
}

/// Real files and requests, with the case's processes, which cannot be given their pids and programs.
struct Staged {
    real: SystemMachine,
    fake: FakeMachine,
    deadline: Duration,
}

impl Staged {
    fn new(catalog: &Catalog, case: &Case, json: &Value) -> Self {
        let fake = case.machine(catalog, Os::Linux, HOME).unwrap();
        let never_answers = ["silent", "drip"].iter().any(|it| json["http"].to_string().contains(it));
        let deadline = Duration::from_secs(if never_answers { 3 } else { 60 });
        Self { real: SystemMachine::with_host(fake.host().clone()), fake, deadline }
    }
}

macro_rules! ask {
    ($machine:ident: $(fn $name:ident($($arg:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($arg: $kind),*) -> $result {
            self.$machine.$name($($arg),*)
        })*
    };
}

impl Machine for Staged {
    ask! { real:
        fn host() -> &Host;
        fn current_dir() -> Option<String>;
        fn metadata(path: &str) -> io::Result<Metadata>;
        fn read_at(path: &str, offset: u64, length: usize) -> io::Result<Vec<u8>>;
        fn list_dir(path: &str) -> io::Result<Vec<String>>;
        fn read_link(path: &str) -> io::Result<String>;
        fn canonicalize(path: &str) -> io::Result<String>;
        fn registry_keys(key: &str) -> io::Result<Vec<String>>;
        fn registry_value(key: &str, name: &str) -> io::Result<RegistryValue>;
    }

    ask! { fake:
        fn hostname() -> Option<String>;
        fn own_pid() -> Option<u32>;
        fn processes(text: &str) -> io::Result<Vec<Process>>;
        fn is_running(pid: u32) -> bool;
        fn process_exe(pid: u32) -> io::Result<String>;
        fn process_cwd(pid: u32) -> io::Result<String>;
        fn listeners(pids: Option<&[u32]>) -> io::Result<Vec<Listener>>;
    }

    fn http(&self, requests: Vec<Request>, on_reply: &mut OnReply<'_>) {
        let patient = |mut request: Request| {
            request.deadline = self.deadline;
            request
        };
        let requests = requests.into_iter().map(patient).collect();
        self.real.http(requests, &mut |request, outcome| on_reply(request, outcome).map(patient));
    }
}
