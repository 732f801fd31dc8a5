//! Works out the overrides that turn upstream's types into what some CRDs have.
//!
//! What holds wherever a type appears becomes that type's rule. The engine then applies those, and
//! what still differs becomes path rules.

mod baseline;
mod by_type;
mod descriptions;
mod difference;

use serde_json::{Map, Value, json};

use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Crd, Kubernetes};
use crate::overrides::{Engine, Overrides};
use crate::text::code;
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

/// One node of a schema, as it is and as it should be.
#[derive(Clone, Copy)]
struct Facing<'a> {
    ours: &'a Schema,
    wanted: &'a Schema,
}

impl<'a> Facing<'a> {
    /// The items of both if both are lists, or the values of both if both are maps.
    fn elements(self) -> Option<Facing<'a>> {
        self.ours.facing_elements(self.wanted).map(|(ours, wanted)| Facing { ours, wanted })
    }
}

/// The overrides that make `pruned` of `unpruned`. CRDs pair by name.
pub fn from_crds(pruned: &[&Crd], unpruned: &[&Crd], kubernetes: Option<Kubernetes>) -> Inferred {
    let mut pairs = Vec::new();
    let mut warnings = Diagnostics::default();
    for wanted in pruned {
        let Some(before) = unpruned.iter().find(|crd| crd.name() == wanted.name()) else {
            let message = format!("{} is not among the unpruned CRDs", wanted.name());
            let warning = Diagnostic::of(code::INFERENCE_WITHOUT_ORIGINAL, message);
            warnings.report(warning.at(wanted.span("")).help("add its file to --from"));
            continue;
        };
        let mut before = (*before).clone();
        for schema in before.schemas_mut() {
            recognise(schema, kubernetes, &[]);
        }
        pairs.push(Pair { before, wanted });
    }
    Inferred { config: config(&pairs, &mut warnings), kubernetes: None, warnings }
}

/// Only the general rules that hold exactly: descriptions that are cut, and masks on upstream types. The first CRD of
/// each pair was built from Go and knows its types. Returns their text, and those CRDs after them.
pub fn general_rules(pairs: &[(&Crd, &Crd)], is_upstream: &dyn Fn(&str) -> bool) -> (String, Vec<Crd>) {
    let pairs: Vec<Pair> = pairs.iter().map(|(before, wanted)| Pair { before: (*before).clone(), wanted }).collect();
    let ignored = &mut Diagnostics::default();
    let rules = rules_by_type(&pairs, |roots| by_type::masks(roots, is_upstream), ignored);
    (text(&rules), applied(&rules, &pairs, ignored))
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
    if let Some(version) = kubernetes {
        return against(version);
    }
    // From newest to oldest, so that the newer of two versions wins a tie.
    let older = Kubernetes::all().rev().skip(1).map(against);
    let smaller = |best: Inferred, next: Inferred| if next.config.len() < best.config.len() { next } else { best };
    older.fold(against(Kubernetes::default()), smaller)
}

/// The rules for descriptions, and those that `find` gives for the CRDs after them.
fn rules_by_type(pairs: &[Pair], find: impl Fn(&[Facing]) -> Body, warnings: &mut Diagnostics) -> Body {
    let untouched: Vec<Crd> = pairs.iter().map(|pair| pair.before.clone()).collect();
    let mut description_rules = descriptions::type_rules(&facing_roots(&untouched, pairs));
    for (crd, pair) in applied(&description_rules, pairs, warnings).iter().zip(pairs) {
        add_path_rules(crd, pair.wanted, descriptions::find_path_rules, &mut description_rules);
    }

    let stripped = applied(&description_rules, pairs, warnings);
    let mut rules = find(&facing_roots(&stripped, pairs));
    for (key, body) in &description_rules {
        json_patch::merge(rules.entry(key).or_insert(Value::Null), body);
    }
    rules
}

