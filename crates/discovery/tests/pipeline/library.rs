//! What the library offers and the command does not.

use almanac_discovery::replay::{FakeMachine, bundled, default_home};
use almanac_discovery::{Options, SkipCode, Source, discover, verify};
use browser_almanac::{Catalog, Os};

fn machine(name: &str) -> FakeMachine {
    let row = bundled().into_iter().find(|row| row.name == name).unwrap();
    row.case.machine(Catalog::embedded(), Os::Linux, default_home(Os::Linux)).unwrap()
}

#[test]
fn verify_gives_the_browser_in_the_named_family_or_the_reason() {
    let machine = machine("loopback-two-browsers");
    let at =
        |address: &str| verify(Catalog::embedded(), &machine, &address.parse().unwrap(), &Options::new());
    assert_eq!(at("localhost:9401").unwrap().cdp, "http://127.0.0.1:9401");
    assert_eq!(at("[::1]:9401").unwrap().cdp, "http://[::1]:9401");
    assert_eq!(at("9402").unwrap_err().code, SkipCode::CLOSED);
}

#[test]
fn a_caller_may_add_user_data_dirs() {
    let (machine, files) = (machine("process-port-zero"), Options::new().sources([Source::PORT_FILE]));
    assert_eq!(discover(Catalog::embedded(), &machine, &files).pick, None);
    let list = discover(Catalog::embedded(), &machine, &files.user_data_dirs(["/home/user/p"]));
    assert_eq!(list.pick.unwrap(), "cdp:127.0.0.1:9401");
}

#[test]
#[cfg(target_os = "linux")]
fn the_real_machine_may_be_asked_from_inside_tokio() {
    almanac_testkit::isolated(|| {
        let (machine, address) = (almanac_discovery::machine::SystemMachine::new(), "9401".parse().unwrap());
        let options = Options::new().timeout(std::time::Duration::from_secs(60));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let outcome = runtime.block_on(async { verify(Catalog::embedded(), &machine, &address, &options) });
        assert_eq!(outcome.unwrap_err().code, SkipCode::CLOSED);
    });
}
