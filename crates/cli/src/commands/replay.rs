//! `almanac replay`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use almanac_discovery::replay::{Case, ReplayError, default_home};
use anyhow::Result;
use browser_almanac::{Catalog, Os};

use crate::context::{read_input, usage};
use crate::output;

pub const CASE_FILE: &str = "case.json";
pub const EXPECTED_FILE: &str = "expected.json";

#[derive(clap::Args)]
pub struct Args {
    /// A case's folder or its case.json, or a folder of cases
    #[arg(required = true, value_name = "CASE")]
    cases: Vec<PathBuf>,

    /// Replay only as linux, darwin or windows [default: each that the case allows]
    #[arg(long)]
    os: Option<Os>,

    /// The home folder of the fake machine
    #[arg(long, value_name = "DIR")]
    home: Option<String>,

    /// Print one case's list, and compare nothing
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let dirs: Vec<_> = args.cases.iter().flat_map(|path| case_dirs(path)).collect();
    if args.json {
        return print_list(&args, catalog, &dirs).map(|()| ExitCode::SUCCESS);
    }
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for dir in &dirs {
        let case = read_case(dir)?;
        let report =
            |verdict: &str, detail: String| say(&format!("{verdict:7} {} ({detail})", dir.display()));
        if let Some(reason) = cannot_run(&case, args.os) {
            skipped += 1;
            report("skipped", reason)?;
            continue;
        }
        let expected = read_input(&dir.join(EXPECTED_FILE))?;
        for os in case.systems().iter().copied().filter(|os| args.os.is_none_or(|only| only == *os)) {
            match case.check(catalog, &expected, os, args.home.as_deref().unwrap_or(default_home(os))) {
                Ok(()) => {
                    passed += 1;
                    report("ok", os.to_string())?;
                }
                Err(ReplayError::Mismatch(differences)) => {
                    failed += 1;
                    report("FAILED", os.to_string())?;
                    differences.iter().try_for_each(|it| say(&format!("  {it}")))?;
                }
                Err(error) => return Err(malformed(dir, &error)),
            }
        }
    }
    say(&format!("{passed} passed, {failed} failed, {skipped} skipped"))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn say(line: &str) -> Result<()> {
    output::read_or_not(output::line(output::plain(line)))
}

fn print_list(args: &Args, catalog: &Catalog, dirs: &[PathBuf]) -> Result<()> {
    let [dir] = dirs else { return Err(usage("--json prints the list of one case; name only one")) };
    let case = read_case(dir)?;
    if let Some(reason) = cannot_run(&case, args.os) {
        return Err(usage(format_args!("{}: {reason}", dir.display())));
    }
    let systems = case.systems();
    let os = args.os.unwrap_or(if systems.contains(&Os::CURRENT) { Os::CURRENT } else { systems[0] });
    let list = case.list(catalog, os, args.home.as_deref().unwrap_or(default_home(os)));
    output::json(&list.map_err(|error| malformed(dir, &error))?)
}

/// The folders that one argument means.
fn case_dirs(path: &Path) -> Vec<PathBuf> {
    if path.ends_with(CASE_FILE) {
        return Vec::from_iter(path.parent().map(Path::to_owned));
    }
    let is_case = |dir: &PathBuf| dir.join(CASE_FILE).exists();
    let children = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut inside: Vec<_> = children.filter(is_case).collect();
    inside.sort();
    if inside.is_empty() || is_case(&path.to_owned()) { vec![path.to_owned()] } else { inside }
}

fn read_case(dir: &Path) -> Result<Case> {
    Case::parse(&read_input(&dir.join(CASE_FILE))?).map_err(|error| malformed(dir, &error))
}

fn cannot_run(case: &Case, os: Option<Os>) -> Option<String> {
    let unknown = case.unknown_needs();
    match os {
        _ if !unknown.is_empty() => Some(format!("it has unknown needs: {}", unknown.join(", "))),
        Some(os) if !case.systems().contains(&os) => Some(format!("it does not allow {os}")),
        _ => case.systems().is_empty().then(|| "it allows no OS".to_owned()),
    }
}

fn malformed(dir: &Path, error: &ReplayError) -> anyhow::Error {
    usage(format_args!("{}: {error}", dir.display()))
}
