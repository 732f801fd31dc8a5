//! What becomes of a custom resource when it is created or updated.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::cause::Cause;
use super::cel::Evaluator;
use super::coerce::{self, Position};
use super::correlate::Pair;
use super::fault::{Outcome, ValueFault, ValueFaults};
use super::field::{Field, ValuePath};
use super::switch::Switch;
use super::value::{Subject, Validator};
use super::{extensions, go_text, metadata, scale};
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, Kubernetes, Version};
use crate::text::data::Text;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Result, grouped};
use crate::text::{code, json_length};

/// etcd's 1.5 MiB, less the metadata and the key that the server adds. It drops `managedFields` where they do not fit.
const MOST_STORED_BYTES: u64 = 1_572_500;
/// The server adds five random characters to at most this many of a `generateName`.
const LONGEST_NAME_PREFIX: usize = 58;

/// One version of one CRD, as one API server serves it. It can take any number of writes.
pub struct Endpoint<'a> {
    crd: &'a Crd,
    version_name: &'a str,
    /// `None` if the CRD does not serve the version.
    version: Option<Version<'a>>,
    server: Kubernetes,
    evaluator: Evaluator<'a>,
    has_rules: OnceCell<bool>,
}

/// What came of a write.
pub struct Written {
    pub faults: ValueFaults,
    /// The resource as a client would read it back, unless the faults refuse it. It lacks the metadata that the
    /// server adds, such as `uid`.
    pub object: Value,
}

