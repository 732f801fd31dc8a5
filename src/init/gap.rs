//! Tells the edits that a checked-in CRD has had from its being out of date.
//!
//! An edit is something to reproduce. Staleness is what `check` is for, so it must stay a difference.

use std::sync::Arc;

use serde_json::Value;

use super::places::Place;
use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::text::data::Text;

/// From this many on, missing or cut descriptions are a script's work and not comments that were written since.
const MANY_DESCRIPTIONS: usize = 10;

pub struct Gap {
    /// The built CRD with the copy's edits, and without its staleness.
    pub wanted: Crd,
    pub is_stale: bool,
    /// How many differences there are, of any kind.
    pub size: usize,
}

/// What the repository says about a copy.
pub struct Evidence<'a> {
    /// A script or a patch in it edits this copy's schemas, or may do so.
    pub is_processed: bool,
    /// The import paths of its own Go modules.
    pub modules: &'a [String],
}

/// What a difference looks like.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// No change to Go source gives it: a field of the root's `metadata`, an upstream type opened up.
    Edit,
    /// A description of the project's own is missing or cut short.
    OwnTextCut,
    UpstreamTextCut,
    /// A description of the project's own has more text at its end.
    OwnTextExtended,
    /// The same words with other spaces, which a `copy` keeps as they are.
    Respaced,
    /// Another field or keyword in an upstream type: a mask, or a newer dependency.
    UpstreamShape,
    /// Other words in an upstream type: a note on a feature flag, or a newer dependency.
    UpstreamText,
    /// Another bound, default, rule, column or name: a patch, or a marker that has changed.
    OwnKeyword,
    /// Another field, type, comment or version in the project's own API.
    Stale,
}

struct Merge<'a> {
    modules: &'a [String],
    /// The kinds of difference that are taken from the copy.
    taken: Vec<Look>,
    seen: Vec<Look>,
}

/// Where a schema stands.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Root,
    /// At or below the root's `metadata`.
    Metadata,
    Project,
    Upstream,
}

/// Each built CRD that a place has, with its copy as Helm would render that.
pub fn pairs<'a>(built: &'a [Crd], place: &Place) -> Vec<(&'a Crd, Crd)> {
    let mut pairs = Vec::new();
    for copy in place.crds() {
        if let Some(crd) = built.iter().find(|crd| crd.name() == copy.name()) {
            pairs.push((crd, copy.clone()));
        }
    }
    pairs
}

pub fn between(built: &Crd, copy: &Crd, evidence: &Evidence) -> Gap {
    let mut survey = Merge { modules: evidence.modules, taken: Vec::new(), seen: Vec::new() };
    survey.crd(built, copy);
    let count = |look: Look| survey.seen.iter().filter(|seen| **seen == look).count();
    let is_plainly_stale = count(Look::Stale) > 0;
    let has_no_text = !copy.schemas().any(|schema| is_described(schema));
    let is_cut_wholesale =
        has_no_text || count(Look::UpstreamTextCut) > 0 || count(Look::OwnTextCut) >= MANY_DESCRIPTIONS;
    // A newer dependency rewords something too, so fields that differ with no word changed are a mask.
    let is_masked = !is_plainly_stale && count(Look::UpstreamText) == 0;
    let verdicts = [
        (Look::Edit, true),
        (Look::UpstreamTextCut, true),
        (Look::OwnTextCut, is_cut_wholesale || (evidence.is_processed && !is_plainly_stale)),
        (Look::OwnTextExtended, evidence.is_processed && !is_plainly_stale),
        (Look::UpstreamShape, evidence.is_processed || is_masked),
        (Look::UpstreamText, evidence.is_processed),
        (Look::OwnKeyword, evidence.is_processed && !is_plainly_stale),
    ];
    let taken: Vec<Look> = verdicts.into_iter().filter(|(_, is_taken)| *is_taken).map(|(look, _)| look).collect();
    let is_stale = survey.seen.iter().any(|look| *look != Look::Respaced && !taken.contains(look));
    let wanted = Merge { modules: evidence.modules, taken, seen: Vec::new() }.crd(built, copy);
    Gap { wanted, is_stale, size: survey.seen.len() }
}

