//! The rules for everything in a CRD that stands outside its schemas.

use rustc_hash::FxHashSet;

use super::field::{Field, Problems, with_absence};
use super::formats::url::Url;
use super::formats::{name, pattern};
use super::shape::STRINGS;
use super::shape::Shape::{self, Any, Bool, Int32, List, Map, Str, Struct, Time};
use super::{Outcome, conversion, metadata};
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, SCHEMA_KEY};
use crate::text::diagnostic::Diagnostic;

const APPROVAL: &str = "api-approved.kubernetes.io";
const MOST_SELECTABLE_FIELDS: usize = 8;
const LONGEST_DEPRECATION_WARNING: usize = 256;

const CRD: Shape =
    Struct(&[("apiVersion", Str), ("kind", Str), ("metadata", metadata::SHAPE), ("spec", SPEC), ("status", STATUS)]);

const SPEC: Shape = Struct(&[
    ("group", Str),
    ("names", NAMES),
    ("scope", Str),
    ("versions", List(&VERSION)),
    ("conversion", conversion::SHAPE),
    ("preserveUnknownFields", Bool),
]);

const NAMES: Shape = Struct(&[
    ("plural", Str),
    ("singular", Str),
    ("shortNames", STRINGS),
    ("kind", Str),
    ("listKind", Str),
    ("categories", STRINGS),
]);

