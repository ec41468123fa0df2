//! A port file is stale, or gives a port and a path that fit in a URL and read back the same.
#![no_main]

use almanac_discovery::{CdpAddress, PortFile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(file) = PortFile::parse(text) else { return };
    let address: CdpAddress = format!("ws://127.0.0.1:{}{}", file.port, file.path).parse().unwrap();
    assert_eq!((address.host(), address.port()), ("127.0.0.1", file.port));
    assert_eq!(PortFile::parse(&format!("{}\r\n{}\r\n", file.port, file.path)), Some(file));
});
