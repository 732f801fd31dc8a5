//! The rules for everything in a CRD that stands outside its schemas.

use rustc_hash::FxHashSet;

use super::fault::ValueFaults;
use super::field::Field;
use super::formats::url::Url;
use super::formats::{name, pattern};
use super::go_type::GoType::{self, Any, Bool, Int32, Int64, List, Map, Str, Struct, Time};
use super::go_type::{STRINGS, UnknownFields};
use super::switch::Switch;
use super::{conversion, metadata, selectable};
use crate::crd::{Crd, Kubernetes, SCHEMA_KEY};
use crate::text::code::{self, Code};
use crate::text::diagnostic::Diagnostic;

const APPROVAL: &str = "api-approved.kubernetes.io";
const PROTECTED_DOMAINS: [&str; 2] = ["k8s.io", "kubernetes.io"];
const LONGEST_DEPRECATION_WARNING: usize = 256;
const COLUMN_TYPES: [&str; 5] = ["string", "integer", "number", "boolean", "date"];
const COLUMN_FORMATS: [&str; 8] = ["int32", "int64", "float", "double", "byte", "date", "date-time", "password"];

// The Go types are the newest version's. `check_newer_fields` refuses what an older server does not have.
const CRD: GoType =
    Struct(&[("apiVersion", Str), ("kind", Str), ("metadata", metadata::GO_TYPE), ("spec", SPEC), ("status", STATUS)]);

const SPEC: GoType = Struct(&[
    ("group", Str),
    ("names", NAMES),
    ("scope", Str),
    ("versions", List(&VERSION)),
    ("conversion", conversion::GO_TYPE),
    ("preserveUnknownFields", Bool),
]);

const NAMES: GoType = Struct(&[
    ("plural", Str),
    ("singular", Str),
    ("shortNames", STRINGS),
    ("kind", Str),
    ("listKind", Str),
    ("categories", STRINGS),
]);

const VERSION: GoType = Struct(&[
    ("name", Str),
    ("served", Bool),
    ("storage", Bool),
    ("deprecated", Bool),
    ("deprecationWarning", Str),
    ("schema", Struct(&[(SCHEMA_KEY, Map(&Any))])),
    ("subresources", Struct(&[("status", Struct(&[])), ("scale", SCALE)])),
    ("additionalPrinterColumns", List(&COLUMN)),
    ("selectableFields", List(&Struct(&[("jsonPath", Str)]))),
]);

const SCALE: GoType = Struct(&[("specReplicasPath", Str), ("statusReplicasPath", Str), ("labelSelectorPath", Str)]);

const COLUMN: GoType = Struct(&[
    ("name", Str),
    ("type", Str),
    ("format", Str),
    ("description", Str),
    ("priority", Int32),
    ("jsonPath", Str),
]);

const STATUS: GoType = Struct(&[
    ("conditions", List(&CONDITION)),
    ("acceptedNames", NAMES),
    ("storedVersions", STRINGS),
    ("observedGeneration", Int64),
]);

const CONDITION: GoType = Struct(&[
    ("type", Str),
    ("status", Str),
    ("lastTransitionTime", Time),
    ("reason", Str),
    ("message", Str),
    ("observedGeneration", Int64),
]);

/// As validateCustomResourceDefinitionSpec in apiextensions-apiserver, less the schemas.
pub fn check(crd: &Crd, server: Kubernetes) -> ValueFaults {
    let mut faults = ValueFaults::default();
    let root = Field::root(crd.document());
    CRD.check(&root, UnknownFields::Refused, &mut faults);
    check_newer_fields(&root, server, &mut faults);

    let metadata = root.get("metadata");
    let spec = root.get("spec");
    metadata::check(&metadata, &mut faults);
    check_group(&spec.get("group"), &mut faults);
    check_own_name(crd, &metadata, &mut faults);
    check_approval(crd.group(), &metadata.get("annotations").get(APPROVAL), &mut faults);
    check_names(&spec.get("names"), &mut faults);
    faults.require_one_of(code::CRD_SCOPE_INVALID, &spec.get("scope"), &["Namespaced", "Cluster"]);
    check_versions(crd, &spec.get("versions"), server, &mut faults);
    conversion::check(&spec.get("conversion"), &mut faults);
    let preserve = spec.get("preserveUnknownFields");
    if preserve.is_true() {
        let finding = Diagnostic::of(code::CRD_PRUNING_OFF, "a new CRD cannot have `preserveUnknownFields: true`");
        faults.report(&preserve, finding.help("put `x-kubernetes-preserve-unknown-fields: true` in the schema"));
    }
    faults
}

