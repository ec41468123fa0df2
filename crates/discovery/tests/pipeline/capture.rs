//! Capturing is the inverse of replaying.

use almanac_discovery::capture;
use almanac_discovery::replay::{bundled, default_home};
use browser_almanac::{Catalog, Os};

#[test]
fn the_machine_of_every_case_survives_capture() {
    let (catalog, mut failures) = (Catalog::embedded(), Vec::new());
    for (index, row) in bundled().into_iter().enumerate() {
        // The systems take turns, as shrinking replays a case many times.
        let os = row.case.systems()[index % row.case.systems().len()];
        let home = if os == Os::Windows { r"D:\Zoë K" } else { "/people/Zoë K" };
        let options = row.case.expanded(catalog, os, home).unwrap().options().unwrap();
        let captured = capture(catalog, &row.case.machine(catalog, os, home).unwrap(), &options).unwrap();

        let (case, expected) =
            (serde_json::to_string(&captured.case).unwrap(), captured.expected.to_string());
        let replayed = captured.case.check(catalog, &expected, os, default_home(os));
        if !captured.is_faithful || replayed.is_err() || case.contains("Zoë K") || case.contains("s3cret") {
            failures.push(format!(
                "{} on {os}: faithful: {}, {replayed:?}\n{case}",
                row.name, captured.is_faithful
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
