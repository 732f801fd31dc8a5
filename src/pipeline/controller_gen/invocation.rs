//! controller-gen's command line: generators, `paths=`, output rules and `typeOverrides=`.

use std::path::PathBuf;

use serde_json::Value;

use crate::text::diagnostic::{Diagnostic, Result};
use crate::types::compat::Release;
use crate::types::marker::Kind::{Bool, Int, List, Str};
use crate::types::marker::{Argument, Arguments, candidate_names, parse_arguments};

pub struct Generator {
    pub name: &'static str,
    /// `None` if it is passed on to controller-gen.
    pub arguments: Option<Arguments>,
    pub help: &'static str,
}

const fn optional(name: &'static str, kind: crate::types::marker::Kind) -> Argument {
    Argument::optional(name, kind)
}

#[rustfmt::skip]
pub static GENERATORS: &[Generator] = &[
    Generator { name: "crd", help: "Writes a CRD for each kind.", arguments: Some(Arguments::Named(&[
        optional("maxDescLen", Int), optional("allowDangerousTypes", Bool), optional("ignoreUnexportedFields", Bool),
        optional("generateEmbeddedObjectMeta", Bool), optional("crdVersions", List(&Str)), optional("headerFile", Str),
        optional("year", Str), optional("deprecatedV1beta1CompatibilityPreserveUnknownFields", Bool),
        optional("trivialVersions", Bool), optional("preserveUnknownFields", Bool),
    ])) },
    Generator { name: "schemapatch", help: "Replaces the schemas in existing CRD manifests.", arguments: Some(Arguments::Named(&[
        Argument::required("manifests", Str), optional("maxDescLen", Int), optional("generateEmbeddedObjectMeta", Bool),
        optional("allowDangerousTypes", Bool), optional("ignoreUnexportedFields", Bool),
    ])) },
    Generator { name: "rbac", help: "Writes the roles that +kubebuilder:rbac markers ask for.", arguments: Some(Arguments::Named(&[
        Argument::required("roleName", Str), optional("fileName", Str), optional("headerFile", Str), optional("year", Str),
    ])) },
    Generator { name: "webhook", help: "Writes the configurations that +kubebuilder:webhook markers ask for.", arguments: Some(Arguments::Named(&[
        optional("headerFile", Str), optional("year", Str),
    ])) },
    Generator { name: "object", help: "Passed on to controller-gen.", arguments: None },
    Generator { name: "applyconfiguration", help: "Passed on to controller-gen.", arguments: None },
];

#[derive(Clone)]
pub enum Output {
    Nothing,
    Stdout,
    Folder(PathBuf),
}

pub struct Call {
    pub generator: &'static Generator,
    pub arguments: Value,
    pub output: Output,
}

#[derive(Default)]
pub struct Invocation {
    pub calls: Vec<Call>,
    pub paths: Vec<String>,
    pub overrides: Option<PathBuf>,
    words: Vec<(String, Reader)>,
}

/// Which program a word of the command line is for.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Crdforge,
    ControllerGen,
    Both,
}

impl Generator {
    fn reader(&self) -> Reader {
        if self.arguments.is_some() { Reader::Crdforge } else { Reader::ControllerGen }
    }
}

impl Invocation {
    pub fn parse(words: &[String]) -> Result<Invocation> {
        let mut invocation = Invocation::default();
        let mut outputs = Vec::new();
        for word in words {
            let reader = invocation.add(word.strip_prefix('+').unwrap_or(word), &mut outputs)?;
            invocation.words.push((word.clone(), reader));
        }
        for call in &mut invocation.calls {
            let rule_for = |owner: Option<&str>| outputs.iter().rfind(|(name, _)| *name == owner);
            if let Some((_, output)) = rule_for(Some(call.generator.name)).or_else(|| rule_for(None)) {
                call.output = output.clone();
            }
        }
        if let Some(name) = outputs.iter().filter_map(|(name, _)| *name).find(|name| !invocation.runs(name)) {
            return Err(Diagnostic::error(format!("there is an output rule for `{name}`, which is not run"))
                .help(format!("add `{name}`, or remove the rule")));
        }
        Ok(invocation)
    }

    pub fn runs(&self, name: &str) -> bool {
        self.calls.iter().any(|call| call.generator.name == name)
    }

