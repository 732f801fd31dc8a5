//! Hands the generators that write Go code to a real controller-gen.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::display_path;
use crate::types::compat::Release;

/// The programs that this job has been through, in the form of PATH. A wrapper script may lead back
/// to crdforge, which then goes on to the next.
const TRIED: &str = "CRDFORGE_PASSED_THROUGH";

pub struct ControllerGen {
    program: PathBuf,
    tried: Vec<PathBuf>,
}

impl ControllerGen {
    /// The one that is named, or else the first on PATH that is not crdforge.
    pub fn find(named: Option<&Path>) -> Result<ControllerGen> {
        let listed = |name: &str| env::var_os(name).map_or(Vec::new(), |list| env::split_paths(&list).collect());
        let name = named.unwrap_or(Path::new("controller-gen"));
        let places: Vec<PathBuf> = match name.components().count() {
            1 => listed("PATH").iter().map(|folder| folder.join(name)).collect(),
            _ => vec![name.to_owned()],
        };
        let tried = listed(TRIED);
        let mut impostor = None;
        for place in places.into_iter().filter_map(executable) {
            if !tried.contains(&identity(&place)) && !is_this_program(&place) {
                return Ok(ControllerGen { program: place, tried });
            }
            impostor.get_or_insert(place);
        }
        Err(Diagnostic::error(match (impostor, named) {
            (Some(place), _) => format!("{} leads back to crdforge", display_path(&place)),
            (None, Some(name)) => format!("there is no program at {}", name.display()),
            (None, None) => "there is none on PATH".to_owned(),
        }))
    }

    /// A warning, if the program says that it is another release. A build from a checkout names none.
    pub fn other_release(&self, wanted: Release, generators: &str) -> Option<Diagnostic> {
        let output = Command::new(&self.program).arg("--version").output().ok()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let version = printed.lines().find_map(|line| line.strip_prefix("Version: "))?.trim();
        if !version.starts_with('v') || version == wanted.stamp() {
            return None;
        }
        let name = display_path(&self.program);
        let message =
            format!("{generators} is passed on to {name}, which is controller-gen {version} and not {wanted}");
        let help = format!("install controller-gen {wanted}, and name it with --controller-gen");
        Some(Diagnostic::of(code::PASSED_TO_OTHER_RELEASE, message).help(help))
    }

    /// It shares our standard streams.
    pub fn run(mut self, words: &[String]) -> Result<()> {
        let name = display_path(&self.program);
        self.tried.push(identity(&self.program));
        let tried =
            env::join_paths(self.tried).map_err(|error| Diagnostic::error(format!("cannot run {name}: {error}")))?;
        match Command::new(&self.program).args(words).env(TRIED, tried).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Diagnostic::error(format!("{name} failed with {status}"))),
            Err(error) => Err(Diagnostic::io("run", &self.program, &error)),
        }
    }
}

/// Links are not followed: a version manager tells its tools apart by the name of the link.
fn identity(program: &Path) -> PathBuf {
    std::path::absolute(program).unwrap_or_else(|_| program.to_owned())
}

fn executable(mut path: PathBuf) -> Option<PathBuf> {
    if !path.is_file() {
        path.as_mut_os_string().push(env::consts::EXE_SUFFIX);
    }
    let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    #[cfg(unix)]
    let may_run = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = metadata.len() > 0;
    may_run.then_some(path)
}

/// A link to the running program, or a copy of it.
fn is_this_program(path: &Path) -> bool {
    let Ok(ours) = env::current_exe() else { return false };
    let length = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    length(path) == length(&ours) && std::fs::read(path).ok() == std::fs::read(&ours).ok()
}

/// A command as one would type it into a shell.
pub fn typed(program: &str, words: &[String]) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./:=,+@%".contains(letter);
    words.iter().fold(program.to_owned(), |line, word| match word.chars().all(is_plain) {
        true => format!("{line} {word}"),
        false => format!("{line} '{}'", word.replace('\'', r"'\''")),
    })
}
