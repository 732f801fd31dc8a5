//! The server's objections. A check reports a `SchemaFault` or a `ValueFault`, which becomes a `Fault` once it is
//! known which CRD or resource it belongs to.

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;

use super::cause::{Cause, Objection};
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
    /// The causes that the oldest of the servers gives for refusing a resource, in its own words.
    pub server_messages: Vec<String>,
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
            server_messages: Vec::new(),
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
pub struct ValueFaults {
    faults: Vec<ValueFault>,
    /// In the server's order, each with the index of its fault. The server may say more than we do, or less.
    causes: Vec<(usize, Cause)>,
}

impl ValueFaults {
    pub fn add(&mut self, path: &ValuePath, outcome: Outcome, diagnostic: Diagnostic) {
        self.faults.push(ValueFault { path: path.clone(), outcome, diagnostic });
    }

    /// Without a cause.
    pub fn report(&mut self, at: &Field, diagnostic: Diagnostic) {
        self.add(&at.path, Outcome::of(&diagnostic), diagnostic);
    }

    /// Each with the index of its fault.
    pub fn add_causes(&mut self, causes: impl IntoIterator<Item = (usize, Cause)>) {
        self.causes.extend(causes);
    }

    pub fn append(&mut self, mut other: ValueFaults) {
        let offset = self.len();
        self.causes.extend(other.causes.into_iter().map(|(fault, cause)| (offset + fault, cause)));
        self.faults.append(&mut other.faults);
    }

    /// Adds a cause to the last refusal.
    pub fn because(&mut self, field: String, objection: Objection) {
        if let Some(last) = self.iter().rposition(|fault| fault.outcome == Outcome::Refused) {
            self.causes.push((last, Cause { field, objection }));
        }
    }

    /// Where we do not know the server's words. The cause then has its form, with our message as the detail.
    pub fn refuse(&mut self, code: Code, at: &Field, message: impl Into<String>) {
        let message = message.into();
        self.refuse_as(code, at, &message, Objection::Invalid(Some(at.value.clone()), message.clone()));
    }

    pub fn refuse_as(&mut self, code: Code, at: &Field, message: impl Into<String>, objection: Objection) {
        self.report(at, Diagnostic::of(code, message));
        if code.level() >= Level::Finding {
            self.because(at.path.for_server(), objection);
        }
    }

    /// Each with the index of its fault.
    pub fn causes(&self) -> impl Iterator<Item = (usize, &Cause)> {
        self.causes.iter().map(|(fault, cause)| (*fault, cause))
    }

    pub fn refuses(&self) -> bool {
        self.refusals().next().is_some()
    }

    pub fn refusals(&self) -> impl Iterator<Item = &ValueFault> {
        self.iter().filter(|fault| fault.outcome == Outcome::Refused)
    }

    pub fn keep_only_refusals(&mut self) {
        self.faults.retain(|fault| fault.outcome == Outcome::Refused);
        self.causes.clear();
    }

    /// Turns the refusals from index `start` on into notes, because an update left their value as it was stored.
    pub fn ratchet_from(&mut self, start: usize) {
        self.causes.truncate(self.causes.iter().rposition(|(fault, _)| *fault < start).map_or(0, |last| last + 1));
        for fault in self.faults[start..].iter_mut().filter(|fault| fault.outcome == Outcome::Refused) {
            fault.outcome = Outcome::Note;
            fault.diagnostic.code = Some(code::VALUE_RATCHETED);
            fault.diagnostic.level = code::VALUE_RATCHETED.level();
            fault.diagnostic.help = Some("the server lets this pass only while it stays as it is stored".to_owned());
        }
    }

    /// Whether the field is a string with something in it. A value of another type is reported by `GoType`.
    pub fn require(&mut self, field: &Field) -> bool {
        if !field.is_set() || field.value == "" {
            self.refuse_as(code::API_FIELD_MISSING, field, "a value is required", Objection::Required(String::new()));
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
            self.report(at, Diagnostic::of(code, format!("{name} is not valid: it may have {}", kind.takes)));
            // The server blames a whole map or list for one of its keys or items.
            let is_entry =
                [code::METADATA_LABEL_INVALID, code::METADATA_ANNOTATION_INVALID, code::METADATA_FINALIZER_INVALID]
                    .contains(&code);
            let path = if is_entry { at.path.parent() } else { at.path.clone() };
            self.because(path.for_server(), Objection::BadName(text.to_owned(), kind));
        }
    }

    pub fn require_one_of(&mut self, code: Code, field: &Field, choices: &[&str]) {
        if !choices.contains(&field.text()) {
            self.report(field, not_among(code, field.value, choices));
            let choices = choices.iter().copied().map(Value::from).collect();
            self.because(field.path.for_server(), Objection::Unsupported { value: field.text().into(), choices });
        }
    }
}

impl std::ops::Deref for ValueFaults {
    type Target = [ValueFault];

    fn deref(&self) -> &[ValueFault] {
        &self.faults
    }
}

impl IntoIterator for ValueFaults {
    type Item = ValueFault;
    type IntoIter = std::vec::IntoIter<ValueFault>;

    fn into_iter(self) -> Self::IntoIter {
        self.faults.into_iter()
    }
}
