//! Printing. Text from a page, a process or a file goes through [`plain`], so that it stays text.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// Whoever read stdout has gone, as `head` does. The command ends quietly.
#[derive(Debug, thiserror::Error)]
#[error("stdout is closed")]
pub struct Closed;

/// Tells a closed stdout from other failures to write.
pub fn written(result: io::Result<()>) -> Result<()> {
    result.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Closed.into(),
        _ => anyhow::Error::new(error).context("cannot write to stdout"),
    })
}

/// Forgives a closed stdout, for a command whose exit status is its answer.
pub fn read_or_not(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if error.is::<Closed>() { Ok(()) } else { Err(error) })
}

/// Prints a line. Styles are dropped unless stdout is a terminal that wants them.
pub fn line(text: impl Display) -> Result<()> {
    written(anstream::stdout().write_all(format!("{text}\n").as_bytes()))
}

/// Prints indented JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    json_text(&serde_json::to_string_pretty(value)?)
}

/// Prints JSON on one line.
pub fn json_line(value: &impl Serialize) -> Result<()> {
    json_text(&serde_json::to_string(value)?)
}

/// Prints JSON that is already text.
pub fn json_text(json: &str) -> Result<()> {
    // JSON escapes only the controls below U+0020; terminals also obey some above.
    let mut text = String::with_capacity(json.len() + 1);
    for character in json.trim_end().chars() {
        if character > '~' && steers_terminal(character) {
            write!(text, "\\u{:04x}", u32::from(character))?;
        } else {
            text.push(character);
        }
    }
    text.push('\n');
    written(io::stdout().write_all(text.as_bytes()))
}

/// `text` with every character that could steer a terminal written as an escape.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let escape =
        |it: char| if steers_terminal(it) { it.escape_default().to_string() } else { it.to_string() };
    text.chars().map(escape).collect()
}

/// Controls, line separators, and the marks that reorder text.
fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Tells the person something on stderr.
pub fn note(message: impl Display) {
    tell("note", Style::new().bold(), &message);
}

/// Warns on stderr.
pub fn warning(message: impl Display) {
    tell("warning", AnsiColor::Yellow.on_default().bold(), &message);
}

/// Reports a failure on stderr.
pub fn error(message: impl Display) {
    tell("error", AnsiColor::Red.on_default().bold(), &message);
}

fn tell(label: &str, style: Style, message: &dyn Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(plain).collect();
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n  "));
}

/// Rows of text in aligned columns.
#[derive(Default)]
pub struct Table {
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    /// Adds a row. Its cells are made [`plain`].
    pub fn row(&mut self, style: Style, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push((style, cells.into_iter().map(|cell| plain(cell.as_ref()).into_owned()).collect()));
    }

    /// Prints it. A row's last cell may run on without widening its column.
    pub fn print(&self) -> Result<()> {
        let mut widths = Vec::new();
        for (_, cells) in &self.rows {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(&cells[..cells.len().saturating_sub(1)]) {
                *width = cell.width().max(*width);
            }
        }
        let render = |(style, cells): &(Style, Vec<String>)| {
            let pad = |(cell, width): (&String, &usize)| {
                cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + 2)
            };
            format!("{style}{}{style:#}", cells.iter().zip(&widths).map(pad).collect::<String>().trim_end())
        };
        if self.rows.is_empty() {
            Ok(())
        } else {
            line(self.rows.iter().map(render).collect::<Vec<_>>().join("\n"))
        }
    }
}