    pub fn has_native(&self) -> bool {
        self.calls.iter().any(|call| call.generator.reader() == Reader::Crdforge)
    }

    /// The generators that need a real controller-gen.
    pub fn passed_on(&self) -> Vec<&'static str> {
        let generators = self.calls.iter().map(|call| call.generator);
        generators
            .filter(|generator| generator.reader() == Reader::ControllerGen)
            .map(|generator| generator.name)
            .collect()
    }

    pub fn native_words(&self) -> impl Iterator<Item = String> {
        self.words_but(Reader::ControllerGen)
    }

    pub fn passed_words(&self) -> impl Iterator<Item = String> {
        self.words_but(Reader::Crdforge)
    }

    fn words_but(&self, other: Reader) -> impl Iterator<Item = String> {
        self.words.iter().filter(move |(_, reader)| *reader != other).map(|(word, _)| word.clone())
    }

    fn add(&mut self, word: &str, outputs: &mut Vec<(Option<&'static str>, Output)>) -> Result<Reader> {
        // The newest grammar, whatever the release: it takes `C:\dir` without quotes.
        let arguments = |name: &str, grammar: &Arguments| {
            parse_arguments(&word[name.len()..], grammar, Release::NEXT).map_err(|problem| {
                Diagnostic::error(format!("malformed option `{word}`: {problem}"))
                    .help(format!("write {name}{grammar}"))
            })
        };
        let generator = |name: &str| GENERATORS.iter().find(|generator| generator.name == name);
        let folder = |value: &Value| PathBuf::from(value.as_str().unwrap_or_default());
        for name in candidate_names(word) {
            let (owner, rule) = match name.split(':').collect::<Vec<_>>()[..] {
                ["paths"] => {
                    let paths = arguments(name, &Arguments::One(List(&Str)))?;
                    self.paths
                        .extend(paths.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
                    return Ok(Reader::Both);
                }
                ["typeOverrides"] => {
                    self.overrides = Some(folder(&arguments(name, &Arguments::One(Str))?));
                    return Ok(Reader::Crdforge);
                }
                ["output", rule] => (None, rule),
                ["output", owner, rule] if generator(owner).is_some() => (generator(owner), rule),
                _ => {
                    let Some(generator) = generator(name) else { continue };
                    if self.runs(name) {
                        return Err(Diagnostic::error(format!("`{name}` is given twice"))
                            .help("join the two, with commas between their arguments"));
                    }
                    let arguments = generator
                        .arguments
                        .as_ref()
                        .map(|grammar| arguments(name, grammar))
                        .transpose()?
                        .unwrap_or_default();
                    self.calls.push(Call {
                        generator,
                        arguments,
                        output: Output::Folder(PathBuf::from("config").join(name)),
                    });
                    return Ok(generator.reader());
                }
            };
            const ARTIFACTS: Arguments = Arguments::Named(&[Argument::required("config", Str), optional("code", Str)]);
            let output = match rule {
                "none" => arguments(name, &Arguments::None).map(|_| Output::Nothing)?,
                "stdout" => arguments(name, &Arguments::None).map(|_| Output::Stdout)?,
                "dir" => Output::Folder(folder(&arguments(name, &Arguments::One(Str))?)),
                "artifacts" => Output::Folder(folder(&arguments(name, &ARTIFACTS)?["config"])),
                _ => continue,
            };
            outputs.push((owner.map(|owner| owner.name), output));
            return Ok(owner.map_or(Reader::Both, Generator::reader));
        }
        let others = [
            "paths",
            "typeOverrides",
            "output",
            "generate",
            "check",
            "accept",
            "patch",
            "diff",
            "validate",
            "size",
            "explain",
            "init",
        ];
        let known = GENERATORS.iter().map(|generator| generator.name).chain(others);
        let head = word.split([':', '=']).next().unwrap_or(word);
        let error = Diagnostic::error(format!("unknown command or option `{word}`"));
        Err(match head {
            "output" => error
                .help("an output rule is output[:GENERATOR]: and then dir=DIR, artifacts:config=DIR, stdout or none"),
            _ => error.help("`crdforge --help` lists them").suggest(head, known.filter(|name| *name != head)),
        })
    }
}
