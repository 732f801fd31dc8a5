//! The objects of one git repository, asked for one at a time from a running `git cat-file`.
//!
//! Git's options are fixed. Revisions go to its standard input, so none can become an option.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;

pub struct Store {
    git: Child,
    answers: BufReader<ChildStdout>,
}

pub struct Object {
    pub id: String,
    pub content: Vec<u8>,
}

/// One entry of a tree object.
pub struct TreeEntry {
    pub mode: Mode,
    pub name: String,
    pub id: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    File,
    Folder,
    Link,
    /// Its id is that of a commit in another repository.
    Submodule,
}

/// Git for the repository around a folder, or else around the working directory.
fn git_in(folder: Option<&Path>) -> Command {
    let mut command = Command::new("git");
    if let Some(folder) = folder {
        // A hook has this variable set, with which git would take the folder for the root.
        command.current_dir(Path::new(".").join(folder)).env_remove("GIT_DIR");
    }
    command
}

/// What git prints, without the last line feed.
pub fn ask(folder: Option<&Path>, arguments: &[&str]) -> Result<String> {
    let output = git_in(folder).args(arguments).output().map_err(cannot_run)?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\n', '\r']).to_owned())
}

impl Store {
    /// The repository of the checkout at this path, or else the one around `folder`.
    pub fn open(folder: Option<&Path>, checkout: Option<&Path>) -> Result<Store> {
        let mut command = git_in(folder);
        if let Some(checkout) = checkout {
            command.env("GIT_DIR", checkout.join(".git"));
        }
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut git = command.spawn().map_err(cannot_run)?;
        let answers = git.stdout.take().expect("standard output is piped");
        Ok(Store { git, answers: BufReader::new(answers) })
    }

    /// `None` if git has no such object.
    pub fn object(&mut self, request: &str) -> Result<Option<Object>> {
        if request.contains(['\n', '\r', '\0']) {
            return Ok(None);
        }
        let mut header = String::new();
        let asked = self.git.stdin.as_mut().is_some_and(|git| git.write_all(format!("{request}\n").as_bytes()).is_ok());
        if !asked || self.answers.read_line(&mut header).unwrap_or(0) == 0 {
            return Err(self.last_words());
        }
        // An answer that has content is "ID TYPE SIZE". The others end in "missing" or "ambiguous".
        let [id, _, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<usize>() else { return Ok(None) };
        if size > limits::FILE_SIZE.max {
            return Err(limits::FILE_SIZE.exceeded().in_file(request));
        }
        // A line feed follows the content.
        let mut content = vec![0; size + 1];
        self.answers.read_exact(&mut content).map_err(|_| self.last_words())?;
        content.pop();
        Ok(Some(Object { id: id.to_owned(), content }))
    }

    fn last_words(&mut self) -> Diagnostic {
        drop(self.git.stdin.take());
        let mut said = String::new();
        if let Some(stderr) = &mut self.git.stderr {
            let _ = stderr.read_to_string(&mut said);
        }
        failure(&said)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

impl Object {
    /// The entries of a tree object. Each is a mode, a space, a name, a NUL and the bytes of an id.
    pub fn tree_entries(&self) -> Vec<TreeEntry> {
        let id_length = self.id.len() / 2;
        let mut entries = Vec::new();
        let mut rest = self.content.as_slice();
        while let Some(nul) = memchr::memchr(0, rest)
            && let Some((id, after)) = rest[nul + 1..].split_at_checked(id_length)
        {
            let label = String::from_utf8_lossy(&rest[..nul]);
            let (mode, name) = label.split_once(' ').unwrap_or_default();
            let mode = match mode {
                "40000" | "040000" => Mode::Folder,
                "120000" => Mode::Link,
                "160000" => Mode::Submodule,
                _ => Mode::File,
            };
            let id = id.iter().map(|byte| format!("{byte:02x}")).collect();
            entries.push(TreeEntry { mode, name: name.to_owned(), id });
            rest = after;
        }
        entries
    }
}

fn cannot_run(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot run git: {error}")).help("reading REVISION:PATH needs git on PATH")
}

fn failure(said: &str) -> Diagnostic {
    let reason = said.lines().next().unwrap_or("it stopped").trim_start_matches("fatal: ");
    Diagnostic::error(format!("git cannot read the revision: {reason}"))
        .help("an argument with a colon that is not a file is read as REVISION:PATH, in the current repository")
}

/// The files and folders below the working directory that git ignores. There are none without git.
pub fn ignored() -> Vec<std::path::PathBuf> {
    let listing = Command::new("git")
        .args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
        .output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).split_terminator('\0').map(|path| Path::new(".").join(path)).collect()
}
