//! Which files of a package are built: `//go:build` lines and suffixes such as `_windows.go`.

use crate::text::limits;

const SYSTEMS: &[&str] = &[
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "hurd",
    "illumos",
    "ios",
    "js",
    "linux",
    "nacl",
    "netbsd",
    "openbsd",
    "plan9",
    "solaris",
    "wasip1",
    "windows",
    "zos",
];
const NOT_UNIX: &[&str] = &["js", "nacl", "plan9", "wasip1", "windows", "zos"];
const ARCHITECTURES: &[&str] = &[
    "386",
    "amd64",
    "amd64p32",
    "arm",
    "armbe",
    "arm64",
    "arm64be",
    "loong64",
    "mips",
    "mipsle",
    "mips64",
    "mips64le",
    "mips64p32",
    "mips64p32le",
    "ppc",
    "ppc64",
    "ppc64le",
    "riscv",
    "riscv64",
    "s390",
    "s390x",
    "sparc",
    "sparc64",
    "wasm",
];

pub struct BuildTags(Vec<String>);

impl BuildTags {
    pub fn new(system: &str, architecture: &str, extra: &[String]) -> BuildTags {
        let implied = match system {
            "android" => "linux",
            "ios" => "darwin",
            "illumos" => "solaris",
            _ => system,
        };
        let unix = (!NOT_UNIX.contains(&system)).then_some("unix");
        let standard = [system, implied, architecture, "gc", "cgo"].into_iter().chain(unix);
        BuildTags(standard.map(str::to_owned).chain(extra.iter().cloned()).collect())
    }

    /// Every Go release counts as reached, so that no go.mod is too new.
    fn has(&self, tag: &str) -> bool {
        tag.starts_with("go1.") || self.0.iter().any(|known| known == tag)
    }

    pub fn allows_name(&self, name: &str) -> bool {
        if !name.ends_with(".go") || name.ends_with("_test.go") || name.starts_with(['_', '.']) {
            return false;
        }
        let stem = name.split('.').next().unwrap_or(name);
        let mut suffixes = stem.split_once('_').map_or("", |(_, suffixes)| suffixes).rsplit('_');
        match (suffixes.next(), suffixes.next()) {
            (Some(last), Some(system)) if ARCHITECTURES.contains(&last) && SYSTEMS.contains(&system) => {
                self.has(last) && self.has(system)
            }
            (Some(last), _) if ARCHITECTURES.contains(&last) || SYSTEMS.contains(&last) => self.has(last),
            _ => true,
        }
    }

    /// `Err` holds a malformed constraint, as a slice of `text`.
    pub fn allows_text<'a>(&self, text: &'a str) -> Result<bool, &'a str> {
        let (mut legacy, mut pending, mut in_block) = (true, true, false);
        for line in text.lines().map(str::trim) {
            if in_block || line.starts_with("/*") {
                in_block = !line.contains("*/");
            } else if let Some(expression) =
                line.strip_prefix("//go:build").filter(|rest| rest.starts_with([' ', '\t']))
            {
                let mut rest = expression;
                return self.any(&mut rest, 0).filter(|_| rest.trim().is_empty()).ok_or(line);
            } else if let Some(comment) = line.strip_prefix("//") {
                if let Some(options) = comment.trim_start().strip_prefix("+build ") {
                    let holds =
                        |term: &str| term.strip_prefix('!').map_or_else(|| self.has(term), |tag| !self.has(tag));
                    pending &= options.split_whitespace().any(|option| option.split(',').all(holds));
                }
            } else if line.is_empty() {
                // `+build` counts only with a blank line between it and the package clause.
                legacy = pending;
            } else {
                break;
            }
        }
        Ok(legacy)
    }

    fn any(&self, rest: &mut &str, depth: usize) -> Option<bool> {
        let (mut any, mut all) = (false, self.term(rest, depth)?);
        loop {
            if eat(rest, "&&") {
                all &= self.term(rest, depth)?;
            } else if eat(rest, "||") {
                any |= all;
                all = self.term(rest, depth)?;
            } else {
                return Some(any || all);
            }
        }
    }

    fn term(&self, rest: &mut &str, depth: usize) -> Option<bool> {
        if depth > limits::MARKER_DEPTH.max {
            return None;
        }
        if eat(rest, "!") {
            return self.term(rest, depth + 1).map(|holds| !holds);
        }
        if eat(rest, "(") {
            return self.any(rest, depth + 1).filter(|_| eat(rest, ")"));
        }
        let length =
            rest.find(|found: char| !found.is_alphanumeric() && found != '_' && found != '.').unwrap_or(rest.len());
        let tag;
        (tag, *rest) = rest.split_at(length);
        (!tag.is_empty()).then(|| self.has(tag))
    }
}

fn eat(rest: &mut &str, token: &str) -> bool {
    *rest = rest.trim_start();
    rest.strip_prefix(token).map(|after| *rest = after).is_some()
}