fn check_newer_fields(root: &Field, server: Kubernetes, faults: &mut ValueFaults) {
    let mut check = |parent: &Field, key: &str, switch: Switch| {
        if !server.has(switch) && parent.value.get(key).is_some() {
            let message = format!("Kubernetes has this field only from {}", switch.since());
            faults.refuse(code::API_FIELD_TOO_NEW, &parent.get(key), message);
        }
    };
    for version in root.get("spec").get("versions").items() {
        check(&version, "selectableFields", Switch::SelectableFieldsKnown);
    }
    let status = root.get("status");
    check(&status, "observedGeneration", Switch::ObservedGeneration);
    for condition in status.get("conditions").items() {
        check(&condition, "observedGeneration", Switch::ObservedGeneration);
    }
}

fn check_group(group: &Field, faults: &mut ValueFaults) {
    faults.require_name(group, name::SUBDOMAIN);
    if !group.text().is_empty() && !group.text().contains('.') {
        faults.refuse(code::CRD_GROUP_WITHOUT_DOT, group, "a group is a domain with a dot in it, such as example.com");
    }
}

fn check_own_name(crd: &Crd, metadata: &Field, faults: &mut ValueFaults) {
    let expected = format!("{}.{}", crd.plural(), crd.group());
    let mut check = |field: &Field| {
        if field.text() != expected {
            let message = format!("a CRD is named PLURAL.GROUP, which is `{expected}` here");
            faults.refuse(code::CRD_NAME_MISMATCH, field, message);
        } else if expected.len() > name::LONGEST_SUBDOMAIN {
            // Any other fault of the name is one of the plural or the group, and is reported there.
            faults.check_name(code::NAME_INVALID, field, &expected, name::SUBDOMAIN);
        }
    };
    check(&metadata.get("name"));
    let prefix = metadata.get("generateName");
    if !prefix.text().is_empty() {
        check(&prefix);
    }
}

/// As validateAPIApproval in apiextensions-apiserver.
fn check_approval(group: &str, approval: &Field, faults: &mut ValueFaults) {
    let is_within = |domain| group.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
    if !PROTECTED_DOMAINS.into_iter().any(is_within) {
        return;
    }
    let is_url = Url::of_request(approval.text()).is_some_and(|url| !url.host.is_empty());
    if !is_url && !approval.text().starts_with("unapproved") {
        let message = format!("the group `{group}` is Kubernetes' own and needs approval");
        let help = format!("annotate `{APPROVAL}` with the URL of the API review, or with `unapproved` and a reason");
        faults.report(approval, Diagnostic::of(code::CRD_GROUP_UNAPPROVED, message).help(help));
    }
}

fn check_names(names: &Field, faults: &mut ValueFaults) {
    let kind = names.get("kind");
    faults.require_name(&names.get("plural"), name::LETTER_LABEL);
    faults.require_name(&kind, name::KIND);
    let singular = names.get("singular");
    if !singular.text().is_empty() {
        faults.require_name(&singular, name::LETTER_LABEL);
    }
    let list_kind = names.get("listKind");
    if list_kind.text().is_empty() {
        // The server's default is longer than the kind, so it can be too long where the kind is not.
        if (name::KIND.accepts)(kind.text()) {
            faults.check_name(code::NAME_INVALID, &list_kind, &format!("{}List", kind.text()), name::KIND);
        }
    } else if list_kind.text() == kind.text() {
        faults.refuse(code::CRD_LIST_KIND_SAME, &list_kind, "the list needs a kind of its own");
    } else {
        faults.require_name(&list_kind, name::KIND);
    }
    for key in ["shortNames", "categories"] {
        for item in names.get(key).items() {
            faults.require_name(&item, name::LETTER_LABEL);
        }
    }
}

