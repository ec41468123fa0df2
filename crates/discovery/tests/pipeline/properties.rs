//! What holds for every command line, port file and address.

use almanac_discovery::replay::default_home;
use almanac_discovery::{BrowserProcess, CdpAddress, PortFile, browser_processes, hide_secrets};
use browser_almanac::{Catalog, Os};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{case_of, list_of};

fn read(process: Value) -> Vec<BrowserProcess> {
    let case = case_of(json!({"processes": [process]}));
    let machine = case.machine(Catalog::embedded(), Os::Linux, default_home(Os::Linux)).unwrap();
    browser_processes(Catalog::embedded(), &machine)
}

/// Text made of `pieces` and stray characters, which gets further into a parser than noise does.
fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let stray = any::<char>().prop_filter("it would open a token", |it| *it != '{').prop_map(String::from);
    vec(prop_oneof![6 => select(pieces).prop_map(str::to_owned), 1 => stray], 0..14)
        .prop_map(|it| it.concat())
}

const COMMAND_PIECES: &[&str] = &[
    " --remote-debugging-port",
    " --user-data-dir",
    "--type",
    "--",
    "-",
    "=",
    " ",
    "\u{3000}",
    "\"",
    "'",
    "0",
    "9401",
    "/",
    "..",
    "\\",
    "é",
    "https://",
    "about:",
    "node",
];
const ADDRESS_PIECES: &[&str] = &[
    "http://",
    "WSS://",
    "localhost",
    "[::1]",
    "127.0.0.1",
    ":",
    "9401",
    "0",
    "/",
    "/json",
    "?",
    "#",
    "@",
    "%",
    "\\",
    "é",
];
const OTHER_ARGS: &[&str] =
    &["--headless", "--lang=de", "https://example.com/a", "about:blank", "--no-type=x"];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_port_and_a_dir_are_read_back_in_every_spelling(
        port in any::<u16>(),
        dir in "(/[a-zé日._]{1,5}( [a-z0-9]{1,3})?){1,3}",
        quote in select(&["", "\"", "'"][..]),
        others in vec(select(OTHER_ARGS), 0..4),
        turn in 0..6_usize,
    ) {
        let spellings = [
            (format!("--user-data-dir={dir}"), false),
            (format!("--user-data-dir={quote}{dir}{quote}"), true),
            (format!("{quote}--user-data-dir={dir}{quote}"), true),
        ];
        for (dir_flag, is_joined) in spellings {
            let mut args = vec![format!("--remote-debugging-port={port}"), dir_flag];
            args.extend(others.iter().map(|it| (*it).to_owned()));
            args.rotate_left(turn % (others.len() + 2));
            args.insert(0, "browser".to_owned());
            let row = if is_joined { json!({"pid": 1, "command": args.join(" ")}) } else { json!({"pid": 1, "argv": args}) };
            let found = read(row);
            prop_assert_eq!((found[0].port, found[0].user_data_dir.as_ref()), (Some(port), Some(&dir)));
        }
    }

    #[test]
    fn a_child_is_never_a_browser(line in soup(COMMAND_PIECES)) {
        let command = format!("browser {line} --remote-debugging-port=9401 --type=renderer");
        prop_assert_eq!(read(json!({"pid": 1, "command": command})), []);
    }

    #[test]
    fn no_command_line_invents_an_endpoint(line in soup(COMMAND_PIECES), args in vec(soup(COMMAND_PIECES), 1..4)) {
        let processes = json!([{"pid": 1, "command": line, "cwd": "/"}, {"pid": 2, "argv": args}]);
        prop_assert_eq!(list_of(json!({"processes": processes})).entries, []);
    }

    #[test]
    fn a_port_file_is_read_back_if_its_port_is_one(
        port in prop_oneof![0..3_u32, 65533..65539_u32, any::<u16>().prop_map(u32::from)],
        path in "/[a-z0-9/-]{0,40}",
        newline in select(&["\n", "\r\n"][..]),
        has_last_newline in any::<bool>(),
    ) {
        let file = PortFile::parse(&format!("{port}{newline}{path}{}", if has_last_newline { newline } else { "" }));
        let expected = (1..=65535).contains(&port).then_some((port, path));
        prop_assert_eq!(file.map(|it| (u32::from(it.port), it.path)), expected);
    }

    #[test]
    fn a_port_file_never_leads_off_loopback(path in soup(&["/", "@", "a.test", "\\", "\n", "\r", " ", "#", ":"])) {
        if let Some(file) = PortFile::parse(&format!("9401\n{path}")) {
            let url = url::Url::parse(&format!("ws://127.0.0.1:{}{}", file.port, file.path))?;
            prop_assert_eq!((url.host_str(), url.port()), (Some("127.0.0.1"), Some(9401)));
            prop_assert!(!file.path.contains(char::is_control));
        }
    }

    #[test]
    fn an_address_is_read_back_and_shows_no_secret(
        scheme in select(&["", "http://", "HTTPS://", "ws://", "Wss://"][..]),
        user in select(&["", "me:SECRET@"][..]),
        host in select(&["LocalHost", "127.0.0.1", "[::1]", "browser.test"][..]),
        port in 1..=u16::MAX,
        rest in "(/[a-z]{0,5}){0,2}(\\?SECRET[a-z=&/:@?]{0,8})?",
    ) {
        let text = format!("{scheme}{user}{host}:{port}{rest}");
        let address: CdpAddress = text.parse()?;
        prop_assert_eq!((address.host(), address.port()), (&*host.to_lowercase(), port));
        prop_assert_eq!(address.web_socket_url(), scheme.starts_with(['w', 'W']).then_some(&*text));
        let shown = format!("{address} {address:?} {}", hide_secrets(&text));
        prop_assert!(!shown.contains("SECRET"), "{}", shown);
    }

    #[test]
    fn any_address_is_tried_or_refused_without_its_query(text in soup(ADDRESS_PIECES)) {
        let text = format!("{text}?SECRET");
        let said = match text.parse::<CdpAddress>() {
            Ok(_) => serde_json::to_string(&list_of(json!({"cdp": [text]})).skipped.unwrap()[0])?,
            Err(error) => error.to_string(),
        };
        prop_assert!(!said.contains("SECRET"), "{}", said);
    }
}
