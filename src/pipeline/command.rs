//! Runs a program whose standard output is a source.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, PoisonError};

use super::job::{Commands, Job};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Source;

/// A compiler's output may be long, and its end says what went wrong.
const LINES_SHOWN: usize = 40;

/// `words` are the program and its arguments. No shell reads them. It runs in the job's root.
pub fn output_of(words: &[String], job: &Job) -> Result<Arc<Source>> {
    let typed = words.join(" ");
    let Some((program, arguments)) = words.split_first() else {
        return Err(
            Diagnostic::error("this command is empty").help("write it as a list, such as [cargo, run, --bin, crdgen]")
        );
    };
    if job.commands == Commands::Forbidden {
        let error = Diagnostic::error(format!("the project runs `{typed}`, and commands are forbidden"));
        return Err(
            error.help("if you trust this project file, leave out --no-commands and unset CRDFORGE_NO_COMMANDS")
        );
    }
    let mut printed_by = job.printed_by.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(printed) = printed_by.get(words) {
        return Ok(Arc::clone(printed));
    }
    let folder = std::path::absolute(job.root.join(".")).unwrap_or_default();
    // Where a relative path to a program starts differs between systems, so it is made absolute.
    let program = if Path::new(program).components().count() > 1 { folder.join(program) } else { program.into() };
    let output =
        Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output().map_err(|error| {
            Diagnostic::error(format!("cannot run `{typed}`: {error}"))
                .help("give the program and each argument as an item of the list; no shell reads them")
        })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<&str> = said.lines().collect();
        let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| format!("> {line}"));
        let help =
            std::iter::once("run it yourself in the project's folder, and mend what it says".to_owned()).chain(last);
        return Err(Diagnostic::error(format!("`{typed}` failed with {}", output.status)).help_lines(help));
    }
    let printed = Source::decode(format!("<{typed}>"), output.stdout)?;
    printed_by.insert(words.to_vec(), Arc::clone(&printed));
    Ok(printed)
}