fn check_versions(crd: &Crd, versions: &Field, server: Kubernetes, faults: &mut ValueFaults) {
    let stored = crd.versions().filter(|version| version.is_storage()).count();
    if stored != 1 {
        let message = format!("exactly one version needs `storage: true`, and {stored} have it");
        faults.refuse(code::CRD_STORAGE_VERSION_COUNT, versions, message);
    }
    let mut seen = FxHashSet::default();
    for (entry, version) in versions.items().zip(crd.versions()) {
        let name = entry.get("name");
        faults.require_name(&name, name::LETTER_LABEL);
        if !seen.insert(version.name) {
            faults.refuse(code::CRD_VERSION_REPEATED, &name, format!("there is already a version `{}`", version.name));
        }
        check_deprecation(&entry, faults);
        check_scale(&entry.get("subresources").get("scale"), faults);
        for column in entry.get("additionalPrinterColumns").items() {
            check_column(&column, faults);
        }
        match version.schema {
            Some(schema) => selectable::check(&entry.get("selectableFields"), schema, crd, server, faults),
            None => {
                let help =
                    "to take any content, give it `type: object` and `x-kubernetes-preserve-unknown-fields: true`";
                let finding = Diagnostic::of(code::CRD_VERSION_WITHOUT_SCHEMA, "every version needs a schema");
                faults.report(&entry.get("schema").get(SCHEMA_KEY), finding.help(help));
            }
        }
    }
}

fn check_deprecation(version: &Field, faults: &mut ValueFaults) {
    let warning = version.get("deprecationWarning");
    let Some(text) = warning.value.as_str() else { return };
    if !version.get("deprecated").is_true() {
        faults.refuse(code::CRD_DEPRECATION_WARNING_INVALID, &warning, "`deprecationWarning` needs `deprecated: true`");
    } else if !(1..=LONGEST_DEPRECATION_WARNING).contains(&text.len()) || !is_printable(text) {
        let message = format!("a warning is one printable line of 1 to {LONGEST_DEPRECATION_WARNING} bytes");
        faults.refuse(code::CRD_DEPRECATION_WARNING_INVALID, &warning, message);
    }
}

/// As Go's unicode.IsPrint. Plain ASCII is tried first, which spares compiling the pattern.
fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || pattern::matches(r"[^\pL\pM\pN\pP\pS ]", text) == Ok(false)
}

fn check_scale(scale: &Field, faults: &mut ValueFaults) {
    if !scale.is_set() {
        return;
    }
    check_path(code::CRD_SCALE_PATH_INVALID, &scale.get("specReplicasPath"), &[".spec."], faults);
    check_path(code::CRD_SCALE_PATH_INVALID, &scale.get("statusReplicasPath"), &[".status."], faults);
    let selector = scale.get("labelSelectorPath");
    if !selector.text().is_empty() {
        check_path(code::CRD_SCALE_PATH_INVALID, &selector, &[".spec.", ".status."], faults);
    }
}

fn check_column(column: &Field, faults: &mut ValueFaults) {
    faults.require(&column.get("name"));
    faults.require_one_of(code::CRD_COLUMN_INVALID, &column.get("type"), &COLUMN_TYPES);
    let format = column.get("format");
    if !format.text().is_empty() {
        faults.require_one_of(code::CRD_COLUMN_INVALID, &format, &COLUMN_FORMATS);
    }
    check_path(code::CRD_COLUMN_INVALID, &column.get("jsonPath"), &["."], faults);
}

fn check_path(code: Code, path: &Field, starts: &[&str], faults: &mut ValueFaults) {
    if faults.require(path) && !starts.iter().any(|start| path.text().starts_with(start)) {
        faults.refuse(code, path, format!("this path must start with `{}`", starts.join("` or `")));
    }
}