const VERSION: Shape = Struct(&[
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

const SCALE: Shape = Struct(&[("specReplicasPath", Str), ("statusReplicasPath", Str), ("labelSelectorPath", Str)]);

const COLUMN: Shape = Struct(&[
    ("name", Str),
    ("type", Str),
    ("format", Str),
    ("description", Str),
    ("priority", Int32),
    ("jsonPath", Str),
]);

const STATUS: Shape =
    Struct(&[("conditions", List(&CONDITION)), ("acceptedNames", NAMES), ("storedVersions", STRINGS)]);

const CONDITION: Shape =
    Struct(&[("type", Str), ("status", Str), ("lastTransitionTime", Time), ("reason", Str), ("message", Str)]);

pub fn check(crd: &Crd) -> Problems {
    let (root, mut problems) = (Field::root(crd.document()), Problems::default());
    CRD.check(&root, Outcome::Refused, &mut problems);
    let (metadata, spec) = (root.get("metadata"), root.get("spec"));
    metadata::check(&metadata, &mut problems);
    check_identity(crd, &metadata, &spec.get("group"), &mut problems);
    check_names(&spec.get("names"), &mut problems);
    problems.require_one_of(&spec.get("scope"), &["Namespaced", "Cluster"]);
    check_versions(crd, &spec.get("versions"), &mut problems);
    conversion::check(&spec.get("conversion"), &mut problems);
    let preserve = spec.get("preserveUnknownFields");
    if preserve.is_true() {
        let finding = Diagnostic::finding("a new CRD cannot turn pruning off here");
        problems.report(&preserve, finding.help("put `x-kubernetes-preserve-unknown-fields: true` in the schema"));
    }
    problems
}

fn check_identity(crd: &Crd, metadata: &Field, group: &Field, problems: &mut Problems) {
    problems.require_name(group, name::SUBDOMAIN);
    if !group.text().is_empty() && !group.text().contains('.') {
        problems.refuse(group, "a group is a domain with a dot in it, such as example.com");
    }
    let expected = format!("{}.{}", crd.plural(), crd.group());
    let (name, prefix) = (metadata.get("name"), metadata.get("generateName"));
    for field in [&name].into_iter().chain(Some(&prefix).filter(|prefix| !prefix.text().is_empty())) {
        if field.text() != expected {
            problems.refuse(field, format!("a CRD is named PLURAL.GROUP, which is `{expected}` here"));
        } else if expected.len() > 253 {
            problems.check_name(field, &expected, name::SUBDOMAIN);
        }
    }
    let is_within = |domain| crd.group().strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
    let approval = metadata.get("annotations").get(APPROVAL);
    if (is_within("k8s.io") || is_within("kubernetes.io"))
        && !approval.text().starts_with("unapproved")
        && Url::of_request(approval.text()).is_none_or(|url| url.host.is_empty())
    {
        let finding = Diagnostic::finding(format!("the group `{}` is Kubernetes' own and needs approval", crd.group()));
        let help = format!("annotate `{APPROVAL}` with the URL of the API review, or with `unapproved` and a reason");
        problems.report(&approval, finding.help(help));
    }
}

fn check_names(names: &Field, problems: &mut Problems) {
    let (kind, list_kind, singular) = (names.get("kind"), names.get("listKind"), names.get("singular"));
    problems.require_name(&names.get("plural"), name::LETTER_LABEL);
    problems.require_name(&kind, name::KIND);
    if !singular.text().is_empty() {
        problems.require_name(&singular, name::LETTER_LABEL);
    }
    match list_kind.text() {
        "" if (name::KIND.accepts)(kind.text()) => {
            problems.check_name(&list_kind, &format!("{}List", kind.text()), name::KIND);
        }
        "" => {}
        same if same == kind.text() => problems.refuse(&list_kind, "the list needs a kind of its own"),
        _ => problems.require_name(&list_kind, name::KIND),
    }
    for key in ["shortNames", "categories"] {
        names.get(key).items().for_each(|item| problems.require_name(&item, name::LETTER_LABEL));
    }
}

fn check_versions(crd: &Crd, versions: &Field, problems: &mut Problems) {
    let stored = versions.items().filter(|version| version.get("storage").is_true()).count();
    if stored != 1 {
        problems.refuse(versions, format!("exactly one version needs `storage: true`, and {stored} have it"));
    }
    let mut seen = FxHashSet::default();
    for (version, schema) in versions.items().zip(&crd.schemas) {
        let name = version.get("name");
        problems.require_name(&name, name::LETTER_LABEL);
        if !seen.insert(name.text()) {
            problems.refuse(&name, format!("there is already a version `{}`", name.text()));
        }
        check_deprecation(&version, problems);
        check_scale(&version.get("subresources").get("scale"), problems);
        version.get("additionalPrinterColumns").items().for_each(|column| check_column(&column, problems));
        match schema {
            Some(schema) => check_selectable(&version.get("selectableFields"), schema, problems),
            None => {
                let help =
                    "to take any content, give it `type: object` and `x-kubernetes-preserve-unknown-fields: true`";
                let finding = Diagnostic::finding("every version needs a schema").help(help);
                problems.report(&version.get("schema").get(SCHEMA_KEY), finding);
            }
        }
    }
}

fn check_deprecation(version: &Field, problems: &mut Problems) {
    let warning = version.get("deprecationWarning");
    let Some(text) = warning.value.as_str() else { return };
    let is_printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        || pattern::matches(r"[^\pL\pM\pN\pP\pS ]", text) == Ok(false);
    if !version.get("deprecated").is_true() {
        problems.refuse(&warning, "a warning needs `deprecated: true`");
    } else if !(1..=LONGEST_DEPRECATION_WARNING).contains(&text.len()) || !is_printable {
        problems
            .refuse(&warning, format!("a warning is one printable line of 1 to {LONGEST_DEPRECATION_WARNING} bytes"));
    }
}

fn check_scale(scale: &Field, problems: &mut Problems) {
    if !scale.is_set() {
        return;
    }
    let selector = Some(scale.get("labelSelectorPath")).filter(|path| !path.text().is_empty());
    check_path(&scale.get("specReplicasPath"), &[".spec."], problems);
    check_path(&scale.get("statusReplicasPath"), &[".status."], problems);
    selector.inspect(|path| check_path(path, &[".spec.", ".status."], problems));
}

fn check_path(path: &Field, starts: &[&str], problems: &mut Problems) {
    if problems.require(path) && !starts.iter().any(|start| path.text().starts_with(start)) {
        problems.refuse(path, format!("this path must start with `{}`", starts.join("` or `")));
    }
}

fn check_column(column: &Field, problems: &mut Problems) {
    problems.require(&column.get("name"));
    problems.require_one_of(&column.get("type"), &["string", "integer", "number", "boolean", "date"]);
    let format = column.get("format");
    if !format.text().is_empty() {
        problems
            .require_one_of(&format, &["int32", "int64", "float", "double", "byte", "date", "date-time", "password"]);
    }
    check_path(&column.get("jsonPath"), &["."], problems);
}

fn check_selectable(fields: &Field, root: &Schema, problems: &mut Problems) {
    let mut seen = FxHashSet::default();
    for path in fields.items().map(|field| field.get("jsonPath")) {
        if let Err(finding) = select(path.text(), root) {
            problems.report(&path, finding);
        } else if !seen.insert(path.text()) {
            problems.refuse(&path, "this field is already selectable");
        }
    }
    if seen.len() > MOST_SELECTABLE_FIELDS {
        problems.refuse(fields, format!("at most {MOST_SELECTABLE_FIELDS} fields can be selectable"));
    }
}

fn select(path: &str, root: &Schema) -> Result<(), Diagnostic> {
    let steps =
        path.strip_prefix('.').filter(|steps| !steps.contains(['[', ']']) && !steps.split('.').any(str::is_empty));
    let steps =
        steps.ok_or_else(|| Diagnostic::finding("a selectable field is a path of names, such as .spec.color"))?;
    if steps.split('.').next() == Some("metadata") {
        return Err(Diagnostic::finding("nothing in metadata can be made selectable"));
    }
    let mut schema = root;
    for step in steps.split('.') {
        let absent =
            || with_absence(Diagnostic::finding(format!("the schema has no `{step}` along `{path}`")), schema, step);
        schema = schema.properties.get(step).or(schema.values()).ok_or_else(absent)?;
    }
    match schema.kind {
        Some(Type::String | Type::Integer | Type::Boolean) => Ok(()),
        _ => Err(Diagnostic::finding(format!("`{path}` is not a string, an integer or a boolean"))),
    }
}
