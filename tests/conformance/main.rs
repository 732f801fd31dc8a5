//! Regenerates real projects' manifests and compares them byte for byte. It fetches and builds nothing.
//!
//! `cargo test --test conformance -- TABLE CHECKOUTS [ROW...]`; docs/compatibility.md describes the table.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, String>;

const COLUMNS: &str = "name\trepository\tcommit\tdirectory\tcompat\targuments\texpected\tfiles";
/// In `expected`, for a project that edits its manifests afterwards: what `controller-gen-COMPAT` writes.
const REAL_OUTPUT: &str = "{controller-gen}";
const DIFF_LINES_SHOWN: usize = 12;

struct Row<'a> {
    name: &'a str,
    repository: &'a str,
    commit: &'a str,
    directory: &'a str,
    compat: &'a str,
    arguments: &'a str,
    expected: &'a str,
    files: usize,
}

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(misses) => ExitCode::from(u8::from(misses > 0)),
        Err(problem) => {
            eprintln!("error: {problem}");
            ExitCode::from(2)
        }
    }
}

/// Returns how many rows missed.
fn run(arguments: &[String]) -> Result<usize> {
    let [table, checkouts, only @ ..] = arguments else {
        return Err("usage: cargo test --test conformance -- TABLE CHECKOUTS [ROW...]".to_owned());
    };
    let text = std::fs::read_to_string(table).map_err(|error| format!("{table}: {error}"))?;
    let mut rows = parse(&text).map_err(|problem| format!("{table}: {problem}"))?;
    if let Some(unknown) = only.iter().find(|name| rows.iter().all(|row| row.name != *name)) {
        return Err(format!("{table} has no row named {unknown}"));
    }
    rows.retain(|row| only.is_empty() || only.iter().any(|name| name == row.name));
    let mut misses = 0;
    for row in &rows {
        let outcome = row.check(Path::new(checkouts));
        misses += usize::from(outcome.is_err());
        match outcome {
            Ok(warnings) => println!("ok    {}: {} identical, {warnings} warned of", row.name, row.files),
            Err(problem) => println!("MISS  {}: {}", row.name, problem.trim_end().replace('\n', "\n      ")),
        }
    }
    println!("{} of {} rows identical", rows.len() - misses, rows.len());
    Ok(misses)
}

fn parse(table: &str) -> Result<Vec<Row<'_>>> {
    let mut lines = table.lines().zip(1..).filter(|(line, _)| !line.is_empty());
    if lines.next().map(|(line, _)| line) != Some(COLUMNS) {
        return Err(format!("the first line must be `{COLUMNS}`"));
    }
    let rows = lines.map(|(line, number)| match line.split('\t').collect::<Vec<_>>()[..] {
        [name, repository, commit, directory, compat, arguments, expected, files] => {
            let files = files.parse().map_err(|_| format!("line {number}: `{files}` is not a number of files"))?;
            Ok(Row { name, repository, commit, directory, compat, arguments, expected, files })
        }
        _ => Err(format!("line {number} does not have eight columns")),
    });
    rows.collect::<Result<Vec<_>>>().and_then(|rows| if rows.is_empty() { Err("no rows".to_owned()) } else { Ok(rows) })
}

impl Row<'_> {
    /// Returns how many warnings the run raised.
    fn check(&self, checkouts: &Path) -> Result<usize> {
        let folder = self.checkout(checkouts)?.join(self.directory);
        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        let (ours, theirs) = (scratch.path().join("ours"), scratch.path().join("theirs"));
        let mut crdforge = Command::new(env!("CARGO_BIN_EXE_crdforge"));
        crdforge.args(["--compat", self.compat]).env("PATH", "").env_remove("GOROOT").env("NO_COLOR", "1");
        let diagnostics = self.generate(&mut crdforge, &folder, &ours)?;
        let mut names = file_names(&ours);
        let expected: Vec<PathBuf> = if self.expected == REAL_OUTPUT {
            self.generate(&mut Command::new(format!("controller-gen-{}", self.compat)), &folder, &theirs)?;
            names.extend(file_names(&theirs));
            vec![theirs]
        } else {
            self.expected.split(';').map(|expected| folder.join(expected)).collect()
        };
        let faults: Vec<String> = names.iter().filter_map(|name| compare(name, &ours, &expected).err()).collect();
        if names.len() == self.files && faults.is_empty() {
            return Ok(diagnostics.lines().filter(|line| line.starts_with("warning")).count());
        }
        let identical = names.len() - faults.len();
        Err(format!(
            "{identical} identical and {} not, of {} expected\n{}",
            faults.len(),
            self.files,
            faults.join("\n")
        ))
    }

    /// The folder that is named for the row or its repository, and is at the row's commit.
    fn checkout(&self, checkouts: &Path) -> Result<PathBuf> {
        let short = self.repository.rsplit('/').next().unwrap_or_default();
        let names = [self.name, self.repository, &self.repository.replace('/', "+"), short];
        let mut problem = format!("no checkout of {} in {}", self.repository, checkouts.display());
        for folder in names.iter().map(|name| checkouts.join(name)).filter(|folder| folder.is_dir()) {
            match head(&folder) {
                Some(head) if !head.starts_with(self.commit) => {
                    problem = format!("{} is at {head}, not at {}", folder.display(), self.commit);
                }
                _ => return Ok(folder),
            }
        }
        Err(problem)
    }

    /// Returns the program's standard error.
    fn generate(&self, command: &mut Command, folder: &Path, out: &Path) -> Result<String> {
        let words = self.arguments.split(' ').map(|word| word.replace("{out}", &out.to_string_lossy()));
        let program = command.get_program().to_string_lossy().into_owned();
        let output = command.args(words).current_dir(folder).output();
        let output = output.map_err(|error| format!("cannot run {program} in {}: {error}", folder.display()))?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(stderr) } else { Err(format!("{program}: {}\n{stderr}", output.status)) }
    }
}

/// `None` for a plain copy of the files, which is taken on trust.
fn head(folder: &Path) -> Option<String> {
    let output = folder
        .join(".git")
        .exists()
        .then(|| Command::new("git").args(["rev-parse", "HEAD"]).current_dir(folder).output())?
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn file_names(folder: &Path) -> BTreeSet<OsString> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

fn compare(name: &OsString, ours: &Path, expected: &[PathBuf]) -> Result<()> {
    let shown = name.to_string_lossy();
    let written = std::fs::read(ours.join(name)).map_err(|_| format!("{shown} was not written"))?;
    let candidates: Vec<Vec<u8>> = expected.iter().filter_map(|folder| std::fs::read(folder.join(name)).ok()).collect();
    if candidates.contains(&written) {
        return Ok(());
    }
    let wanted = String::from_utf8_lossy(candidates.first().ok_or(format!("{shown} is in no expected folder"))?);
    let written = String::from_utf8_lossy(&written);
    let diff = similar::TextDiff::from_lines(&*wanted, &*written).unified_diff().context_radius(1).to_string();
    Err(format!("{shown} differs\n{}", diff.lines().take(DIFF_LINES_SHOWN).collect::<Vec<_>>().join("\n")))
}
