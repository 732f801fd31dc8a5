//! Which files of a package are built: `//go:build` lines, suffixes such as `_windows.go`, and cgo.

use super::modules::{Toolchain, setting};
use super::scan::scan;
use crate::text::limits;
use crate::text::source::Source;

/// The target where GOOS and GOARCH are not set. It is not the host, so that a laptop and CI give the same bytes.
const DEFAULT_SYSTEM: &str = "linux";
const DEFAULT_ARCHITECTURE: &str = "amd64";

#[rustfmt::skip]
const UNIX_SYSTEMS: &[&str] = &[
    "aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "linux", "netbsd", "openbsd",
    "solaris",
];
const OTHER_SYSTEMS: &[&str] = &["js", "nacl", "plan9", "wasip1", "windows", "zos"];
/// A system, and the one whose files it builds as well.
const DERIVED_SYSTEMS: [(&str, &str); 3] = [("android", "linux"), ("illumos", "solaris"), ("ios", "darwin")];
#[rustfmt::skip]
const ARCHITECTURES: &[&str] = &[
    "386", "amd64", "amd64p32", "arm", "armbe", "arm64", "arm64be", "loong64", "mips", "mipsle", "mips64", "mips64le",
    "mips64p32", "mips64p32le", "ppc", "ppc64", "ppc64le", "riscv", "riscv64", "s390", "s390x", "sparc", "sparc64",
    "wasm",
];
/// The values of GOAMD64. Each includes those before it.
const AMD64_LEVELS: [&str; 4] = ["v1", "v2", "v3", "v4"];

/// The tags that hold, as `Context.matchTag` in go/build decides.
pub struct BuildTags {
    /// Decides the release tags, such as `go1.24`.
    pub toolchain: Toolchain,
    /// The tags that the user gives. They replace `-tags` in GOFLAGS, as controller-gen's do.
    pub extra: Vec<String>,
    /// The tags that Go's settings imply.
    implied: Vec<String>,
    has_cgo: bool,
}

impl BuildTags {
    pub fn new(toolchain: Toolchain, extra: &[String]) -> BuildTags {
        let system = setting("GOOS").unwrap_or_else(|| DEFAULT_SYSTEM.to_owned());
        let architecture = setting("GOARCH").unwrap_or_else(|| DEFAULT_ARCHITECTURE.to_owned());
        let has_cgo = match setting("CGO_ENABLED").as_deref() {
            Some("0") => false,
            Some("1") => true,
            // Go turns cgo off when it builds for another target.
            _ => system == DEFAULT_SYSTEM && architecture == DEFAULT_ARCHITECTURE,
        };
        BuildTags { toolchain, extra: extra.to_vec(), implied: implied_tags(system, architecture), has_cgo }
    }

    fn has(&self, tag: &str) -> bool {
        let release = tag.strip_prefix("go1.").filter(|minor| !minor.starts_with('0'));
        let release = release.and_then(|minor| minor.parse().ok());
        self.implied.iter().chain(&self.extra).any(|known| known == tag)
            || tag == "cgo" && self.has_cgo
            || release.is_some_and(|minor| self.toolchain.has_reached(minor))
    }

    /// As `Context.matchFile` and `goodOSArchFile` in go/build.
    pub fn allows_name(&self, name: &str) -> bool {
        if !name.ends_with(".go") || name.ends_with("_test.go") || name.starts_with(['_', '.']) {
            return false;
        }
        // The first part is never a suffix, so `windows.go` is built everywhere.
        let stem = name.split('.').next().unwrap_or(name);
        let suffixes: Vec<&str> = stem.split('_').skip(1).collect();
        let is_system = |word| UNIX_SYSTEMS.contains(&word) || OTHER_SYSTEMS.contains(&word);
        match suffixes[..] {
            [.., system, last] if is_system(system) && ARCHITECTURES.contains(&last) => {
                self.has(system) && self.has(last)
            }
            [.., last] if is_system(last) || ARCHITECTURES.contains(&last) => self.has(last),
            _ => true,
        }
    }

