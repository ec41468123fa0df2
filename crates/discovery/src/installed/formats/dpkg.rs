//! dpkg's status file. It runs to megabytes but is sorted by package, so it is bisected.

use std::io;

/// The bisection ends at a span of this size, and each step reads this much.
const STEP: usize = 4 << 10;

/// The last read reaches this far past the span, to hold the whole of its last record.
const OVERHANG: usize = 16 << 10;

const FILE_LIMIT: u64 = 64 << 20;
const RECORD_START: &str = "\nPackage: ";

/// The version of `package` if it is installed. `read` gives up to a length of bytes from an offset.
pub(in crate::installed) fn installed_version(
    read: impl Fn(u64, usize) -> io::Result<Vec<u8>>,
    package: &str,
) -> io::Result<Option<String>> {
    let text =
        |offset, length| read(offset, length).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (mut low, mut high) = (0, FILE_LIMIT);
    while high - low > STEP as u64 {
        let middle = low.midpoint(high);
        if next_package(text, middle)?.is_some_and(|name| name.as_str() < package) {
            low = middle;
        } else {
            high = middle;
        }
    }
    let span = format!("\n{}", text(low, STEP + OVERHANG)?);
    Ok(span.split(RECORD_START).skip(1).find_map(|record| {
        let field = |name| record.lines().find_map(|line| line.strip_prefix(name));
        let is_wanted = record.lines().next() == Some(package) && field("Status: ")?.ends_with(" installed");
        field("Version: ").filter(|_| is_wanted).map(str::to_owned)
    }))
}

/// The name in the first record that starts after `offset`.
fn next_package(text: impl Fn(u64, usize) -> io::Result<String>, offset: u64) -> io::Result<Option<String>> {
    let mut length = STEP;
    loop {
        let text = text(offset, length)?;
        let name = text.split_once(RECORD_START).and_then(|(_, rest)| rest.split_once('\n'));
        if name.is_some() || text.len() < length || length as u64 >= FILE_LIMIT {
            return Ok(name.map(|(name, _)| name.to_owned()));
        }
        length *= 4;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;

    use super::super::{reader, seeded};
    use super::*;

    fn record(name: &str, status: &str, padding: usize) -> String {
        let description = " é\n".repeat(padding);
        format!(
            "Package: {name}\nStatus: install ok {status}\nVersion: {name}.1\nDescription: x\n{description}\n"
        )
    }

    #[test]
    fn a_large_file_is_mostly_left_unread() {
        let file: String = (0..4000).map(|n| record(&format!("p{n:04}"), "installed", 200)).collect();
        let total = Cell::new(0);
        let read = |offset, length| {
            reader(file.as_bytes())(offset, length).inspect(|bytes| total.set(total.get() + bytes.len()))
        };
        assert_eq!(installed_version(read, "p3210").unwrap().as_deref(), Some("p3210.1"));
        assert!(total.get() < file.len() / 40, "read {} of {}", total.get(), file.len());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn bisection_agrees_with_the_records(
            packages in prop::collection::btree_map("[a-c][a-c-]{0,2}", (any::<bool>(), 0..3000usize), 0..30),
            wanted in "[a-c][a-c-]{0,1}",
        ) {
            let status = |is_installed| if is_installed { "installed" } else { "config-files" };
            let file: String = packages.iter().map(|(name, it)| record(name, status(it.0), it.1)).collect();
            let expected = packages.get(&wanted).filter(|it| it.0).map(|_| format!("{wanted}.1"));
            prop_assert_eq!(installed_version(reader(file.as_bytes()), &wanted).unwrap(), expected);
        }
    }
}