fn is_described(schema: &Schema) -> bool {
    schema.description.is_some() || schema.children().any(|(_, child)| is_described(child))
}

impl Merge<'_> {
    /// Notes a difference, and says whether the copy's side of it is taken.
    fn takes(&mut self, look: Look) -> bool {
        self.seen.push(look);
        self.taken.contains(&look)
    }

    fn crd(&mut self, built: &Crd, copy: &Crd) -> Crd {
        let mut document = built.document().clone();
        let mut schemas = built.schemas.clone();
        let (ours, theirs) = (&mut document["spec"], &copy.document()["spec"]);
        // An output keeps a copy's conversion webhook by itself.
        self.keys(ours, theirs, &["versions", "conversion"]);
        if built.versions().count() != copy.versions().count() {
            self.takes(Look::Stale);
        }
        for (index, version) in built.versions().enumerate() {
            let Some(at) = copy.versions().position(|other| other.name == version.name) else {
                self.takes(Look::Stale);
                continue;
            };
            self.keys(&mut ours["versions"][index], &theirs["versions"][at], &["schema"]);
            if let (Some(schema), Some(other)) = (&mut schemas[index], copy.version(at).schema) {
                *schema = self.schema(schema, other, Owner::Root);
            }
        }
        Crd::new(document, schemas)
    }

    /// The keys of the spec or of a version, outside the schema.
    fn keys(&mut self, ours: &mut Value, theirs: &Value, except: &[&str]) {
        let (Some(ours), Some(theirs)) = (ours.as_object_mut(), theirs.as_object()) else { return };
        let keys: Vec<String> =
            ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))).cloned().collect();
        for key in keys.into_iter().filter(|key| !except.contains(&key.as_str())) {
            let look = if key == "preserveUnknownFields" { Look::Edit } else { Look::OwnKeyword };
            if ours.get(&key) != theirs.get(&key) && self.takes(look) {
                match theirs.get(&key) {
                    Some(value) => ours.insert(key, value.clone()),
                    None => ours.shift_remove(&key),
                };
            }
        }
    }

    fn schema(&mut self, ours: &Arc<Schema>, theirs: &Schema, owner: Owner) -> Arc<Schema> {
        if **ours == *theirs {
            return Arc::clone(ours);
        }
        let mut merged = Schema::clone(ours);
        self.description(&mut merged, theirs, owner);
        let is_opened =
            ours.children().next().is_some() && theirs.children().next().is_none() && theirs.preserves_unknown_fields();
        if is_opened {
            let holds_upstream =
                self.owner_of_type(ours, owner) == Owner::Upstream || count_below(ours) >= MANY_DESCRIPTIONS;
            if self.takes(if holds_upstream { Look::Edit } else { Look::OwnKeyword }) {
                merged = Schema { description: merged.description, origin: merged.origin, ..theirs.clone() };
            }
            return Arc::new(merged);
        }
        self.properties(&mut merged, theirs, owner);
        let has_facing_elements = ours.facing_elements(theirs).is_some();
        if let (true, Some(element), Some(other)) = (has_facing_elements, merged.element_mut(), theirs.element()) {
            *element = self.schema(element, other, owner);
        }
        for keyword in Schema::KEYWORDS {
            let is_done = matches!(*keyword, "description" | "properties" | "required")
                || (has_facing_elements && matches!(*keyword, "items" | "additionalProperties"));
            let only = |schema: &Schema| {
                let mut one = Schema::default();
                one.copy_keyword(keyword, schema);
                one
            };
            if !is_done && only(ours) != only(theirs) && self.takes(look_of_keyword(keyword, owner, ours, theirs)) {
                merged.copy_keyword(keyword, theirs);
            }
        }
        Arc::new(merged)
    }

    fn description(&mut self, merged: &mut Schema, theirs: &Schema, owner: Owner) {
        let words = |schema: &Schema| -> String {
            schema.description.iter().flat_map(|text| text.split_whitespace()).collect()
        };
        let (our_words, their_words) = (words(merged), words(theirs));
        if our_words == their_words {
            if merged.description != theirs.description {
                self.takes(Look::Respaced);
            }
            return;
        }
        let is_cut = our_words.starts_with(their_words.trim_end_matches("..."));
        let look = match (owner, is_cut) {
            (Owner::Metadata, _) => Look::Edit,
            (Owner::Upstream, true) if their_words.is_empty() || their_words.ends_with("...") => Look::UpstreamTextCut,
            (Owner::Upstream, _) => Look::UpstreamText,
            (_, true) => Look::OwnTextCut,
            (_, false) if !our_words.is_empty() && their_words.starts_with(&our_words) => Look::OwnTextExtended,
            (_, false) => Look::Stale,
        };
        if self.takes(look) {
            merged.description.clone_from(&theirs.description);
        }
    }

    fn properties(&mut self, merged: &mut Schema, theirs: &Schema, owner: Owner) {
        let mut names: Vec<Text> = merged.properties.keys().chain(theirs.properties.keys()).cloned().collect();
        names.sort();
        names.dedup();
        for name in names {
            let inner = self.owner_of_field(merged, &name, owner);
            let (of_presence, of_requirement) = match inner {
                Owner::Metadata => (Look::Edit, Look::Edit),
                Owner::Upstream => (Look::UpstreamShape, Look::UpstreamShape),
                Owner::Root | Owner::Project => (Look::Stale, Look::OwnKeyword),
            };
            let is_required = theirs.required.contains(&name);
            let follows = match (merged.properties.get(&name), theirs.properties.get(&name)) {
                (Some(ours), Some(other)) => {
                    let property = self.schema(ours, other, inner);
                    merged.properties.insert(name.clone(), property);
                    merged.required.contains(&name) != is_required && self.takes(of_requirement)
                }
                (_, other) if self.takes(of_presence) => {
                    match other {
                        Some(other) => merged.properties.insert(name.clone(), Arc::clone(other)),
                        None => merged.properties.remove(&name),
                    };
                    true
                }
                _ => false,
            };
            if follows && is_required {
                merged.require(&name);
            } else if follows {
                merged.required.retain(|other| *other != name);
            }
        }
        // A script that adds a name puts it last, where the overrides would sort it in.
        if merged.required.len() == theirs.required.len()
            && merged.required.iter().all(|name| theirs.required.contains(name))
        {
            merged.required.clone_from(&theirs.required);
        }
    }

    fn owner_of_field(&self, parent: &Schema, name: &Text, owner: Owner) -> Owner {
        if owner == Owner::Metadata || (owner == Owner::Root && name == "metadata") {
            return Owner::Metadata;
        }
        match parent.origin.named.as_deref().and_then(|named| named.owner_of(name)) {
            Some((named, _)) if !named.name.is_empty() => self.owner_of_name(&named.name),
            _ => self.owner_of_type(parent, owner),
        }
    }

    /// `around` is for a struct with no name.
    fn owner_of_type(&self, schema: &Schema, around: Owner) -> Owner {
        match schema.origin.type_name() {
            Some(name) => self.owner_of_name(name),
            None if around == Owner::Root => Owner::Project,
            None => around,
        }
    }

    fn owner_of_name(&self, type_name: &str) -> Owner {
        let is_in =
            |module: &String| type_name.strip_prefix(module.as_str()).is_some_and(|rest| rest.starts_with(['/', '.']));
        if self.modules.iter().any(is_in) { Owner::Project } else { Owner::Upstream }
    }
}

fn look_of_keyword(keyword: &str, owner: Owner, ours: &Schema, theirs: &Schema) -> Look {
    let is_another_type = match keyword {
        "type" => ours.kind.is_some() && theirs.kind.is_some(),
        "format" => ours.format.is_some() && theirs.format.is_some(),
        _ => false,
    };
    match owner {
        Owner::Metadata => Look::Edit,
        Owner::Upstream => Look::UpstreamShape,
        _ if is_another_type => Look::Stale,
        _ => Look::OwnKeyword,
    }
}

fn count_below(schema: &Schema) -> usize {
    schema.children().map(|(_, child)| 1 + count_below(child)).sum()
}