    /// `Err` holds a malformed constraint, as a slice of `text`.
    pub fn allows_text<'a>(&self, text: &'a str) -> Result<bool, &'a str> {
        Ok(self.allows_header(text)? && (self.has_cgo || !uses_cgo(text)))
    }

    /// Reads the comments above the package clause, as `Context.shouldBuild` in go/build.
    fn allows_header<'a>(&self, text: &'a str) -> Result<bool, &'a str> {
        // `+build` lines count only if there is no `//go:build`, and a blank line parts them from the package clause.
        let mut old_lines_hold = true;
        let mut held_at_last_blank = true;
        let mut in_block_comment = false;
        for line in text.lines().map(str::trim) {
            if in_block_comment || line.starts_with("/*") {
                in_block_comment = !line.contains("*/");
            } else if let Some(rest) = after_word(line, "//go:build") {
                return Constraint { rest, tags: self }.evaluate().ok_or(line);
            } else if let Some(comment) = line.strip_prefix("//") {
                if let Some(options) = after_word(comment.trim_start(), "+build") {
                    old_lines_hold &= self.allows_old_line(options);
                }
            } else if line.is_empty() {
                held_at_last_blank = old_lines_hold;
            } else {
                break;
            }
        }
        Ok(held_at_last_blank)
    }

    /// In a `+build` line, a space means "or" and a comma means "and".
    fn allows_old_line(&self, options: &str) -> bool {
        let holds = |term: &str| match term.strip_prefix('!') {
            Some(tag) => !self.has(tag),
            None => self.has(term),
        };
        options.split_whitespace().any(|option| option.split(',').all(holds))
    }
}

fn implied_tags(system: String, architecture: String) -> Vec<String> {
    let mut tags = vec!["gc".to_owned()];
    if UNIX_SYSTEMS.contains(&system.as_str()) {
        tags.push("unix".to_owned());
    }
    if let Some((_, base)) = DERIVED_SYSTEMS.iter().find(|(derived, _)| *derived == system) {
        tags.push((*base).to_owned());
    }
    if architecture == "amd64" {
        let chosen = setting("GOAMD64").unwrap_or_else(|| AMD64_LEVELS[0].to_owned());
        for level in AMD64_LEVELS.into_iter().filter(|level| **level <= *chosen) {
            tags.push(format!("amd64.{level}"));
        }
    }
    for experiment in setting("GOEXPERIMENT").unwrap_or_default().split_terminator(',') {
        tags.push(format!("goexperiment.{experiment}"));
    }
    tags.extend([system, architecture]);
    tags
}

/// What follows `word` and a space or tab at the start of a line.
fn after_word<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    line.strip_prefix(word)?.strip_prefix([' ', '\t'])
}

/// Whether a file imports "C". Few files hold that text at all, so few are scanned for it.
fn uses_cgo(text: &str) -> bool {
    text.contains("\"C\"")
        && scan(&Source::new("", text))
            .is_ok_and(|file| file.imports.iter().any(|import| file.text(import.path) == "C"))
}

/// The part of a `//go:build` expression that is still to be read. Each method gives `None` if it is malformed.
struct Constraint<'a> {
    rest: &'a str,
    tags: &'a BuildTags,
}

impl Constraint<'_> {
    fn evaluate(mut self) -> Option<bool> {
        let holds = self.alternatives(0)?;
        self.rest.trim().is_empty().then_some(holds)
    }

    fn alternatives(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.conjunction(depth)?;
        while self.eat("||") {
            holds |= self.conjunction(depth)?;
        }
        Some(holds)
    }

    fn conjunction(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.term(depth)?;
        while self.eat("&&") {
            holds &= self.term(depth)?;
        }
        Some(holds)
    }

    fn term(&mut self, depth: usize) -> Option<bool> {
        if depth > limits::MARKER_DEPTH.max {
            return None;
        }
        if self.eat("!") {
            return Some(!self.term(depth + 1)?);
        }
        if self.eat("(") {
            let holds = self.alternatives(depth + 1)?;
            return self.eat(")").then_some(holds);
        }
        let is_in_tag = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
        let (tag, rest) = self.rest.split_at(self.rest.find(|letter| !is_in_tag(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        (!tag.is_empty()).then(|| self.tags.has(tag))
    }

    /// Skips white space, and then `token` if that comes next.
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }
}
