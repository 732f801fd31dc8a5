//! Reads Makefiles, shell scripts and `//go:generate` lines, without running them, for their controller-gen commands.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::paths;

/// A variable's value may name other variables, to this depth.
const EXPANSION_ROUNDS: usize = 8;
const LONGEST_EXPANSION: usize = 1 << 16;
/// The variable that holds the script's own folder, which is what `$(dirname ...)` nearly always asks for.
const OWN_FOLDER: &str = "dirname $0";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Make,
    Shell,
    /// Only the `//go:generate` lines of a Go file.
    GoGenerate,
}

pub struct Script {
    /// From the root, with `/`.
    pub path: String,
    pub language: Language,
    pub text: String,
}

/// One command of a script, with its variables filled in.
pub struct Line {
    /// The path of its script.
    pub script: String,
    pub text: String,
    /// The folders that it may run in, the likeliest first.
    pub folders: Vec<String>,
}

/// One run of controller-gen.
pub struct Call {
    /// What follows the program's name.
    pub words: Vec<String>,
    /// Where a `cd` before it leads.
    pub entered: Option<String>,
    /// The file that its output, or that of the pipe, is sent to.
    pub redirect: Option<String>,
}

type Variables = FxHashMap<String, String>;

/// The commands of all scripts, in order. `homes` are the folders with a Makefile or a go.mod.
pub fn lines(scripts: &[Script], homes: &[String]) -> Vec<Line> {
    let home_of = |script: &Script| {
        let around = homes.iter().filter(|home| paths::is_inside(&script.path, home));
        around.max_by_key(|home| home.len()).cloned().unwrap_or_else(|| paths::ROOT.to_owned())
    };
    // Make's files include one another in ways that only Make can follow, so those of one Makefile share variables.
    let mut of_make: FxHashMap<String, Variables> = FxHashMap::default();
    let mut make_files: Vec<&Script> = scripts.iter().filter(|script| script.language == Language::Make).collect();
    make_files.sort_by_key(|script| script.path.ends_with(".mk"));
    for script in make_files {
        let variables = of_make.entry(home_of(script)).or_default();
        for line in logical_lines(script).iter().filter(|line| !line.starts_with('\t')) {
            assign(line, Language::Make, variables);
        }
    }
    let mut lines = Vec::new();
    for script in scripts {
        let home = home_of(script);
        let own_folder = paths::parent(&script.path).to_owned();
        let mut variables = match of_make.get(&home) {
            Some(known) if script.language == Language::Make => known.clone(),
            _ => Default::default(),
        };
        variables.insert(OWN_FOLDER.to_owned(), own_folder.clone());
        let folders = match script.language {
            Language::Make => vec![home, paths::ROOT.to_owned()],
            Language::Shell => vec![home, paths::ROOT.to_owned(), own_folder],
            Language::GoGenerate => vec![own_folder],
        };
        for line in logical_lines(script) {
            if script.language == Language::Shell {
                assign(&line, Language::Shell, &mut variables);
            }
            let text = expand(line.trim(), script.language, &variables);
            lines.push(Line { script: script.path.clone(), text, folders: folders.clone() });
        }
    }
    lines
}

/// Continuations are joined, and comments are left out.
fn logical_lines(script: &Script) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut is_continued = false;
    for line in script.text.lines() {
        let content = line.strip_suffix('\\').unwrap_or(line);
        match lines.last_mut() {
            Some(open) if is_continued => open.extend([" ", content.trim_start()]),
            _ => lines.push(content.to_owned()),
        }
        is_continued = line.ends_with('\\');
    }
    match script.language {
        Language::GoGenerate => lines.retain(|line| line.starts_with("//go:generate")),
        _ => lines.retain(|line| !line.trim_start_matches([' ', '\t', '@']).starts_with('#')),
    }
    lines
}

