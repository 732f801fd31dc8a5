//! Snapshot text to a CRD without prose.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{FIRST_FORMAT, FORMAT, HEADER, ONCE_STORED, VENDOR_PREFIX, is_word};
use crate::crd::schema::Step;
use crate::crd::schema::{Additional, Hidden, Place, Schema, SchemaPath, Type};
use crate::crd::{self, Crd};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::text::source::{Source, Span};

const REPAIR: &str = "restore the file from version control, or delete it and run `crdforge accept`";

pub fn read(source: &Arc<Source>) -> Result<Crd> {
    let mut lines = Vec::new();
    let mut start = 0;
    for text in source.text.split_inclusive('\n') {
        lines.push(Line { source, at: start, rest: text.trim_end() });
        start += text.len();
    }
    let header = lines.first().copied().unwrap_or(Line { source, at: 0, rest: "" });
    check_format(&header)?;
    let mut reader = Reader::default();
    for line in lines.into_iter().skip(1).filter(|line| !line.rest.is_empty()) {
        reader.line(line)?;
    }
    reader.finish().ok_or_else(|| header.error("this snapshot has no `crd` line"))
}

fn check_format(header: &Line) -> Result<()> {
    match header.rest.strip_prefix(HEADER).and_then(|number| number.parse::<u32>().ok()) {
        Some(FIRST_FORMAT..=FORMAT) => Ok(()),
        Some(newer) if newer > FORMAT => {
            let message = format!("this snapshot is in format {newer}, and this crdforge reads up to format {FORMAT}");
            Err(header.error(message).help("upgrade crdforge"))
        }
        _ => Err(header.error(format!("a snapshot starts with the line `{HEADER}{FIRST_FORMAT}`"))),
    }
}

#[derive(Default)]
struct Reader {
    name: Option<(String, Span)>,
    spec: Map<String, Value>,
    versions: Vec<Version>,
    once_stored: Vec<String>,
}

struct Version {
    name: String,
    entry: Map<String, Value>,
    columns: Vec<Value>,
    schema: Option<Schema>,
}

impl Reader {
    fn line(&mut self, mut line: Line) -> Result<()> {
        let whole = line;
        if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.rest.starts_with(marker)) {
            let help = "keep the file of either side of the merge, then run `crdforge accept`";
            return Err(line.error("this snapshot holds a merge conflict").help(help));
        }
        let subject = line.word()?;
        if line.rest.starts_with(['.', '[']) {
            return node(&mut self.version(&subject, &whole)?.schema, line);
        }
        match subject.as_str() {
            "crd" if self.name.is_none() => {
                self.name = Some((line.word()?, whole.span()));
                self.spec.extend(line.settings()?);
            }
            "names" | "conversion" if !self.spec.contains_key(&subject) => {
                self.spec.insert(subject, line.settings()?.into());
            }
            "version" => {
                let name = line.word()?;
                if self.versions.iter().any(|version| version.name == name) {
                    return Err(whole.error(format!("version `{name}` is listed twice")));
                }
                self.versions.push(Version { name, entry: line.settings()?, columns: Vec::new(), schema: None });
            }
            ONCE_STORED => {
                while !line.rest.is_empty() {
                    self.once_stored.push(line.word()?);
                }
            }
            "column" => self.version(&line.word()?, &whole)?.columns.push(line.settings()?.into()),
            "crd" | "names" | "conversion" => return Err(whole.error(format!("this is a second `{subject}` line"))),
            _ => return Err(whole.error("this is not a line of a snapshot")),
        }
        Ok(())
    }

    fn version(&mut self, name: &str, line: &Line) -> Result<&mut Version> {
        let version = self.versions.iter_mut().rfind(|version| version.name == name);
        version.ok_or_else(|| line.error(format!("no `version {name}` line comes before this one")))
    }

    fn finish(mut self) -> Option<Crd> {
        let (name, span) = self.name?;
        let mut entries = Vec::new();
        let mut schemas = Vec::new();
        for Version { name, mut entry, columns, schema } in self.versions {
            entry.insert("name".to_owned(), name.into());
            if schema.is_some() {
                entry.insert("schema".to_owned(), json!({ crd::SCHEMA_KEY: null }));
            }
            if !columns.is_empty() {
                entry.insert("additionalPrinterColumns".to_owned(), columns.into());
            }
            entries.push(Value::Object(entry));
            schemas.push(schema.map(Arc::new));
        }
        self.spec.insert("versions".to_owned(), entries.into());
        let mut document = json!({ "apiVersion": crd::API_VERSION, "kind": crd::KIND, "metadata": { "name": name }, "spec": self.spec });
        if !self.once_stored.is_empty() {
            // This is where a CRD from a cluster has them.
            document["status"] = json!({ "storedVersions": self.once_stored });
        }
        let mut crd = Crd::new(document, schemas);
        crd.place("", span);
        Some(crd)
    }
}