impl<'a> Endpoint<'a> {
    pub fn new(crd: &'a Crd, version_name: &'a str, server: Kubernetes) -> Endpoint<'a> {
        let version = crd.versions().find(|version| version.name == version_name && version.is_served());
        Endpoint { crd, version_name, version, server, evaluator: Evaluator::new(server), has_rules: OnceCell::new() }
    }

    /// As BeforeCreate in apiserver's pkg/registry/rest, with customResourceStrategy.
    pub fn create(&mut self, resource: Value) -> Written {
        self.write(resource, None)
    }

    /// As BeforeUpdate: `resource` replaces `stored`, as with `kubectl replace`. The stored resource may be in any
    /// version, and may have been written under an earlier form of the CRD.
    pub fn update(&mut self, stored: Value, resource: Value) -> Written {
        let stored_version = version_of(&stored);
        if self.crd.has_conversion_webhook() && self.version.is_some() && stored_version != self.version_name {
            let message = format!("the stored resource is in {stored_version}, which only the webhook can convert");
            let warning = Diagnostic::of(code::STORED_RESOURCE_UNCONVERTED, message).help(format!(
                "export the stored resource as {}.{}.{}",
                self.crd.plural(),
                self.version_name,
                self.crd.group()
            ));
            return Written::stopped(resource, "apiVersion", warning);
        }
        let stored = self.read(stored);
        self.write(resource, Some(&stored))
    }

    /// As statusStrategy: the status of `resource` replaces that of `stored`, and nothing else changes. Of the schema's
    /// keywords only those of the status are checked, but all its rules run.
    pub fn update_status(&mut self, stored: Value, mut resource: Value) -> Written {
        let stored = self.read(stored);
        let Some(version) = &self.version else { return Written::stopped(resource, "apiVersion", self.not_served()) };
        let mut faults = ValueFaults::default();
        let Some(schema) = version.schema else { return Written { faults, object: resource } };
        decode(&mut resource, schema, &mut faults);
        if let Err(error) = coerce::fill_defaults(&mut resource, schema) {
            faults.add(&ValuePath::default(), Outcome::Warning, error);
        }
        let mut updated = stored.clone();
        take_status(&mut updated, Some(&resource));

        let root = Field::root(&updated);
        let validator = Validator { server: self.server, subject: Subject::Status };
        let pair = Pair::root(&updated, &stored, schema);
        if let Some(status_schema) = schema.properties.get("status")
            && updated.get("status").is_some()
        {
            let ratchet = if self.server.has(Switch::Ratcheting) { pair.field("status") } else { None };
            validator.check(&root.get("status"), status_schema, ratchet, &mut faults);
        }
        scale::check_status(&root, &version.entry["subresources"]["scale"], &mut faults);
        check_repeats(&root, Some(&stored), schema, &mut faults);
        self.check_rules(&root, schema, Some(pair), &mut faults);
        check_size(&root, &mut faults);
        Written { faults, object: self.read_back(updated) }
    }

    /// A stored resource as the server hands it out in this version: pruned and defaulted by the schema of its own
    /// version, and then pruned by that of this one. Only without a webhook is that all there is to a conversion.
    pub fn read(&self, mut stored: Value) -> Value {
        let schema_named = |name: &str| self.crd.versions().find(|version| version.name == name)?.schema;
        // No client is told what reading drops.
        let mut unreported = ValueFaults::default();
        if let Some(own) = schema_named(version_of(&stored)) {
            decode(&mut stored, own, &mut unreported);
            // Defaults that grow too large are reported for a write, which has them too.
            let _ = coerce::fill_defaults(&mut stored, own);
        }
        if version_of(&stored) != self.version_name {
            self.set_version(&mut stored, self.version_name);
            if let Some(schema) = schema_named(self.version_name) {
                decode(&mut stored, schema, &mut unreported);
            }
        }
        stored
    }

    fn write(&mut self, mut resource: Value, stored: Option<&Value>) -> Written {
        let Some(version) = &self.version else { return Written::stopped(resource, "apiVersion", self.not_served()) };
        let mut faults = ValueFaults::default();
        // A version without a schema is a fault of the CRD, and is reported there.
        let Some(schema) = version.schema else { return Written { faults, object: resource } };
        // The server installs such a CRD, and then fails in PruneDefaults whenever it sets out to serve it.
        if schema.items.as_deref().is_some_and(has_default) {
            let message = format!("{} cannot be served, since `items` at its root holds a default", self.crd.name());
            let finding =
                Diagnostic::of(code::RESOURCE_VERSION_NOT_SERVED, message).help("remove `items` from the root");
            return Written::stopped(resource, "apiVersion", finding);
        }
        if let Err(error) = self.prepare(&mut resource, stored, version, schema, &mut faults) {
            faults.add(&ValuePath::default(), Outcome::Warning, error);
            return Written { faults, object: resource };
        }
        let scale = &version.entry["subresources"]["scale"];
        // Only a rule on the root can tell one generation from the next.
        let next = match stored {
            Some(stored) if !schema.validations.is_empty() => metadata::next_generation(&resource, stored),
            _ => None,
        };
        self.validate(&Field::root(next.as_ref().unwrap_or(&resource)), stored, schema, scale, &mut faults);
        Written { faults, object: self.read_back(resource) }
    }

    /// Makes of a request the resource that the server validates.
    fn prepare(
        &self,
        resource: &mut Value,
        stored: Option<&Value>,
        version: &Version,
        schema: &Schema,
        faults: &mut ValueFaults,
    ) -> Result<()> {
        decode(resource, schema, faults);
        if version.has_status_subresource() {
            drop_status(resource, stored, faults);
        }
        self.check_storage(resource, faults);
        coerce::fill_defaults(resource, schema)?;
        if let Some(stored) = stored {
            metadata::keep_server_fields(resource, stored);
        }
        if version.has_status_subresource() {
            // The status is the stored one even where the schema has a default for it.
            take_status(resource, stored);
        }
        generate_name(resource);
        Ok(())
    }

    /// As Validate and ValidateUpdate of customResourceStrategy.
    fn validate(
        &mut self,
        resource: &Field,
        stored: Option<&Value>,
        schema: &'a Schema,
        scale: &Value,
        faults: &mut ValueFaults,
    ) {
        match stored {
            Some(stored) => metadata::check_updated(&resource.get("metadata"), &stored["metadata"], faults),
            None => metadata::check_created(&resource.get("metadata"), self.crd.is_namespaced(), faults),
        }
        let validator = Validator { server: self.server, subject: Subject::Resource };
        let pair = stored.map(|stored| Pair::root(resource.value, stored, schema));
        let ratchet = if self.server.has(Switch::Ratcheting) { pair } else { None };
        validator.check(resource, schema, ratchet, faults);
        scale::check(resource, scale, faults);
        // The resource's own metadata has been checked above, by stricter rules than an embedded one's.
        extensions::check_embedded(resource, schema, Position::Nested, faults);
        check_repeats(resource, stored, schema, faults);
        self.check_rules(resource, schema, pair, faults);
        check_size(resource, faults);
    }

    fn check_rules<'v>(
        &mut self,
        resource: &Field<'v>,
        schema: &'a Schema,
        pair: Option<Pair<'v>>,
        faults: &mut ValueFaults,
    ) {
        if !*self.has_rules.get_or_init(|| has_rules(schema)) {
            return;
        }
        if faults.causes().any(|(_, cause)| cause.stops_rules()) {
            let Cause { field, objection } = Cause::rules_not_run();
            return faults.because(field, objection);
        }
        self.evaluator.start_document();
        let validator = Validator { server: self.server, subject: Subject::Resource };
        extensions::check_rules(resource, schema, Position::Root, pair, validator, &mut self.evaluator, faults);
    }

    fn not_served(&self) -> Diagnostic {
        let served: Vec<&str> = self.crd.versions().filter(Version::is_served).map(|version| version.name).collect();
        let names = if served.is_empty() { "none".to_owned() } else { served.join(", ") };
        let message = format!("{} does not serve the version `{}`", self.crd.name(), self.version_name);
        Diagnostic::of(code::RESOURCE_VERSION_NOT_SERVED, message).help(format!("it serves {names}"))
    }

    /// The storage version, if it is another than this and no webhook converts to it. A resource is then stored as
    /// it is, less what the storage version's schema does not know.
    fn unconverted_storage(&self) -> Option<(&'a str, &'a Schema)> {
        let storage = self.crd.versions().find(Version::is_storage)?;
        let is_unconverted = storage.name != self.version_name && !self.crd.has_conversion_webhook();
        is_unconverted.then_some((storage.name, storage.schema?))
    }

    fn check_storage(&self, resource: &Value, faults: &mut ValueFaults) {
        let Some((name, schema)) = self.unconverted_storage() else { return };
        let mut pruned = ValueFaults::default();
        coerce::prune(&mut resource.clone(), schema, Position::Root, &mut pruned);
        for ValueFault { path, outcome, mut diagnostic } in pruned {
            diagnostic.code = Some(code::FIELD_PRUNED_IN_STORAGE);
            diagnostic.message = format!("the storage version {name} has no such field, and no webhook converts it");
            faults.add(&path, outcome, diagnostic);
        }
    }

    fn read_back(&self, mut resource: Value) -> Value {
        let written_as = self.unconverted_storage().map_or(self.version_name, |(name, _)| name);
        self.set_version(&mut resource, written_as);
        self.read(resource)
    }

    fn set_version(&self, resource: &mut Value, version: &str) {
        if let Some(api_version) = resource.get_mut("apiVersion") {
            *api_version = format!("{}/{version}", self.crd.group()).into();
        }
    }
}

