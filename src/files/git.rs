//! Files as they were in a git revision.
//!
//! Git's arguments are fixed. Revisions and paths go to its standard input, so none can become an option.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::text::source::Source;

/// A file of a revision.
pub struct File {
    /// Its path below the folder that was named; empty if it was named itself.
    pub relative: String,
    name: String,
    /// What to ask git for.
    request: String,
}

pub struct Repository {
    git: Child,
    answers: BufReader<ChildStdout>,
}

struct Object {
    id: String,
    is_folder: bool,
    content: Vec<u8>,
}

/// The revision and the path in `v1.2.0:crds`. `None` for anything on disk, and for a Windows drive.
pub fn split(argument: &str) -> Option<(&str, &str)> {
    let is_on_disk = Path::new(argument).is_absolute() || Path::new(argument).exists();
    argument.split_once(':').filter(|_| !is_on_disk)
}

impl Repository {
    /// The repository around the working directory.
    pub fn open() -> Result<Repository> {
        let cannot_run = |error: String| {
            Diagnostic::error(format!("cannot run git: {error}")).help("reading REVISION:PATH needs git on PATH")
        };
        let mut git = Command::new("git")
            .args(["cat-file", "--batch", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_run(error.to_string()))?;
        let answers = git.stdout.take().ok_or_else(|| cannot_run("it has no output".to_owned()))?;
        Ok(Repository { git, answers: BufReader::new(answers) })
    }

    /// The files that a path or glob names, looked for from the working directory and then from the root.
    pub fn list(&mut self, revision: &str, path: &str) -> Result<Vec<File>> {
        let Some(tree) = self.object(&format!("{revision}^{{tree}}"))? else {
            let message = format!("`{revision}:{path}` is not a file, and git knows no revision `{revision}`");
            return Err(Diagnostic::error(message).help("name a commit, branch or tag; a shallow clone may lack it"));
        };
        let (base, pattern) = match path.find(['*', '?', '[']) {
            Some(wildcard) => path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1)),
            None => (path, ""),
        };
        let base = base.trim_end_matches('/');
        let missing = || {
            Diagnostic::error(format!("revision `{revision}` has no `{path}`")).help("see `git ls-tree -r REVISION`")
        };
        for request in [format!("{}:./{base}", tree.id), format!("{}:{base}", tree.id)] {
            let Some(object) = self.object(&request)? else { continue };
            let name = format!("{revision}:{base}");
            if !object.is_folder {
                return Ok(vec![File { relative: String::new(), name, request }]);
            }
            let mut files = self.files_below(object, &name, &request)?;
            if !pattern.is_empty() {
                keep_matches(&mut files, pattern)?;
            }
            return if files.is_empty() { Err(missing()) } else { Ok(files) };
        }
        Err(missing())
    }

    pub fn read(&mut self, file: &File) -> Result<Arc<Source>> {
        match self.object(&file.request)? {
            Some(object) if !object.is_folder => Source::decode(file.name.clone(), object.content),
            _ => Err(Diagnostic::error(format!("{} is a link to no file of that revision", file.name))
                .help("name the file that it points to")),
        }
    }

    /// Hidden entries and submodules are passed over, and a folder that repeats is entered once.
    fn files_below(&mut self, top: Object, name: &str, request: &str) -> Result<Vec<File>> {
        let below = |base: &str, relative: &str| match base.ends_with([':', '/']) {
            true => format!("{base}{relative}"),
            false => format!("{base}/{relative}"),
        };
        let (mut files, mut entered) = (Vec::new(), FxHashSet::default());
        let mut folders = vec![(String::new(), top)];
        while let Some((prefix, folder)) = folders.pop() {
            for (mode, entry, id) in entries(&folder).filter(|(_, entry, _)| !entry.starts_with('.')) {
                let relative = format!("{prefix}{entry}");
                let request = match mode.as_str() {
                    "40000" if entered.insert(id.clone()) => {
                        folders.extend(self.object(&id)?.map(|folder| (format!("{relative}/"), folder)));
                        continue;
                    }
                    "40000" | "160000" => continue,
                    // Git follows a link only when it is asked by path.
                    "120000" => below(request, &relative),
                    _ => id,
                };
                files.push(File { name: below(name, &relative), relative, request });
            }
        }
        files.sort_by(|left, right| left.relative.cmp(&right.relative));
        Ok(files)
    }

    /// `None` if git has no such object.
    fn object(&mut self, request: &str) -> Result<Option<Object>> {
        if request.contains(['\n', '\r', '\0']) {
            return Ok(None);
        }
        let mut header = String::new();
        let asked = self.git.stdin.as_mut().is_some_and(|git| git.write_all(format!("{request}\n").as_bytes()).is_ok());
        if !asked || self.answers.read_line(&mut header).unwrap_or(0) == 0 {
            return Err(self.failure());
        }
        // An answer that has content ends in its size; the others end in "missing" or "ambiguous".
        let words: Vec<&str> = header.split_whitespace().collect();
        let Some(size) = words.last().and_then(|size| size.parse::<usize>().ok()) else { return Ok(None) };
        if size > limits::FILE_SIZE.max {
            return Err(limits::FILE_SIZE.exceeded().in_file(request));
        }
        let mut content = vec![0; size + 1];
        self.answers.read_exact(&mut content).map_err(|_| self.failure())?;
        content.pop();
        Ok(match words[..] {
            [id, kind, _] => Some(Object { id: id.to_owned(), is_folder: kind == "tree", content }),
            _ => None,
        })
    }

    fn failure(&mut self) -> Diagnostic {
        drop(self.git.stdin.take());
        let mut said = String::new();
        if let Some(stderr) = &mut self.git.stderr {
            let _ = stderr.read_to_string(&mut said);
        }
        let reason = said.lines().next().unwrap_or("it stopped").trim_start_matches("fatal: ");
        Diagnostic::error(format!("git cannot read the revision: {reason}"))
            .help("an argument with a colon that is not a file is read as REVISION:PATH, in the current repository")
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

/// A glob names the files that it matches, and all that lies in the folders that it matches.
fn keep_matches(files: &mut Vec<File>, pattern: &str) -> Result<()> {
    let glob = glob::Pattern::new(pattern)
        .map_err(|error| Diagnostic::error(format!("`{pattern}` is not a valid glob: {}", error.msg)))?;
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    files.retain_mut(|file| {
        let matched = Path::new(&file.relative)
            .ancestors()
            .find(|path| !path.as_os_str().is_empty() && glob.matches_path_with(path, options));
        let Some(length) = matched.map(|path| path.as_os_str().len()) else { return false };
        file.relative = file.relative[length..].trim_start_matches('/').to_owned();
        true
    });
    Ok(())
}

/// The mode, name and id of each entry of a tree object.
fn entries(tree: &Object) -> impl Iterator<Item = (String, String, String)> {
    let mut rest = tree.content.as_slice();
    std::iter::from_fn(move || {
        let (label, after) = rest.split_at(memchr::memchr(0, rest)?);
        let (id, after) = after[1..].split_at_checked(tree.id.len() / 2)?;
        rest = after;
        let label = String::from_utf8_lossy(label);
        let (mode, name) = label.split_once(' ')?;
        Some((mode.to_owned(), name.to_owned(), id.iter().map(|byte| format!("{byte:02x}")).collect()))
    })
}
