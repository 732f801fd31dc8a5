//! go.mod and go.work, and the order of module versions.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Source;
use crate::types::marker::unquote;

#[derive(Default)]
pub struct ModFile {
    pub module: Text,
    /// The minor number of the `go` line.
    pub go: Option<u32>,
    pub requires: Vec<(Text, Text)>,
    pub replaces: Vec<Replace>,
    pub uses: Vec<Text>,
}

#[derive(Clone)]
pub struct Replace {
    pub module: Text,
    pub version: Option<Text>,
    pub target: Text,
    /// `None` if the target is a folder.
    pub target_version: Option<Text>,
}

impl ModFile {
    pub fn parse(source: &Arc<Source>) -> Result<ModFile> {
        let mut file = ModFile::default();
        let mut block: Option<(Text, Range<usize>)> = None;
        let mut offset = 0;
        let malformed = |range| {
            Diagnostic::error("this line is not valid in go.mod or go.work")
                .at(source.span(range))
                .help("`go mod edit -fmt` says what is wrong with it")
        };
        for line in source.text.split_inclusive('\n') {
            let range = offset..offset + line.len();
            offset = range.end;
            let words = words(line).ok_or_else(|| malformed(range.clone()))?;
            let understood = match (&block, words.as_slice()) {
                (_, []) => true,
                (Some(_), [close]) if close == ")" => block.take().is_some(),
                (None, [_, open, close]) if open == "(" && close == ")" => true,
                (None, [verb, open]) if open == "(" => block.replace((verb.clone(), range.clone())).is_none(),
                (Some((verb, _)), arguments) | (None, [verb, arguments @ ..]) => file.add(verb, arguments),
            };
            if !understood {
                return Err(malformed(range));
            }
        }
        block.map_or(Ok(file), |(_, line)| Err(malformed(line).help("close the block with `)`")))
    }

    /// Directives that do not bear on finding source are passed over, so new ones do no harm.
    fn add(&mut self, verb: &str, arguments: &[Text]) -> bool {
        match (verb, arguments) {
            ("module", [path]) => self.module = path.clone(),
            ("go", [version]) => {
                self.go =
                    version.split(|found: char| !found.is_ascii_digit()).nth(1).and_then(|minor| minor.parse().ok());
            }
            ("require", [path, version]) => self.requires.push((path.clone(), version.clone())),
            ("use", [folder]) => self.uses.push(folder.clone()),
            ("replace", _) => {
                let sides: Vec<&[Text]> = arguments.split(|word| word == "=>").collect();
                let [from @ ([_] | [_, _]), to @ ([_] | [_, _])] = sides[..] else { return false };
                let (version, target_version) = (from.get(1).cloned(), to.get(1).cloned());
                self.replaces.push(Replace { module: from[0].clone(), version, target: to[0].clone(), target_version });
            }
            ("module" | "go" | "require" | "use", _) => return false,
            _ => {}
        }
        true
    }
}

fn words(line: &str) -> Option<Vec<Text>> {
    let mut words = Vec::new();
    let mut rest = line.trim();
    while !rest.is_empty() && !rest.starts_with("//") {
        let length = match rest.as_bytes()[0] {
            quote @ (b'"' | b'`') => rest[1..].find(quote as char)? + 2,
            b'(' | b')' => 1,
            _ => {
                let word = rest.split([' ', '\t', '(', ')']).next().unwrap_or(rest);
                word.find("//").unwrap_or(word.len())
            }
        };
        let word = &rest[..length];
        words.push(if word.starts_with(['"', '`']) { unquote(word)?.into() } else { word.into() });
        rest = rest[length..].trim_start();
    }
    Some(words)
}

/// Semantic version order, which covers pseudo-versions.
pub fn compare_versions(left: &str, right: &str) -> Ordering {
    type Part<'a> = (bool, u64, &'a str);
    fn parts(text: &str) -> Vec<Part<'_>> {
        text.split('.').map(|part| part.parse().map_or((true, 0, part), |number| (false, number, ""))).collect()
    }
    fn key(version: &str) -> (Vec<Part<'_>>, bool, Vec<Part<'_>>) {
        let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
        let (core, prerelease) = version.split_once('-').unwrap_or((version, ""));
        (parts(core), prerelease.is_empty(), parts(prerelease))
    }
    key(left).cmp(&key(right))
}
