//! Just enough of a shell script to see what it starts.

/// The words of a command, from its program on. `None` if a quote is left open.
pub(in crate::installed) fn words(command: &str) -> Option<Vec<String>> {
    let is_prelude = |word: &String| {
        let is_assignment = word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
        is_assignment || word == "exec" || word.rsplit('/').next() == Some("env")
    };
    Some(shlex::split(command)?.into_iter().skip_while(is_prelude).collect())
}

/// The command on a script's last line, if its program is spelled out.
pub(in crate::installed) fn last_command(script: &str) -> Option<Vec<String>> {
    let line = script.lines().map(str::trim).rfind(|line| !line.is_empty() && !line.starts_with('#'))?;
    words(line).filter(|words| words.first().is_some_and(|program| !program.contains('$')))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_program_in_a_variable_is_not_guessed_at() {
        assert_eq!(last_command("#!/bin/sh\nexec \"$HERE/chrome\" \"$@\"\n"), None);
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn only_the_last_command_counts(before in "\\PC{0,30}", after in "(\n| \n|\n# [a-z]{0,5}){0,3}") {
            let script = format!("#!/bin/sh\n{before}\nA=b exec /snap/bin/app \"$@\"{after}");
            prop_assert_eq!(last_command(&script).unwrap(), ["/snap/bin/app", "$@"]);
        }
    }
}
