//! Commands as a person can paste them: for a POSIX shell, or on Windows for PowerShell.

use std::collections::BTreeMap;

use anyhow::Result;
use browser_almanac::Os;

/// One line that runs `command` with the variables of `env`.
pub fn line(os: Os, env: &BTreeMap<String, String>, command: &[String]) -> Result<String> {
    if os == Os::Windows { Ok(powershell(env, command)) } else { posix(env, command) }
}

fn posix(env: &BTreeMap<String, String>, command: &[String]) -> Result<String> {
    let mut words = Vec::new();
    for (name, value) in env {
        words.push(format!("{name}={}", shlex::try_quote(value)?));
    }
    for word in command {
        // Quoting only a flag's value keeps the line easy to read.
        let is_name = |name: &str| {
            name.starts_with('-') && name.bytes().all(|it| it == b'-' || it.is_ascii_alphanumeric())
        };
        words.push(match word.split_once('=').filter(|(name, _)| is_name(name)) {
            Some((name, value)) => format!("{name}={}", shlex::try_quote(value)?),
            None => shlex::try_quote(word)?.into_owned(),
        });
    }
    Ok(words.join(" "))
}

fn powershell(env: &BTreeMap<String, String>, command: &[String]) -> String {
    let mut words: Vec<_> =
        env.iter().map(|(name, value)| format!("$env:{name}={};", literal(value))).collect();
    // Without the call operator a quoted program is only a string.
    words.extend(command.first().filter(|program| !is_bare(program)).map(|_| "&".to_owned()));
    words.extend(command.iter().map(|word| if is_bare(word) { word.clone() } else { literal(word) }));
    words.join(" ")
}

/// PowerShell splits a word such as `-a.b` in two.
fn is_bare(word: &str) -> bool {
    let marks = if word.starts_with('-') { "-_=" } else { r"-_.:/\" };
    !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || marks.contains(it))
}

/// PowerShell ends a string at a curly quote too.
fn literal(text: &str) -> String {
    let doubled = |it| std::iter::repeat_n(it, if "'‘’‚‛".contains(it) { 2 } else { 1 });
    format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_stays_one_word_in_powershell() {
        let command = [r"C:\A B\c.exe", "--port=0", "--size=1,2", r"C:\Zoë's $dir’"].map(str::to_owned);
        let env = BTreeMap::from([("LANG".to_owned(), "de".to_owned())]);
        assert_eq!(
            line(Os::Windows, &env, &command).unwrap(),
            r"$env:LANG='de'; & 'C:\A B\c.exe' --port=0 '--size=1,2' 'C:\Zoë''s $dir’’'"
        );
    }
}
