//! Works out the overrides that turn upstream's types into what some CRDs have.
//!
//! What holds wherever a type appears becomes that type's rule. The engine then applies those, and
//! what still differs becomes path rules.

mod baseline;
mod by_type;
mod difference;

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, SchemaPath};
use crate::overrides::{Engine, Overrides};
use crate::text::data::{Data, Text};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::text::yaml::{self, Style};
use crate::types::recognise::recognise;

/// The keys of one override, or a whole file of them.
type Body = Map<String, Value>;

pub struct Inferred {
    /// The text of a `schemapatch-config.yaml`.
    pub config: String,
    /// The built-in version that the config starts from, if it starts from one.
    pub kubernetes: Option<Kubernetes>,
    /// What the config does not reproduce.
    pub warnings: Diagnostics,
}

/// A CRD as it is before the overrides, with its types named, and as it should be after them.
struct Pair<'a> {
    before: Crd,
    wanted: &'a Crd,
}

/// The overrides that make `pruned` of `unpruned`. CRDs pair by name.
pub fn from_crds(pruned: &[&Crd], unpruned: &[&Crd], kubernetes: Option<Kubernetes>) -> Inferred {
    let mut pairs = Vec::new();
    let mut warnings = Diagnostics::default();
    for wanted in pruned {
        let Some(before) = unpruned.iter().find(|crd| crd.name() == wanted.name()) else {
            let warning = Diagnostic::warning(format!("{} is not among the unpruned CRDs", wanted.name()));
            warnings.report(warning.at(wanted.span("")).help("add its file to --from"));
            continue;
        };
        let mut before = (*before).clone();
        before.schemas.iter_mut().flatten().for_each(|schema| drop(recognise(schema, kubernetes, &[])));
        pairs.push(Pair { before, wanted });
    }
    Inferred { config: config(&pairs, &mut warnings), kubernetes: None, warnings }
}

/// The overrides that make `pruned` of the built-in types: those of `kubernetes`, or else of the
/// version that takes the fewest.
pub fn from_catalogue(pruned: &[&Crd], kubernetes: Option<Kubernetes>) -> Inferred {
    let against = |version| {
        let pairs: Vec<Pair> =
            pruned.iter().map(|wanted| Pair { before: baseline::restored(wanted, version), wanted }).collect();
        let mut warnings = Diagnostics::default();
        Inferred { config: config(&pairs, &mut warnings), kubernetes: Some(version), warnings }
    };
    let first = against(kubernetes.unwrap_or_default());
    let older = Kubernetes::all().rev().skip(1).filter(|_| kubernetes.is_none()).map(against);
    older.fold(first, |best, next| if next.config.len() < best.config.len() { next } else { best })
}

/// Each version's name, with its schema in `crd` and in `wanted`.
fn schemas<'a>(crd: &'a Crd, wanted: &'a Crd) -> impl Iterator<Item = (&'a str, &'a Arc<Schema>, &'a Arc<Schema>)> {
    crd.versions().filter_map(|version| {
        let facing = wanted.versions().find(|other| other.name == version.name)?;
        Some((version.name, version.schema?, facing.schema?))
    })
}

fn config(pairs: &[Pair], warnings: &mut Diagnostics) -> String {
    // Descriptions that are all gone take one rule, and must not pass for edits of each field.
    let mut bare = Body::new();
    for Pair { before, wanted } in pairs {
        let any_described = |crd: &Crd| crd.schemas.iter().flatten().any(|schema| is_described(schema));
        if any_described(before) && !any_described(wanted) {
            bare.insert(format!("{}:.", wanted.name()), json!({ "maxDescLen": 0 }));
        }
    }
    let stripped = applied(&bare, pairs, warnings);
    let mut rules = by_type::rules(stripped.iter().zip(pairs).flat_map(|(crd, pair)| schemas(crd, pair.wanted)));
    rules.extend(bare);
    for (crd, pair) in applied(&rules, pairs, warnings).iter().zip(pairs) {
        let mut by_version: Vec<(String, Body)> = Vec::new();
        for (version, ours, wanted) in schemas(crd, pair.wanted) {
            let mut found = Body::new();
            path_rules(ours, wanted, &mut SchemaPath::default(), &mut found);
            by_version.push((format!("{}/{version}", crd.name()), found));
        }
        if by_version.len() == crd.schemas.len() && by_version.windows(2).all(|two| two[0].1 == two[1].1) {
            by_version = Vec::from_iter(by_version.pop().map(|(_, found)| (crd.name().to_owned(), found)));
        }
        for (scope, found) in by_version {
            for (path, body) in found {
                json_patch::merge(rules.entry(format!("{scope}:{path}")).or_insert(Value::Null), &body);
            }
        }
    }
    for (crd, Pair { wanted, .. }) in applied(&rules, pairs, warnings).iter().zip(pairs) {
        if crd.schemas != wanted.schemas || crd.document()["spec"] != wanted.document()["spec"] {
            let warning = Diagnostic::warning(format!("the overrides do not give all of {}", wanted.name()));
            warnings.report(
                warning
                    .at(wanted.span(""))
                    .help("`crdforge diff` shows the rest, which a target's `patches` can supply"),
            );
        }
    }
    text(&rules)
}

fn is_described(schema: &Schema) -> bool {
    schema.description.is_some() || schema.children().any(|(_, child)| is_described(child))
}

fn text(rules: &Body) -> String {
    let mut text = String::new();
    for (key, body) in rules {
        yaml::to_yaml(&mut text, Data::Map(vec![(key, Data::Lazy(body))]), Style::V3);
    }
    text
}

/// Goes through the text, so that what is checked is what the user gets.
fn applied(rules: &Body, pairs: &[Pair], warnings: &mut Diagnostics) -> Vec<Crd> {
    let mut problems = Diagnostics::default();
    let overrides = Overrides::parse(&Source::new("the inferred overrides", text(rules)), &mut problems);
    warnings.report_all(problems);
    let mut engine = Engine::new(&overrides);
    let mut crds: Vec<Crd> = pairs.iter().map(|pair| pair.before.clone()).collect();
    crds.iter_mut().for_each(|crd| engine.apply(crd));
    crds
}

/// The innermost rules come first, so that a list has the last word on its own markers.
fn path_rules(ours: &Schema, wanted: &Schema, path: &mut SchemaPath, found: &mut Body) {
    if ours == wanted {
        return;
    }
    for (name, ours, wanted) in facing_children(ours, wanted) {
        path.0.push(name.cloned());
        path_rules(ours, wanted, path, found);
        path.0.pop();
    }
    let mut body = difference::keywords(ours, wanted);
    difference::add_properties(ours, wanted, &mut body);
    if !body.is_empty() {
        found.insert(path.to_string(), body.into());
    }
}

fn facing_children<'a>(
    ours: &'a Schema,
    wanted: &'a Schema,
) -> impl Iterator<Item = (Option<&'a Text>, &'a Schema, &'a Schema)> {
    let named = ours
        .properties
        .iter()
        .filter_map(|(name, child)| Some((Some(name), &**child, &**wanted.properties.get(name)?)));
    named.chain(ours.facing_elements(wanted).map(|(ours, wanted)| (None, ours, wanted)))
}