/// Each step applies the rules so far, and adds rules for what still differs.
fn config(pairs: &[Pair], warnings: &mut Diagnostics) -> String {
    let mut rules = rules_by_type(pairs, by_type::rules, warnings);
    for (crd, pair) in applied(&rules, pairs, warnings).iter().zip(pairs) {
        add_path_rules(crd, pair.wanted, find_path_rules, &mut rules);
    }

    for (crd, Pair { wanted, .. }) in applied(&rules, pairs, warnings).iter().zip(pairs) {
        if crd.schemas != wanted.schemas || crd.document()["spec"] != wanted.document()["spec"] {
            let message = format!("the overrides do not give all of {}", wanted.name());
            let warning = Diagnostic::of(code::INFERENCE_INCOMPLETE, message)
                .at(wanted.span(""))
                .help("`crdforge diff` shows the rest, which a target's `patches` can supply");
            warnings.report(warning);
        }
    }
    text(&rules)
}

/// The roots of all versions. `crds` line up with `pairs`.
fn facing_roots<'a>(crds: &'a [Crd], pairs: &[Pair<'a>]) -> Vec<Facing<'a>> {
    let versions = crds.iter().zip(pairs).flat_map(|(crd, pair)| facing_versions(crd, pair.wanted));
    versions.map(|(_, root)| root).collect()
}

fn text(rules: &Body) -> String {
    let mut text = String::new();
    for (key, body) in rules {
        yaml::to_yaml(&mut text, Data::Map(vec![(key, Data::Lazy(body))]), Style::V3);
    }
    text
}

/// The CRDs after `rules`. It goes through their text, so that what is checked is what the user gets.
fn applied(rules: &Body, pairs: &[Pair], warnings: &mut Diagnostics) -> Vec<Crd> {
    let overrides = Overrides::parse(&Source::new("the inferred overrides", text(rules)), warnings);
    let mut engine = Engine::new(&overrides);
    let mut crds: Vec<Crd> = pairs.iter().map(|pair| pair.before.clone()).collect();
    for crd in &mut crds {
        engine.apply(crd);
    }
    crds
}

/// Adds the path rules that `find` gives. They name a version only if the versions need different ones.
fn add_path_rules(crd: &Crd, wanted: &Crd, find: fn(Facing, &mut SchemaPath, &mut Body), rules: &mut Body) {
    let mut by_version: Vec<(&str, Body)> = Vec::new();
    for (version, root) in facing_versions(crd, wanted) {
        let mut found = Body::new();
        find(root, &mut SchemaPath::default(), &mut found);
        by_version.push((version, found));
    }
    let mut add = |scope: &str, found: &Body| {
        for (path, body) in found {
            json_patch::merge(rules.entry(format!("{scope}:{path}")).or_insert(Value::Null), body);
        }
    };
    let Some((_, first)) = by_version.first() else { return };
    if by_version.len() == crd.versions().count() && by_version.iter().all(|(_, found)| found == first) {
        add(crd.name(), first);
    } else {
        for (version, found) in &by_version {
            add(&format!("{}/{version}", crd.name()), found);
        }
    }
}

/// The innermost rules come first, so that a list has the last word on its own markers.
fn find_path_rules(node: Facing, path: &mut SchemaPath, found: &mut Body) {
    if node.ours == node.wanted {
        return;
    }
    for (name, child) in facing_children(node) {
        path.push(name);
        find_path_rules(child, path, found);
        if let Some(marker) = name.and_then(|name| difference::presence_marker(node, name))
            && let Value::Object(body) = found.entry(path.to_string()).or_insert(json!({}))
        {
            difference::add_marker(body, marker);
        }
        path.pop();
    }
    let mut body = difference::keywords(node);
    difference::add_properties(node, &mut body);
    if !body.is_empty() {
        found.insert(path.to_string(), body.into());
    }
}

/// The root of each version that has a schema in both CRDs, after the version's name.
fn facing_versions<'a>(crd: &'a Crd, wanted: &'a Crd) -> impl Iterator<Item = (&'a str, Facing<'a>)> {
    crd.versions().filter_map(|version| {
        let namesake = wanted.versions().find(|other| other.name == version.name)?;
        Some((version.name, Facing { ours: version.schema?, wanted: namesake.schema? }))
    })
}

/// The properties that both sides have, by name, and their elements without one.
fn facing_children(node: Facing<'_>) -> impl Iterator<Item = (Option<&Text>, Facing<'_>)> {
    let properties =
        node.ours.properties.iter().filter_map(move |(name, ours)| {
            Some((Some(name), Facing { ours, wanted: node.wanted.properties.get(name)? }))
        });
    properties.chain(node.elements().map(|elements| (None, elements)))
}
