//! `.desktop` files.

use super::{ini, script};

#[derive(Debug)]
pub(in crate::installed) struct DesktopEntry {
    pub(in crate::installed) name: Option<String>,
    /// The program and its arguments, without a leading `env`.
    pub(in crate::installed) command: Vec<String>,
    /// It is there only to hide an entry of the same id.
    pub(in crate::installed) is_deleted: bool,
    /// It is a windowed app that a person can start.
    pub(in crate::installed) is_in_menu: bool,
}

impl DesktopEntry {
    pub(in crate::installed) fn parse(text: &str) -> Result<Self, &'static str> {
        let mut entry = Self { name: None, command: Vec::new(), is_deleted: false, is_in_menu: true };
        for (key, value) in ini::group(text, "Desktop Entry") {
            match (key, value) {
                ("Name", name) if !name.is_empty() => entry.name = Some(name.to_owned()),
                // The file's own escapes come off first, and then the shell-like quoting.
                ("Exec", command) => {
                    entry.command =
                        script::words(&command.replace(r"\\", r"\")).ok_or("Exec has an open quote")?;
                }
                ("Hidden", "true") => (entry.is_deleted, entry.is_in_menu) = (true, false),
                ("NoDisplay" | "Terminal", "true") => entry.is_in_menu = false,
                _ => {}
            }
        }
        if entry.command.is_empty() && !entry.is_deleted {
            return Err("not a desktop entry with an Exec command");
        }
        Ok(entry)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn a_quoted_program_comes_back_whole(dir in "[a-zé '=#]{1,16}", env in "(env A=b )?") {
            let text = format!("[Desktop Entry]\nExec={env}\"/{dir}/app\" %U\n[Desktop Action a]\nExec=other");
            let command = DesktopEntry::parse(&text).unwrap().command;
            prop_assert_eq!(command, [format!("/{dir}/app"), "%U".to_owned()]);
        }

        #[test]
        fn an_entry_that_parses_has_a_command(command in "[a= \"'\\\\é]{0,12}") {
            let entry = DesktopEntry::parse(&format!("[Desktop Entry]\nExec={command}"));
            prop_assert!(entry.ok().is_none_or(|entry| !entry.command.is_empty()));
        }
    }
}
