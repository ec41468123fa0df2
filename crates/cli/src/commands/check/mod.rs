//! `almanac check`

mod options;
mod stream;

use std::io;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use browser_almanac::Catalog;
use browser_almanac::protected::{Matcher, Reason, Verdict};

pub use self::options::CheckOptions;
use crate::output::{Table, read_or_not};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: CheckOptions,

    /// Answer JSON lines: {"url"}, {"request"}, {"target"}, {"cookieDomain"} or {"storageKey"}
    #[arg(long, conflicts_with = "urls")]
    stdin: bool,

    /// A URL, or a bare host or host:port, which is read as https
    #[arg(value_name = "URL", required_unless_present = "stdin")]
    urls: Vec<String>,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let matcher = args.options.matcher(catalog)?;
    if args.stdin {
        stream::answer_all(&matcher, io::stdin().lock(), io::stdout().lock())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::default();
    let mut status = ExitCode::SUCCESS;
    for text in &args.urls {
        let (url, verdict) = judge_as_typed(&matcher, text);
        let Some(reason) = verdict.reason() else {
            table.row(Style::new(), ["allowed", &url, "no rule refuses it"]);
            continue;
        };
        status = ExitCode::FAILURE;
        let (word, why) = match reason {
            Reason::NotAllowed => ("refused", "it matches no --allow pattern".to_owned()),
            _ => ("protected", reason.to_string()),
        };
        table.row(AnsiColor::Red.on_default(), [word, &url, &why]);
    }
    read_or_not(table.print())?;
    Ok(status)
}

/// Judges `text` as a person means it, and returns the URL that was judged.
fn judge_as_typed<'m>(matcher: &'m Matcher, text: &str) -> (String, Verdict<'m>) {
    let verdict = matcher.request(text);
    // `http:2130706433` looks like a host and a port, yet is a URL.
    let refused_as_url = verdict.is_refused() && !matcher.unparseable(text);
    if refused_as_url || !starts_with_host(text.trim()) {
        return (text.to_owned(), verdict);
    }
    let url = format!("https://{}", text.trim());
    let verdict = matcher.request(&url);
    (url, verdict)
}

/// Whether `text` starts with a host or its user info, where a URL has its scheme.
fn starts_with_host(text: &str) -> bool {
    let authority = text.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    match authority.split_once(':') {
        None => !authority.is_empty(),
        Some((name, _)) if text[name.len()..].starts_with("://") => false,
        Some((name, rest)) if rest.contains('@') => name != "mailto",
        Some((name, port)) => {
            name.contains(['.', '[']) || (!port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit()))
        }
    }
}