/// Reads a line from its path on, and hangs the node in the tree.
fn node(root: &mut Option<Schema>, mut line: Line) -> Result<()> {
    let whole = line;
    let path = line.path()?;
    let twice = || whole.error(format!("`{path}` is listed twice"));
    let Some((last, steps)) = path.0.split_last() else {
        let was_taken = root.replace(described(line)?.schema).is_some();
        return if was_taken { Err(twice()) } else { Ok(()) };
    };
    let parent = root.as_mut().and_then(|root| steps.iter().try_fold(root, child));
    let parent = parent.ok_or_else(|| whole.error(format!("the parent of `{path}` is not listed before it")))?;
    if let (Step::Field(name), "hidden") = (last, line.rest) {
        parent.origin.hidden.push(Hidden::new(name, &whole.span()));
        return Ok(());
    }
    let Described { schema, is_required } = described(line)?;
    let schema = Arc::new(schema);
    if is_required && let Step::Field(name) = last {
        parent.required.push(name.clone());
    }
    let was_taken = match last {
        Step::Field(name) => parent.properties.insert(name.clone(), schema).is_some(),
        Step::Element if parent.is(Type::Array) => parent.items.replace(schema).is_some(),
        Step::Element => parent.additional_properties.replace(Additional::Schema(schema)).is_some(),
    };
    if was_taken { Err(twice()) } else { Ok(()) }
}

fn child<'a>(parent: &'a mut Schema, step: &Step) -> Option<&'a mut Schema> {
    parent.child_mut(step).map(Arc::make_mut)
}

/// What one line says of a node.
struct Described {
    /// Without the children that have lines of their own.
    schema: Schema,
    /// Whether the node's parent requires it.
    is_required: bool,
}

/// Reads a node's line from its type on.
fn described(mut line: Line) -> Result<Described> {
    let whole = line;
    let kind = match line.word()?.as_str() {
        "any" => None,
        name => Some(Type::parse(name).ok_or_else(|| whole.error(format!("`{name}` is not a type")))?),
    };
    let mut keywords = Map::new();
    let mut other = Map::new();
    let mut is_required = false;
    for (key, value) in line.settings()? {
        match (key.as_str(), value) {
            ("required", Value::Bool(true)) => is_required = true,
            ("other", Value::Object(entries)) => other = entries,
            (key, value) => {
                let prefixed = Schema::KEYWORDS.iter().find(|known| known.strip_prefix(VENDOR_PREFIX) == Some(key));
                let name = prefixed.copied().unwrap_or(if key == "requires" { "required" } else { key });
                keywords.insert(name.to_owned(), value);
            }
        }
    }
    let mut schema = Schema::from_value(&keywords.into()).unwrap_or_default();
    if let Some((key, value)) = schema.other.first() {
        return Err(whole.error(format!("`{key}={value}` is not a schema keyword with a fitting value")));
    }
    schema.kind = kind;
    schema.other = other.into_iter().map(|(key, value)| (key.into(), value)).collect();
    schema.origin.place = Place(Some(whole.span()));
    Ok(Described { schema, is_required })
}

/// What is left of one line.
#[derive(Clone, Copy)]
struct Line<'a> {
    source: &'a Arc<Source>,
    at: usize,
    rest: &'a str,
}

impl Line<'_> {
    fn span(&self) -> Span {
        self.source.span(self.at..self.at + self.rest.len())
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span()).help(REPAIR)
    }

    /// Passes over so many bytes, and the spaces after them.
    fn advance(&mut self, length: usize) {
        let rest = self.rest[length..].trim_start();
        self.at += self.rest.len() - rest.len();
        self.rest = rest;
    }

    /// The length of the text before the first of `ends` that is not in quotes.
    fn token_length(&self, ends: &[u8]) -> usize {
        let mut is_quoted = false;
        let mut is_escaped = false;
        for (at, byte) in self.rest.bytes().enumerate() {
            if byte == b'"' && !is_escaped {
                is_quoted = !is_quoted;
            }
            if !is_quoted && ends.contains(&byte) {
                return at;
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        self.rest.len()
    }

    fn word(&mut self) -> Result<String> {
        let token = &self.rest[..self.token_length(b" =")];
        let word = if is_word(token) { Some(token.to_owned()) } else { serde_json::from_str(token).ok() };
        let word = word.ok_or_else(|| self.error("expected a name here"))?;
        self.advance(token.len());
        Ok(word)
    }

    fn path(&mut self) -> Result<SchemaPath> {
        let length = self.token_length(b" ");
        let path = SchemaPath::parse(&self.rest[..length]).ok_or_else(|| self.error("this is not a schema path"))?;
        if path.0.len() > limits::YAML_DEPTH.max {
            return Err(limits::YAML_DEPTH.exceeded().at(self.span()));
        }
        self.advance(length);
        Ok(path)
    }

    /// `key=JSON`, or `key` for true, to the end of the line.
    fn settings(&mut self) -> Result<Map<String, Value>> {
        let mut settings = Map::new();
        while !self.rest.is_empty() {
            let key = self.word()?;
            let mut value = Value::Bool(true);
            if self.rest.starts_with('=') {
                let length = self.token_length(b" ");
                value = serde_json::from_str(&self.rest[1..length])
                    .map_err(|_| self.error(format!("the value of `{key}` is not compact JSON")))?;
                self.advance(length);
            }
            settings.insert(key, value);
        }
        Ok(settings)
    }
}