/// In Make the first assignment is kept, since later ones mostly stand in a condition. In a shell the latest is.
fn assign(line: &str, language: Language, variables: &mut Variables) {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        // In Make, a target may stand before a variable of its own.
        let pattern = r"^(?:[\w./-]+: +)?[ \t]*(?:(?:export|override|readonly|local|declare(?: -[a-z]+)?) +)*([A-Za-z0-9_.-]+)[ \t]*([:?+]*)=(.*)";
        Regex::new(pattern).expect("valid")
    });
    let Some((_, [name, operator, value])) = ASSIGNMENT.captures(line).map(|found| found.extract()) else { return };
    let value = value.split(" #").next().unwrap_or_default().trim();
    if language == Language::Shell {
        let value = expand(value, language, variables).replace(['"', '\''], "");
        variables.insert(name.to_owned(), value);
    } else if operator == "+" {
        variables.entry(name.to_owned()).or_default().extend([" ", value]);
    } else {
        variables.entry(name.to_owned()).or_insert_with(|| value.to_owned());
    }
}

/// What cannot be known without running something is mostly the repository's root, so it becomes `.`.
fn expand(line: &str, language: Language, variables: &Variables) -> String {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$(?:\(([^()]*)\)|\{([^{}]*)\}|([A-Za-z_][A-Za-z0-9_]*))").expect("valid"));
    let value = |found: &Captures| -> String {
        let inner = found.iter().skip(1).flatten().next().map_or("", |inner| inner.as_str());
        let (name, default) = inner.split_once(":-").or(inner.split_once(":=")).unwrap_or((inner, "."));
        match variables.get(if name.starts_with("dirname ") { OWN_FOLDER } else { name }) {
            // Its value is a path or a container, and only its name says for sure what it is.
            _ if name.to_lowercase().replace('_', "-").ends_with("controller-gen") => "controller-gen".to_owned(),
            Some(value) => value.clone(),
            // `$(\` at the end of a line is Make's way to continue it without a space.
            None if language == Language::Make && name.trim().is_empty() => String::new(),
            None => default.to_owned(),
        }
    };
    let mut line = line.to_owned();
    for _ in 0..EXPANSION_ROUNDS {
        if !line.contains('$') || line.len() > LONGEST_EXPANSION {
            break;
        }
        line = REFERENCE.replace_all(&line, value).into_owned();
    }
    line
}

impl Line {
    /// A line may chain several with `&&` or `;`.
    pub fn calls(&self) -> Vec<Call> {
        let mut calls: Vec<Call> = Vec::new();
        let words = if is_our_program(&self.text) { shlex::split(&self.text).unwrap_or_default() } else { Vec::new() };
        let mut entered = None;
        for command in words.split_inclusive(|word| word == "&&" || word == "||" || word.ends_with(';')) {
            let command: Vec<&str> = command.iter().map(|word| word.trim_end_matches([';', ')'])).collect();
            if let [first, folder, ..] = command[..]
                && matches!(first.trim_start_matches(['@', '(']), "cd" | "pushd")
            {
                entered = Some(folder.to_owned());
            }
            let end = command.iter().position(|word| *word == "|" || word.starts_with('>')).unwrap_or(command.len());
            let is_program =
                |word: &&str| is_our_program(word.rsplit('/').next().unwrap_or_default()) && !word.contains('=');
            let Some(program) = command[..end].iter().position(is_program) else { continue };
            calls.push(Call {
                words: command[program + 1..end].iter().map(|word| (*word).to_owned()).collect(),
                entered: entered.clone(),
                redirect: redirect(&command[end..]),
            });
        }
        calls
    }
}

fn is_our_program(text: &str) -> bool {
    text.contains("controller-gen") || text.contains("crdforge")
}

fn redirect(words: &[&str]) -> Option<String> {
    let at = words.iter().rposition(|word| word.starts_with('>'))?;
    let attached = words[at].trim_start_matches('>');
    let file = if attached.is_empty() { *words.get(at + 1)? } else { attached };
    Some(file.to_owned())
}
