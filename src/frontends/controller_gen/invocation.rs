//! controller-gen's command line: generators, `paths=`, output rules and `typeOverrides=`.

use std::path::PathBuf;

use serde_json::Value;

use crate::generators::{self, Definition, GENERATORS};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::types::compat::Release;
use crate::types::marker::Kind::{List, Str};
use crate::types::marker::{Argument, Arguments, candidate_names, parse_arguments};

#[derive(Clone)]
pub enum Output {
    Nothing,
    Stdout,
    Folder(PathBuf),
    /// Manifests go into `config`. Go code goes into `code`, or else into the package that it belongs to.
    Artifacts {
        config: PathBuf,
        code: Option<PathBuf>,
    },
}

pub struct Call {
    pub generator: &'static Definition,
    pub arguments: Value,
    pub output: Output,
}

#[derive(Default)]
pub struct Invocation {
    pub calls: Vec<Call>,
    pub paths: Vec<String>,
    pub overrides: Option<PathBuf>,
}

struct OutputRule {
    /// `None` is for every generator that has no rule of its own.
    generator: Option<&'static str>,
    output: Output,
}

impl Invocation {
    pub fn parse(words: &[String]) -> Result<Invocation> {
        let mut invocation = Invocation::default();
        let mut rules = Vec::new();
        for word in words {
            invocation.add(word.strip_prefix('+').unwrap_or(word), &mut rules)?;
        }
        for call in &mut invocation.calls {
            let rule_for = |owner: Option<&str>| rules.iter().rfind(|rule| rule.generator == owner);
            if let Some(rule) = rule_for(Some(call.generator.name)).or_else(|| rule_for(None)) {
                call.output = rule.output.clone();
            }
        }
        if let Some(name) = rules.iter().filter_map(|rule| rule.generator).find(|name| !invocation.runs(name)) {
            return Err(Diagnostic::error(format!("there is an output rule for `{name}`, which is not run"))
                .help(format!("add `{name}`, or remove the rule")));
        }
        Ok(invocation)
    }

    pub fn runs(&self, name: &str) -> bool {
        self.calls.iter().any(|call| call.generator.name == name)
    }

    fn add(&mut self, word: &str, rules: &mut Vec<OutputRule>) -> Result<()> {
        for name in candidate_names(word) {
            match name.split(':').collect::<Vec<_>>()[..] {
                ["paths"] => {
                    let paths = arguments(word, name, &Arguments::One(List(&Str)))?;
                    self.paths
                        .extend(paths.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
                    return Ok(());
                }
                ["typeOverrides"] => {
                    self.overrides = Some(path(&arguments(word, name, &Arguments::One(Str))?));
                    return Ok(());
                }
                ["output", rule] => {
                    let Some(output) = output(word, name, rule)? else { continue };
                    rules.push(OutputRule { generator: None, output });
                    return Ok(());
                }
                ["output", owner, rule] => {
                    let Some(generator) = generators::named(owner) else { continue };
                    let Some(output) = output(word, name, rule)? else { continue };
                    rules.push(OutputRule { generator: Some(generator.name), output });
                    return Ok(());
                }
                _ => {
                    let Some(generator) = generators::named(name) else { continue };
                    return self.add_call(word, generator);
                }
            }
        }
        Err(unknown_word(word))
    }

    fn add_call(&mut self, word: &str, generator: &'static Definition) -> Result<()> {
        let name = generator.name;
        if self.runs(name) {
            let error = Diagnostic::error(format!("`{name}` is given twice"));
            return Err(error.help("join the two, with commas between their arguments"));
        }
        let arguments = arguments(word, name, &generator.arguments)?;
        let output = Output::Artifacts { config: PathBuf::from("config").join(name), code: None };
        self.calls.push(Call { generator, arguments, output });
        Ok(())
    }
}

/// What follows `name` in `word`.
fn arguments(word: &str, name: &str, grammar: &Arguments) -> Result<Value> {
    // The newest grammar, whatever the release: it takes `C:\dir` without quotes.
    parse_arguments(&word[name.len()..], grammar, Release::NEWEST).map_err(|problem| {
        Diagnostic::error(format!("malformed option `{word}`: {problem}")).help(format!("write {name}{grammar}"))
    })
}

fn path(argument: &Value) -> PathBuf {
    PathBuf::from(argument.as_str().unwrap_or_default())
}

/// `None` if there is no rule of that name.
fn output(word: &str, name: &str, rule: &str) -> Result<Option<Output>> {
    const ARTIFACTS: Arguments =
        Arguments::Named(&[Argument::required("config", Str), Argument::optional("code", Str)]);
    Ok(Some(match rule {
        "none" => arguments(word, name, &Arguments::None).map(|_| Output::Nothing)?,
        "stdout" => arguments(word, name, &Arguments::None).map(|_| Output::Stdout)?,
        "dir" => Output::Folder(path(&arguments(word, name, &Arguments::One(Str))?)),
        "artifacts" => {
            let folders = arguments(word, name, &ARTIFACTS)?;
            let code = Some(path(&folders["code"])).filter(|code| !code.as_os_str().is_empty());
            Output::Artifacts { config: path(&folders["config"]), code }
        }
        _ => return Ok(None),
    }))
}

fn unknown_word(word: &str) -> Diagnostic {
    const OPTIONS: [&str; 3] = ["paths", "typeOverrides", "output"];
    const COMMANDS: [&str; 10] =
        ["generate", "check", "accept", "patch", "diff", "validate", "lint", "size", "explain", "init"];
    let error = Diagnostic::error(format!("unknown command or option `{word}`"));
    let head = word.split([':', '=']).next().unwrap_or(word);
    if head == "output" {
        return error
            .help("an output rule is output[:GENERATOR]: and then dir=DIR, artifacts:config=DIR, stdout or none");
    }
    let known = GENERATORS.iter().map(|generator| generator.name).chain(OPTIONS).chain(COMMANDS);
    error.help("`crdforge --help` lists them").suggest(head, known.filter(|name| *name != head))
}
