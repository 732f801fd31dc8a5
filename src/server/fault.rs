//! The server's objections. A check reports a `SchemaFault` or a `ValueFault`, which becomes a `Fault` once it is
//! known which CRD or resource it belongs to.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::field::{Field, ValuePath};
use super::formats::name::Name;
use super::wording::{not_among, shown};
use crate::crd::Kubernetes;
use crate::text::code::{self, Code};
use crate::text::diagnostic::{Diagnostic, Level};

/// What the API server does about a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It answers with an error.
    Refused,
    /// It takes the resource, and drops a field.
    Pruned,
    /// It takes the object and ignores a part of it, or we cannot tell.
    Warning,
    /// It takes the object, and there is something to know that fails no run.
    Note,
}

impl Outcome {
    pub fn of(diagnostic: &Diagnostic) -> Outcome {
        match diagnostic.level {
            Level::Note => Outcome::Note,
            Level::Warning => Outcome::Warning,
            Level::Finding | Level::Error => Outcome::Refused,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub crd: String,
    /// Set for a fault in a schema or in a resource.
    pub version: Option<String>,
    /// `KIND/NAME`, for a fault in a custom resource.
    pub resource: Option<String>,
    /// Within the resource, else within the version's schema, else within the CRD.
    pub path: String,
    /// The keyword, key or rule at fault, where one path can have several faults with the same code.
    pub subject: String,
    pub outcome: Outcome,
    /// The chosen servers that have this fault, oldest first. Empty if the version makes no difference.
    pub servers: Vec<Kubernetes>,
    /// What is wrong, without the object and the path.
    pub reason: String,
    /// Its message starts with the object and the path.
    pub diagnostic: Diagnostic,
}

impl Fault {
    /// A fault in a CRD. `diagnostic` says only what is wrong.
    pub fn in_crd(crd: &str, version: Option<&str>, path: String, diagnostic: Diagnostic) -> Fault {
        let object = version.map_or(crd.to_owned(), |version| format!("{crd}/{version}"));
        let place = if path == "." { object } else { format!("{object} {path}") };
        let mut fault = Fault { version: version.map(str::to_owned), path, ..Fault::of_whole(crd, diagnostic) };
        fault.diagnostic.message = format!("{}: {}", place.trim_start(), fault.diagnostic.message);
        // An allowance names a schema path, which a fault outside the schemas does not have.
        if version.is_some() {
            fault.diagnostic = fault.diagnostic.about(crd, &fault.path);
        }
        fault
    }

    /// A fault of the CRD as a whole, whose diagnostic names it already.
    pub fn of_whole(crd: &str, diagnostic: Diagnostic) -> Fault {
        Fault {
            crd: crd.to_owned(),
            version: None,
            resource: None,
            path: ".".to_owned(),
            subject: String::new(),
            outcome: Outcome::of(&diagnostic),
            servers: Vec::new(),
            reason: diagnostic.message.clone(),
            diagnostic: if crd.is_empty() { diagnostic } else { diagnostic.about(crd, ".") },
        }
    }

    pub(super) fn about(self, subject: String) -> Fault {
        Fault { subject, ..self }
    }

    pub(super) fn place(&self) -> Place {
        Place { version: self.version.clone(), path: self.path.clone(), subject: self.subject.clone() }
    }

    /// Whether one of the chosen servers has this fault.
    pub fn holds_on(&self, server: Kubernetes) -> bool {
        self.servers.is_empty() || self.servers.contains(&server)
    }

    pub fn is_refusal_on(&self, server: Kubernetes) -> bool {
        self.outcome == Outcome::Refused && self.holds_on(server)
    }
}

/// Where in its CRD or resource a fault is, whatever its line.
#[derive(PartialEq, Eq, Hash)]
pub struct Place {
    version: Option<String>,
    path: String,
    subject: String,
}

/// The faults of another form of a CRD, such as the one that it came in: the servers that have each.
#[derive(Default)]
pub struct KnownFaults(FxHashMap<(Place, Option<Code>, Outcome), Vec<Kubernetes>>);

impl KnownFaults {
    pub fn new(faults: Vec<Fault>) -> KnownFaults {
        let mut known = KnownFaults::default();
        for Fault { version, path, subject, outcome, servers, diagnostic, .. } in faults {
            known.0.entry((Place { version, path, subject }, diagnostic.code, outcome)).or_default().extend(servers);
        }
        known
    }

    /// Whether that form has this fault too, and on the same servers. Its line and the figures in its message may
    /// differ.
    pub fn has(&self, fault: &Fault) -> bool {
        let known = self.0.get(&(fault.place(), fault.diagnostic.code, fault.outcome));
        known.is_some_and(|servers| fault.servers.iter().all(|server| servers.contains(server)))
    }
}

/// A fault in one schema. Its message does not name the schema's path.
pub struct SchemaFault {
    /// See `Fault::subject`.
    pub subject: String,
    pub diagnostic: Diagnostic,
}

#[derive(Default)]
pub struct SchemaFaults(Vec<SchemaFault>);

impl SchemaFaults {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.report_about("", diagnostic);
    }

    pub fn report_about(&mut self, subject: &str, diagnostic: Diagnostic) {
        self.0.push(SchemaFault { subject: subject.to_owned(), diagnostic });
    }
}

impl IntoIterator for SchemaFaults {
    type Item = SchemaFault;
    type IntoIter = std::vec::IntoIter<SchemaFault>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A fault in a JSON value. Its diagnostic has no place yet, and its message does not name the path.
pub struct ValueFault {
    pub path: ValuePath,
    pub outcome: Outcome,
    pub diagnostic: Diagnostic,
}

/// The sink for the faults of one value. It reads as a slice.
#[derive(Default)]
pub struct ValueFaults(Vec<ValueFault>);

impl ValueFaults {
    pub fn add(&mut self, path: &ValuePath, outcome: Outcome, diagnostic: Diagnostic) {
        self.0.push(ValueFault { path: path.clone(), outcome, diagnostic });
    }