impl Written {
    /// The text of the server's error, if it refuses the write.
    pub fn error(&self, crd: &Crd, server: Kubernetes) -> Option<String> {
        let first = self.faults.refusals().next()?;
        let mut seen = FxHashSet::default();
        let mut messages: Vec<String> = self.faults.causes().flat_map(|(_, cause)| cause.messages(server)).collect();
        messages.retain(|message| seen.insert(message.clone()));
        let causes = match &messages[..] {
            [] if first.diagnostic.code == Some(code::RESOURCE_TOO_LARGE) => {
                return Some("etcdserver: request is too large".to_owned());
            }
            [] => return Some(first.diagnostic.message.clone()),
            [only] => only.clone(),
            several => format!("[{}]", several.join(", ")),
        };
        let name = go_text::quote(self.object["metadata"]["name"].as_str().unwrap_or_default());
        Some(format!("{}.{} {name} is invalid: {causes}", crd.kind(), crd.group()))
    }

    /// A write that got no further than one fault in a field of the root.
    fn stopped(resource: Value, key: &str, diagnostic: Diagnostic) -> Written {
        let mut faults = ValueFaults::default();
        faults.report(&Field::root(&resource).get(key), diagnostic);
        Written { faults, object: resource }
    }
}

fn has_rules(schema: &Schema) -> bool {
    // The server passes over the `items` of an object, and the `properties` of a list or a scalar.
    let has_rules_below = match schema.kind {
        Some(Type::Array) => schema.items.as_deref().is_some_and(has_rules),
        Some(Type::Object) => schema.children().any(|(name, child)| match name.map(Text::as_str) {
            // Rules see nothing of an embedded resource's metadata but its names.
            Some("metadata") if schema.embedded_resource => {
                let mut names = ["name", "generateName"].iter().filter_map(|name| child.properties.get(*name));
                !child.validations.is_empty() || names.any(|name| has_rules(name))
            }
            Some(_) => has_rules(child),
            None => schema.values().is_some_and(|values| has_rules(values)),
        }),
        _ => false,
    };
    !schema.validations.is_empty() || has_rules_below
}

