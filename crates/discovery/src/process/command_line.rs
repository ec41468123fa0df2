//! Reading flags from a command line, whether it comes as arguments or as one string.

use browser_almanac::model::ProcessRules;

use crate::machine::CommandLine;

/// The schemes of URLs that have no `//`.
const OPAQUE_SCHEMES: [&str; 6] = ["about", "blob", "data", "javascript", "mailto", "view-source"];

/// One use of a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag<'a> {
    /// `--flag=VALUE`
    Attached(&'a str),
    /// `--flag VALUE`
    Spaced(&'a str),
    /// `--flag`, at the end or before another flag.
    Bare,
}

impl<'a> Flag<'a> {
    pub fn value(self) -> Option<&'a str> {
        match self {
            Self::Attached(value) | Self::Spaced(value) => Some(value),
            Self::Bare => None,
        }
    }

    fn spaced(next: &'a str) -> Self {
        if next.is_empty() || next.starts_with('-') { Self::Bare } else { Self::Spaced(next) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub command: &'a CommandLine,
    pub rules: &'a ProcessRules,
}

impl<'a> Reader<'a> {
    /// The last use of `flag`, with one dash or two, as the last is the one that a browser obeys.
    pub fn flag(self, flag: &str) -> Option<Flag<'a>> {
        let name = flag.trim_start_matches('-');
        match self.command {
            CommandLine::Joined(line) => {
                line.rmatch_indices(name).find_map(|(start, _)| self.joined_flag(line, start, name))
            }
            CommandLine::Args(args) => args.iter().enumerate().skip(1).rev().find_map(|(index, arg)| {
                let dashed = arg.trim_start().strip_prefix('-')?;
                match dashed.strip_prefix('-').unwrap_or(dashed).strip_prefix(name)? {
                    "" => Some(Flag::spaced(args.get(index + 1).map_or("", String::as_str))),
                    rest => rest.strip_prefix('=').map(Flag::Attached),
                }
            }),
        }
    }

    /// The program, which in a joined line may hold unquoted spaces.
    pub fn program(self) -> &'a str {
        match self.command {
            CommandLine::Args(args) => args.first().map_or("", String::as_str),
            CommandLine::Joined(line) => {
                let program = value(line.trim_start(), self.rules);
                program.split(" -").next().unwrap_or(program)
            }
        }
    }

    /// Whether its first word names a program that only passes flags on.
    pub fn is_wrapper(self) -> bool {
        let first_word = match self.command {
            CommandLine::Joined(line) if opening_quote(line.trim_start(), self.rules).is_none() => {
                line.split_whitespace().next().unwrap_or_default()
            }
            _ => self.program(),
        };
        let base = first_word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let base = self.rules.value_quotes.iter().fold(base, |base, quote| base.replace(quote, ""));
        let name = self.rules.wrapper_suffixes.iter().find_map(|it| base.strip_suffix(it)).unwrap_or(&base);
        self.rules.wrappers.iter().any(|wrapper| wrapper.eq_ignore_ascii_case(name))
    }

    /// The flag whose name is at `start`, if what is there is a whole flag.
    fn joined_flag(self, line: &'a str, start: usize, name: &str) -> Option<Flag<'a>> {
        let before = line[..start].strip_suffix('-')?;
        let before = before.strip_suffix('-').unwrap_or(before);
        let quote = self.rules.value_quotes.iter().find(|quote| before.ends_with(quote.as_str()));
        if !before[..before.len() - quote.map_or(0, String::len)].ends_with(char::is_whitespace) {
            return None;
        }
        let rest = &line[start + name.len()..];
        if let Some(rest) = rest.strip_prefix('=') {
            return Some(Flag::Attached(match quote {
                Some(quote) => until(rest, quote),
                None if rest.starts_with(char::is_whitespace) => "",
                None => value(rest, self.rules),
            }));
        }
        let rest = quote.and_then(|quote| rest.strip_prefix(quote.as_str())).unwrap_or(rest);
        let is_whole = rest.is_empty() || rest.starts_with(char::is_whitespace);
        is_whole.then(|| Flag::spaced(value(rest.trim_start(), self.rules)))
    }
}

/// The value that `text` starts with: to its closing quote, or else to the next flag or URL.
fn value<'t>(text: &'t str, rules: &ProcessRules) -> &'t str {
    match opening_quote(text, rules) {
        Some(quote) => until(&text[quote.len()..], quote),
        None => unquoted_value(text, rules),
    }
}

/// `text` up to whitespace that a flag or a URL follows.
pub(crate) fn unquoted_value<'t>(text: &'t str, rules: &ProcessRules) -> &'t str {
    let ends_value = |next: &str| {
        let next = &next[opening_quote(next, rules).map_or(0, str::len)..];
        next.starts_with(&rules.value_stop) || starts_with_url(next)
    };
    let mut spaces = text.match_indices(char::is_whitespace);
    let end = spaces.find(|(at, space)| ends_value(&text[at + space.len()..])).map(|(at, _)| at);
    text[..end.unwrap_or(text.len())].trim_end()
}

fn opening_quote<'r>(text: &str, rules: &'r ProcessRules) -> Option<&'r str> {
    rules.value_quotes.iter().map(String::as_str).find(|quote| text.starts_with(quote))
}

fn until<'t>(text: &'t str, quote: &str) -> &'t str {
    text.split_once(quote).map_or(text, |(inside, _)| inside)
}

fn starts_with_url(text: &str) -> bool {
    let rest =
        text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || matches!(it, '+' | '-' | '.'));
    let scheme = &text[..text.len() - rest.len()];
    (scheme.len() > 1 && rest.starts_with("://"))
        || (rest.starts_with(':') && OPAQUE_SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme)))
}
