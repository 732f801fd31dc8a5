//! Reads go.mod and go.work, which share one syntax.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::version::{GoVersion, Module};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, Span};
use crate::types::marker::unquote;

/// The directives that bear on which source is read. Others are passed over, so that new ones do no harm.
#[derive(Default)]
pub struct ModFile {
    pub module: Text,
    pub go: Option<Text>,
    pub toolchain: Option<Text>,
    pub requires: Vec<Require>,
    pub replaces: Vec<Replace>,
    pub excludes: Vec<Module>,
    /// The import paths of the programs that `go tool` runs.
    pub tools: Vec<Text>,
    ignores: Vec<Text>,
    /// The folders of a workspace's modules.
    pub uses: Vec<Text>,
}

pub struct Require {
    pub module: Module,
    /// No package of this module imports it.
    pub is_indirect: bool,
    pub span: Span,
}

pub struct Replace {
    pub old: Module,
    /// A folder, if it has no version.
    pub new: Module,
    pub span: Span,
}

/// What a line has beside its words.
struct Line<'a> {
    /// What follows `//`.
    comment: &'a str,
    span: Span,
}

/// The opening line of a block, such as `require (`.
struct Block {
    verb: Text,
    span: Span,
}

impl ModFile {
    pub fn read(path: &Path) -> Result<ModFile> {
        ModFile::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Arc<Source>) -> Result<ModFile> {
        let mut file = ModFile::default();
        let mut block: Option<Block> = None;
        let mut offset = 0;
        let mut words = Vec::new();
        for text in source.text.split_inclusive('\n') {
            let line = Line::parse(text, source.span(offset..offset + text.len()), &mut words)?;
            offset += text.len();
            match (&block, words.as_slice()) {
                (_, []) => {}
                (Some(_), [close]) if close == ")" => block = None,
                (Some(Block { verb, .. }), arguments) => file.add(verb, arguments, &line)?,
                (None, [_, open, close]) if open == "(" && close == ")" => {}
                (None, [verb, open]) if open == "(" => {
                    block = Some(Block { verb: verb.as_ref().into(), span: line.span })
                }
                (None, [verb, arguments @ ..]) => file.add(verb, arguments, &line)?,
            }
        }
        match block {
            Some(open) => Err(malformed(&open.span).help("close the block with `)`")),
            None => Ok(file),
        }
    }

    fn add(&mut self, verb: &str, arguments: &[Cow<str>], line: &Line) -> Result<()> {
        match (verb, arguments) {
            ("module", [path]) => self.module = path.as_ref().into(),
            ("go", [version]) => self.go = Some(version.as_ref().into()),
            ("toolchain", [name]) => self.toolchain = Some(name.as_ref().into()),
            ("require", [path, version]) => self.requires.push(Require {
                module: Module::new(path, version),
                is_indirect: matches!(line.comment.trim_ascii().strip_prefix("indirect"), Some(rest) if rest.is_empty() || rest.trim_start().starts_with(';')),
                span: line.span.clone(),
            }),
            ("replace", _) => {
                let sides: Vec<Option<Module>> = arguments.split(|word| word == "=>").map(side_of_replace).collect();
                let Ok([Some(old), Some(new)]) = <[_; 2]>::try_from(sides) else { return Err(malformed(&line.span)) };
                self.replaces.push(Replace { old, new, span: line.span.clone() });
            }
            ("exclude", [path, version]) => self.excludes.push(Module::new(path, version)),
            ("tool", [path]) => self.tools.push(path.as_ref().into()),
            ("ignore", [folder]) => self.ignores.push(folder.as_ref().into()),
            ("use", [folder]) => self.uses.push(folder.as_ref().into()),
            ("module" | "go" | "toolchain" | "require" | "exclude" | "tool" | "ignore" | "use", _) => {
                return Err(malformed(&line.span));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the `go` line names this minor version or a later one.
    pub fn is_at_least(&self, minor: u32) -> bool {
        self.go.as_deref().and_then(GoVersion::parse) >= Some(GoVersion::first_of(minor))
    }

    /// Since Go 1.17, go.mod lists every module that its packages need, and not only those that they import.
    pub fn lists_all_it_needs(&self) -> bool {
        self.is_at_least(17)
    }

    /// The line that replaces a module. One for its version beats one for every version.
    pub fn replace_of(&self, module: &Module) -> Option<&Replace> {
        let for_every_version = |replace: &&Replace| replace.old.path == module.path && replace.old.version.is_empty();
        let exact = self.replaces.iter().find(|replace| replace.old == *module);
        exact.or_else(|| self.replaces.iter().find(for_every_version))
    }

    /// Whether `...` passes over this folder of the module. `ignore ./a` is the one at the module's root, and
    /// `ignore a` is any folder of that name. As `IgnorePatterns.ShouldIgnore` in cmd/go's search package.
    pub fn ignores(&self, folder: &Path) -> bool {
        self.ignores.iter().any(|pattern| match pattern.strip_prefix("./") {
            Some("") => false,
            Some(from_root) => folder.starts_with(from_root),
            None => folder.ancestors().any(|ancestor| ancestor.ends_with(pattern.trim_start_matches('/'))),
        })
    }
}

/// `PATH` or `PATH VERSION`, on either side of `=>`.
pub fn side_of_replace<Word: AsRef<str>>(words: &[Word]) -> Option<Module> {
    match words {
        [path] => Some(Module::new(path.as_ref(), "")),
        [path, version] => Some(Module::new(path.as_ref(), version.as_ref())),
        _ => None,
    }
}

fn malformed(line: &Span) -> Diagnostic {
    Diagnostic::of(code::MALFORMED_GO_MOD, "this line is not valid in go.mod or go.work")
        .at(line.clone())
        .help("`go mod edit -fmt` says what is wrong with it")
}

impl<'a> Line<'a> {
    /// Replaces `words` with those of the line. A workspace has a thousand go.mod files read, so the list is used again.
    fn parse(text: &'a str, span: Span, words: &mut Vec<Cow<'a, str>>) -> Result<Line<'a>> {
        words.clear();
        let mut rest = text.trim_ascii();
        while !rest.is_empty() && !rest.starts_with("//") {
            let (word, after) = first_word(rest).ok_or_else(|| malformed(&span))?;
            words.push(word);
            rest = after.trim_ascii_start();
        }
        Ok(Line { comment: rest.trim_start_matches('/'), span })
    }
}

/// A word without its quotes, and the text after it. `None` for a malformed string.
fn first_word(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let bytes = text.as_bytes();
    let length = match *bytes.first()? {
        quote @ (b'"' | b'`') => {
            let (literal, after) = text.split_at(memchr::memchr(quote, &bytes[1..])? + 2);
            return Some((unquote(literal)?.to_string().into(), after));
        }
        b'(' | b')' => 1,
        _ => {
            let ends_word = |at: &usize| match bytes[*at] {
                b' ' | b'\t' | b'(' | b')' => true,
                b'/' => bytes.get(at + 1) == Some(&b'/'),
                _ => false,
            };
            (0..bytes.len()).find(ends_word).unwrap_or(bytes.len())
        }
    };
    Some((text[..length].into(), &text[length..]))
}