/// Only a resource that is valid gets as far as etcd.
fn check_size(resource: &Field, faults: &mut ValueFaults) {
    let bytes = json_length::Dialect::Go.bytes(&resource.value.to_data());
    if bytes > MOST_STORED_BYTES && !faults.refuses() {
        let message =
            format!("its {} bytes of JSON are more than etcd stores, which is 1.5 MiB by default", grouped(bytes));
        let finding = Diagnostic::of(code::RESOURCE_TOO_LARGE, message);
        faults.report(resource, finding.help("move large data out of the resource, or split it into several"));
    }
}

fn has_default(schema: &Schema) -> bool {
    schema.default.as_ref().is_some_and(|value| !value.is_null())
        || schema.children().any(|(_, child)| has_default(child))
}

fn version_of(resource: &Value) -> &str {
    let api_version = resource["apiVersion"].as_str().unwrap_or_default();
    api_version.split_once('/').map_or("", |(_, version)| version)
}

/// As unstructuredSchemaCoercer in apiextensions-apiserver.
fn decode(resource: &mut Value, schema: &Schema, faults: &mut ValueFaults) {
    coerce::prune(resource, schema, Position::Root, faults);
    coerce::drop_nulls(resource, schema);
    coerce::settle_metadata(resource, schema, Position::Root, faults);
}

/// Removes a status that is a subresource, and reports it unless nothing is lost. That is so if it is empty, if it is
/// the stored one, or if a server wrote it into a resource that was then exported.
fn drop_status(resource: &mut Value, stored: Option<&Value>, faults: &mut ValueFaults) {
    let Some(status) = resource.as_object_mut().and_then(|fields| fields.shift_remove("status")) else { return };
    let is_exported = resource["metadata"].get("resourceVersion").is_some();
    let is_stored = stored.is_some_and(|stored| stored["status"] == status);
    if holds_data(&status) && !is_exported && !is_stored {
        let message = "the status is a subresource, which creating or applying does not write";
        let help = "leave it out, or write it with `kubectl apply --server-side --subresource=status`";
        let finding = Diagnostic::of(code::STATUS_NOT_WRITTEN, message).help(help);
        faults.add(&ValuePath::default().key("status"), Outcome::Pruned, finding);
    }
}

/// Gives a resource the status of another, or none.
fn take_status(resource: &mut Value, from: Option<&Value>) {
    let Value::Object(fields) = resource else { return };
    match from.and_then(|from| from.get("status")) {
        Some(status) => fields.insert("status".to_owned(), status.clone()),
        None => fields.shift_remove("status"),
    };
}

fn holds_data(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(holds_data),
        _ => !metadata::is_empty(value),
    }
}

fn generate_name(resource: &mut Value) {
    if let Some(Value::Object(metadata)) = resource.get_mut("metadata")
        && let Some(prefix) = metadata.get("generateName").and_then(Value::as_str)
    {
        let name: String = prefix.chars().take(LONGEST_NAME_PREFIX).chain("bcdfg".chars()).collect();
        metadata.entry("name").or_insert(name.into());
    }
}

/// On every version, a stored resource with a repeat in any one list frees an update from this check in all lists.
fn check_repeats(resource: &Field, stored: Option<&Value>, schema: &Schema, faults: &mut ValueFaults) {
    let start = faults.len();
    extensions::check_list_types(resource, schema, faults);
    if let Some(stored) = stored
        && faults.len() > start
    {
        let mut stored_repeats = ValueFaults::default();
        extensions::check_list_types(&Field::root(stored), schema, &mut stored_repeats);
        if stored_repeats.refuses() {
            faults.ratchet_from(start);
        }
    }
}
