//! The names that two CRDs of one group both want. The server takes both CRDs, but serves only the one that came first.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fault::Fault;
use crate::crd::Crd;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

pub struct NameClash<'a> {
    /// The later of the two, in the order in which they were given.
    pub crd: &'a Crd,
    pub other: &'a Crd,
    pub name: String,
}

impl NameClash<'_> {
    fn to_fault(&self) -> Fault {
        let message = format!(
            "{} has the name `{}` too, so the server serves only the one that it gets first",
            self.other.name(),
            self.name
        );
        let finding = Diagnostic::of(code::CRD_NAME_CLASH, message).at(self.crd.span("/spec/names"));
        let finding =
            finding.related(self.other.span("/spec/names"), "the other CRD").help("give one of them another name");
        Fault::in_crd(self.crd.name(), None, ".spec.names".to_owned(), finding)
    }
}

/// A kind and a resource may have the same name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameSpace {
    Resources,
    Kinds,
}

/// As calculateNamesAndConditions in apiextensions-apiserver. Copies of one CRD do not clash.
pub fn name_clashes<'a>(crds: impl IntoIterator<Item = &'a Crd>) -> Vec<NameClash<'a>> {
    let mut owners: BTreeMap<(&str, NameSpace, String), &Crd> = BTreeMap::new();
    let mut clashes = Vec::new();
    for crd in crds {
        for (space, name) in names_of(crd) {
            let other = *owners.entry((crd.group(), space, name.clone())).or_insert(crd);
            if other.name() != crd.name() {
                clashes.push(NameClash { crd, other, name });
            }
        }
    }
    clashes
}

/// One for each pair of CRDs, however many names they share.
pub fn check_names<'a>(crds: impl IntoIterator<Item = &'a Crd>) -> Vec<Fault> {
    let mut clashes = name_clashes(crds);
    clashes.dedup_by_key(|clash| (clash.crd.name(), clash.other.name()));
    clashes.iter().map(NameClash::to_fault).collect()
}

fn names_of(crd: &Crd) -> Vec<(NameSpace, String)> {
    if crd.kind().is_empty() {
        return Vec::new();
    }
    let names = &crd.document()["spec"]["names"];
    let given = |key: &str| names[key].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
    let mut all = vec![
        (NameSpace::Kinds, crd.kind().to_owned()),
        (NameSpace::Kinds, given("listKind").unwrap_or_else(|| format!("{}List", crd.kind()))),
        (NameSpace::Resources, crd.plural().to_owned()),
        (NameSpace::Resources, given("singular").unwrap_or_else(|| crd.kind().to_lowercase())),
    ];
    let short_names = names["shortNames"].as_array().into_iter().flatten().filter_map(Value::as_str);
    all.extend(short_names.map(|name| (NameSpace::Resources, name.to_owned())));
    all
}