    pub fn report(&mut self, at: &Field, diagnostic: Diagnostic) {
        self.add(&at.path, Outcome::of(&diagnostic), diagnostic);
    }

    pub fn refuse(&mut self, code: Code, at: &Field, message: impl Into<String>) {
        self.report(at, Diagnostic::of(code, message));
    }

    pub fn refuses(&self) -> bool {
        self.refusals().next().is_some()
    }

    pub fn refusals(&self) -> impl Iterator<Item = &ValueFault> {
        self.iter().filter(|fault| fault.outcome == Outcome::Refused)
    }

    pub fn keep_only_refusals(&mut self) {
        self.0.retain(|fault| fault.outcome == Outcome::Refused);
    }

    /// Turns the refusals from index `start` on into notes, because an update left their value as it was stored.
    pub fn ratchet_from(&mut self, start: usize) {
        for fault in self.0[start..].iter_mut().filter(|fault| fault.outcome == Outcome::Refused) {
            fault.outcome = Outcome::Note;
            fault.diagnostic.code = Some(code::VALUE_RATCHETED);
            fault.diagnostic.level = code::VALUE_RATCHETED.level();
            fault.diagnostic.help = Some("the server lets this pass only while it stays as it is stored".to_owned());
        }
    }

    /// Whether the field is a string with something in it. A value of another type is reported by `GoType`.
    pub fn require(&mut self, field: &Field) -> bool {
        if !field.is_set() || field.value == "" {
            self.refuse(code::API_FIELD_MISSING, field, "a value is required");
        }
        !field.text().is_empty()
    }

    pub fn require_name(&mut self, field: &Field, kind: Name) {
        if self.require(field) {
            self.check_name(code::NAME_INVALID, field, field.text(), kind);
        }
    }

    pub fn check_name(&mut self, code: Code, at: &Field, text: &str, kind: Name) {
        if !(kind.accepts)(text) {
            let name = shown(&text.into());
            self.refuse(code, at, format!("{name} is not valid here, where a name has {}", kind.takes));
        }
    }

    pub fn require_one_of(&mut self, code: Code, field: &Field, choices: &[&str]) {
        if !choices.contains(&field.text()) {
            self.report(field, not_among(code, field.value, choices));
        }
    }
}

impl std::ops::Deref for ValueFaults {
    type Target = [ValueFault];

    fn deref(&self) -> &[ValueFault] {
        &self.0
    }
}

impl IntoIterator for ValueFaults {
    type Item = ValueFault;
    type IntoIter = std::vec::IntoIter<ValueFault>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
