//! Runs every `tests/cases/**/*.txt`: a script, then the files that it starts with.
//!
//! ```text
//! # A comment.
//! use NAME                  copy in tests/fixtures/NAME
//! crdforge ARG... [< FILE]  run the binary, which must exit 0
//! 1: crdforge ARG...        ... or with this code
//! stdout TEXT, stderr TEXT  the last run printed TEXT; with `!` before it, did not
//! has FILE TEXT, !has ...   the file holds TEXT; `\n` in TEXT is a line break
//! same A B, !same A B       two files, or `stdout` and a file, are equal
//! same-data A B             ... as YAML data
//! at FILE PATH KEYWORD YAML a keyword at a schema path has this value; `properties` lists names
//! exists FILE, !exists FILE
//! save FILE                 keep the last standard output
//! replace FILE OLD NEW      edit a file
//! write FILE PART...        write the parts; `@NAME` is the text of that file
//! cp A B, rm FILE, link TARGET NAME, is-link NAME, cd FOLDER, env NAME VALUE, git ARG...
//! -- FILE --                the lines that follow are this file
//! ```
//!
//! Words are quoted as in a shell, and `$WORK` is the scratch folder. The cases in `kustomize` need that program or
//! kubectl, so they run only with `--ignored`.
//!
//! An exit code does not say why a run failed. So before the next run, a step without `!` must look at what a `1:` or
//! `2:` run printed: `stdout`, `stderr` or `save`, or a check that has `stdout` or `stderr` for its file.

#[cfg(unix)]
#[path = "support/manual.rs"]
mod manual;
mod support;

use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use serde::Deserialize;
use support::{Run, Sandbox, capture, copy, crdforge};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

