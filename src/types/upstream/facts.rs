//! Reads catalogue.txt, whose format docs/contributing.md describes. A line is parsed only when it is used.

use std::sync::LazyLock;

use crate::crd::Kubernetes;

static CATALOGUE: &str = include_str!("catalogue.txt");

/// The lines of one type, for all versions.
pub struct CatalogueType {
    pub name: &'static str,
    text: &'static str,
}

/// A definition or a field, as some versions have it.
#[derive(Clone, Copy)]
pub struct Fact {
    /// Empty for the type's own definition.
    pub go_name: &'static str,
    /// `None` for the type's own definition and for an inlined struct.
    pub json_name: Option<&'static str>,
    pub required: bool,
    /// A type expression: `[]Container`.
    pub form: &'static str,
    /// A JSON object, or empty.
    pub keywords: &'static str,
    /// Whether the type has had this field in all the versions asked about.
    pub lasting: bool,
    /// The first and last minor version of Kubernetes that have it.
    since: u8,
    until: u8,
}

/// Sorted by name.
pub fn entries() -> &'static [CatalogueType] {
    static ENTRIES: LazyLock<Vec<CatalogueType>> = LazyLock::new(split_into_entries);
    &ENTRIES
}

/// A type has several lines of its own if its definition changed between versions.
fn split_into_entries() -> Vec<CatalogueType> {
    let name_at = |start: usize| next_word(&mut &CATALOGUE[start..]);
    let mut bounds: Vec<usize> =
        memchr::memmem::find_iter(CATALOGUE.as_bytes(), "\nk8s.io/").map(|at| at + 1).collect();
    bounds.dedup_by_key(|start| name_at(*start));
    bounds.push(CATALOGUE.len());
    bounds.windows(2).map(|pair| CatalogueType { name: name_at(pair[0]), text: &CATALOGUE[pair[0]..pair[1]] }).collect()
}

pub fn find(name: &str) -> Option<&'static CatalogueType> {
    entries().binary_search_by_key(&name, |entry| entry.name).ok().map(|index| &entries()[index])
}

impl CatalogueType {
    pub fn package(&self) -> &'static str {
        self.name.rsplit_once('.').map_or("", |(package, _)| package)
    }

    pub fn short_name(&self) -> &'static str {
        &self.name[self.package().len() + 1..]
    }

    /// The type that a name in one of this type's lines stands for.
    pub fn resolve(&self, name: &str) -> Option<&'static CatalogueType> {
        if name.contains('.') { find(name) } else { find(&format!("{}.{name}", self.package())) }
    }

    /// With `None`, in any version.
    pub fn exists_in(&self, version: Option<Kubernetes>) -> bool {
        version.is_none() || self.definition(version).is_some()
    }

    /// The type's own line in this version, or with `None` in the last version that has it.
    pub fn definition(&self, version: Option<Kubernetes>) -> Option<Fact> {
        let own = self.text.lines().take_while(|line| !line.starts_with('\t')).map(Fact::parse);
        own.filter(|fact| fact.holds_in(version)).max_by_key(|fact| fact.until)
    }

    /// The fields in this version. With `None`, every field that the type ever had, in its last
    /// form, and required only if it always was.
    pub fn fields(&self, version: Option<Kubernetes>) -> Vec<Fact> {
        let mut fields: Vec<Fact> = Vec::new();
        let lines = self.text.lines().filter(|line| line.starts_with('\t'));
        for fact in lines.map(Fact::parse).filter(|fact| fact.holds_in(version)) {
            match fields.iter_mut().find(|other| other.is_same_field(&fact)) {
                Some(other) => *other = other.joined_with(fact),
                None => fields.push(fact),
            }
        }
        if version.is_none() {
            let first = fields.iter().map(|fact| fact.since).min();
            let last = fields.iter().map(|fact| fact.until).max();
            for fact in &mut fields {
                fact.lasting = Some(fact.since) == first && Some(fact.until) == last;
                fact.required &= fact.lasting;
            }
        }
        fields
    }

    /// The first type whose properties include this one's.
    pub fn host(&self) -> Option<&'static CatalogueType> {
        let line = format!("\t{} - ", self.short_name());
        let line = memchr::memmem::Finder::new(&line);
        entries().iter().find(|entry| line.find(entry.text.as_bytes()).is_some())
    }
}

impl Fact {
    fn parse(mut line: &'static str) -> Fact {
        let until = take_bound(&mut line, " until 1.").unwrap_or(u8::MAX);
        let since = take_bound(&mut line, " since 1.").unwrap_or(0);
        let (go_name, json_name) = match next_word(&mut line).strip_prefix('\t') {
            Some(go_name) => (go_name, Some(next_word(&mut line)).filter(|name| *name != "-")),
            None => ("", None),
        };
        let required = json_name.is_some_and(|name| name.ends_with('!'));
        let json_name = json_name.map(|name| name.trim_end_matches('!'));
        Fact { go_name, json_name, required, form: next_word(&mut line), keywords: line, lasting: true, since, until }
    }

    /// A property goes by its JSON name, and an inlined struct by its Go name.
    fn is_same_field(&self, other: &Fact) -> bool {
        self.json_name == other.json_name && (self.json_name.is_some() || self.go_name == other.go_name)
    }

    /// One fact for two forms of a field: the later form, for the versions of both.
    fn joined_with(self, other: Fact) -> Fact {
        let later = if other.until > self.until { other } else { self };
        Fact { required: self.required && other.required, since: self.since.min(other.since), ..later }
    }

    fn holds_in(&self, version: Option<Kubernetes>) -> bool {
        version.is_none_or(|version| (self.since..=self.until).contains(&version.0))
    }
}

/// Takes `words` and a minor version of two digits off the end of a line.
fn take_bound(line: &mut &'static str, words: &str) -> Option<u8> {
    let (rest, digits) = line.split_at_checked(line.len().checked_sub(2)?)?;
    let minor = digits.parse().ok()?;
    *line = rest.strip_suffix(words)?;
    Some(minor)
}

fn next_word(line: &mut &'static str) -> &'static str {
    let word;
    (word, *line) = line.split_once(' ').unwrap_or((line, ""));
    word
}