fn main() {
    let pattern = format!("{}/cases/**/*.txt", glob::Pattern::escape(TESTS));
    let trials = glob::glob(&pattern).unwrap().map(Result::unwrap).map(|path| {
        let name = path.strip_prefix(format!("{TESTS}/cases")).unwrap().with_extension("");
        let trial = Trial::test(name.display().to_string(), move || Ok(run_case(&std::fs::read_to_string(path)?)?));
        trial.with_ignored_flag(name.starts_with("kustomize"))
    });
    #[cfg(unix)]
    let trials = trials.chain(manual::trials());
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn run_case(text: &str) -> Result<(), String> {
    let mut sections = vec![("", String::new())];
    for line in text.lines() {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            Some(name) => sections.push((name, String::new())),
            None => sections.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    let script = sections.remove(0).1;
    let mut case = Case::default();
    for name in script.lines().filter_map(|line| line.strip_prefix("use ")) {
        copy(&Path::new(TESTS).join("fixtures").join(name), &case.sandbox.path(""));
    }
    for (name, content) in &sections {
        case.sandbox.write(name, content);
    }
    // The line of the last run, if that failed and no step has looked at its output yet.
    let mut unchecked = None;
    for line in (1..).zip(script.lines()) {
        let words = shlex::split(line.1).ok_or(format!("line {}: unbalanced quotes", line.0))?;
        let work = case.sandbox.path(".").components().as_path().display().to_string().replace('\\', "/");
        let words: Vec<String> = words.iter().map(|word| word.replace("$WORK", &work)).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words[..] {
            ["crdforge" | "1:" | "2:", ..] if unchecked.is_some() => break,
            ["1:" | "2:", ..] => unchecked = Some(line),
            _ if checks_output(&words) => unchecked = None,
            _ => {}
        }
        case.step(&words).map_err(|problem| case.failure(line, &problem))?;
    }
    unchecked.map_or(Ok(()), |line| Err(case.failure(line, "no step checks what this failing run printed")))
}

/// Whether a step asks for something in the output of the last run.
fn checks_output(words: &[&str]) -> bool {
    match words {
        ["stdout" | "stderr", text @ ..] | ["has", "stdout" | "stderr", text @ ..] => !text.concat().is_empty(),
        ["same" | "same-data", files @ ..] => files.contains(&"stdout") || files.contains(&"stderr"),
        ["at", "stdout", ..] | ["save", _] => true,
        _ => false,
    }
}

#[derive(Default)]
struct Case {
    sandbox: Sandbox,
    folder: String,
    environment: Vec<(String, String)>,
    last: Run,
}

impl Case {
    fn failure(&self, (number, line): (usize, &str), problem: &str) -> String {
        let Run { stdout, stderr, .. } = &self.last;
        format!("line {number}: {line}\n{problem}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }

    fn step(&mut self, words: &[&str]) -> Result<(), String> {
        let text = |words: &[&str]| words.join(" ").replace("\\n", "\n");
        let (verb, wanted) =
            words.first().map_or(("", true), |verb| (verb.trim_start_matches('!'), !verb.starts_with('!')));
        let check =
            |holds: bool, detail: String| if holds == wanted { Ok(()) } else { Err(format!("failed\n{detail}")) };
        match (verb, words.get(1..).unwrap_or_default()) {
            ("" | "use", _) => {}
            ("crdforge", arguments) => return self.run(0, arguments),
            ("1:", ["crdforge", arguments @ ..]) => return self.run(1, arguments),
            ("2:", ["crdforge", arguments @ ..]) => return self.run(2, arguments),
            ("stdout" | "stderr", expected) => {
                return check(self.content(verb).contains(&text(expected)), String::new());
            }
            ("has", [file, expected @ ..]) => {
                return check(self.content(file).contains(&text(expected)), self.content(file));
            }
            ("same", [left, right]) => {
                let (left, right) = (self.content(left), self.content(right));
                return check(left == right, similar::TextDiff::from_lines(&left, &right).unified_diff().to_string());
            }
            ("same-data", [left, right]) => {
                return check(documents(&self.content(left)) == documents(&self.content(right)), self.content(left));
            }
            ("at", [file, path, keyword, expected @ ..]) => {
                let found = keyword_at(&documents(&self.content(file))[0], path, keyword)?;
                return check(documents(&text(expected)).pop().unwrap_or_default() == found, format!("{found:?}"));
            }
            ("exists", [file]) => return check(self.sandbox.path(file).exists(), String::new()),
            ("is-link", [file]) => return check(self.sandbox.path(file).is_symlink(), String::new()),
            ("save", [file]) => self.sandbox.write(file, &self.last.stdout),
            ("replace", [file, old, new]) => {
                check(self.content(file).contains(&text(&[old])), self.content(file))?;
                self.sandbox.write(file, self.content(file).replace(&text(&[old]), &text(&[new])));
            }
            ("write", [file, parts @ ..]) => {
                let part = |part: &&str| part.strip_prefix('@').map_or(text(&[part]), |name| self.content(name));
                self.sandbox.write(file, parts.iter().map(part).collect::<String>());
            }
            ("cp", [from, to]) => copy(&self.sandbox.path(from), &self.sandbox.path(to)),
            ("rm", [file]) => {
                let path = self.sandbox.path(file);
                std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
            }
            ("link", [target, name]) => link(target, &self.sandbox.path(name)),
            ("cd", [folder]) => self.folder = folder.to_string(),
            ("env", [name, value]) => self.environment.push((name.to_string(), value.to_string())),
            ("git", arguments) => {
                let identity =
                    ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
                let folder = self.sandbox.path(&self.folder);
                capture(Command::new("git").current_dir(folder).args(identity).args(arguments), b"").expect(0);
            }
            _ => return Err("unknown step".to_owned()),
        }
        Ok(())
    }

    fn run(&mut self, code: i32, arguments: &[&str]) -> Result<(), String> {
        self.last = match arguments {
            _ if self.folder.is_empty() && self.environment.is_empty() && !arguments.contains(&"<") => {
                self.sandbox.run(arguments)
            }
            [arguments @ .., "<", file] => self.run_with(arguments, &self.content(file)),
            _ => self.run_with(arguments, ""),
        };
        if self.last.code == code { Ok(()) } else { Err(format!("exit {}, not {code}", self.last.code)) }
    }

    fn run_with(&self, arguments: &[&str], input: &str) -> Run {
        let mut command = crdforge(&self.sandbox.path(&self.folder));
        capture(command.envs(self.environment.iter().cloned()).args(arguments), input.as_bytes())
    }

    fn content(&self, name: &str) -> String {
        match name {
            "stdout" => self.last.stdout.clone(),
            "stderr" => self.last.stderr.clone(),
            file => self.sandbox.read(file),
        }
    }
}

fn documents(text: &str) -> Vec<serde_yaml::Value> {
    let all =
        serde_yaml::Deserializer::from_str(text).map(|document| serde_yaml::Value::deserialize(document).unwrap());
    all.filter(|document| !document.is_null()).collect()
}

fn keyword_at(crd: &serde_yaml::Value, path: &str, keyword: &str) -> Result<serde_yaml::Value, String> {
    let mut schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    for step in path.replace("[*]", ".*").split('.').filter(|step| !step.is_empty()) {
        let element = || schema.get("items").or(schema.get("additionalProperties"));
        schema = if step == "*" { element() } else { schema["properties"].get(step) }.ok_or(format!("no {step}"))?;
    }
    Ok(match &schema[keyword] {
        serde_yaml::Value::Mapping(properties) if keyword == "properties" => properties.keys().cloned().collect(),
        value => value.clone(),
    })
}

fn link(target: &str, name: &Path) {
    std::fs::create_dir_all(name.parent().unwrap()).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, name).unwrap();
    #[cfg(windows)]
    {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        let target = target.replace('/', "\\");
        let is_folder = name.with_file_name(&target).is_dir();
        if is_folder { symlink_dir(target, name) } else { symlink_file(target, name) }.unwrap();
    }
}
