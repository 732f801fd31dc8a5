//! Pairs the nodes of two schemas, by what the server does with each field.

use super::judge::{self, Kept, Surroundings};
use super::side::RecordedParts;
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::{Lead, Ruling};
use crate::changes::prover::{Above, Premises, RuleCache, admits};
use crate::crd::Kubernetes;
use crate::crd::node::{Fate, Node, Slot};
use crate::crd::schema::{SchemaPath, Step, Type};
use crate::text::data::Text;
use crate::text::source::Span;

/// What the verdict on a change depends on, beyond the two schemas.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub recorded: RecordedParts,
    pub servers: &'a [Kubernetes],
    /// Of the new version.
    pub has_status_subresource: bool,
    pub scale_paths: &'a [SchemaPath],
    /// The old roots of the versions whose resources are stored, unconverted, under the new schema.
    pub writers: &'a [Node<'a>],
    /// The old roots of the other versions whose resources this one's clients meet unconverted.
    pub peers: &'a [Node<'a>],
    /// See `Surroundings::identity`.
    pub identity: Option<[&'a str; 2]>,
}

/// Every difference between two schemas, each with its path.
pub fn compare(old: Node, new: Node, setting: Setting) -> Vec<Ruling> {
    let mut walk = Walk {
        setting,
        path: SchemaPath::default(),
        above: Vec::new(),
        old_rules: RuleCache::default(),
        rulings: Vec::new(),
    };
    walk.node(old, new);
    walk.rulings
}

struct Walk<'a> {
    setting: Setting<'a>,
    path: SchemaPath,
    /// One for each step of `path`.
    above: Vec<Above<'a>>,
    old_rules: RuleCache,
    rulings: Vec<Ruling>,
}

impl<'a> Walk<'a> {
    /// A judge gives a path only for a place below the node that it was shown, and relative to that node.
    fn report(&mut self, ruling: Ruling, span: Option<Span>) {
        let operand = ruling.path.clone().unwrap_or_default();
        let path = SchemaPath([&self.path.0[..], &operand.0].concat());
        let lead = ruling.lead.clone().unwrap_or_else(|| Lead { rule: ruling.rule, path: self.path.clone(), operand });
        let is_in_list_without_keys =
            |above: &Above| above.new.schema.items.is_some() && !above.new.schema.is_map_list();
        let is_judged_whole = ruling.is_judged_whole || self.above.iter().any(is_in_list_without_keys);
        self.rulings.push(Ruling { is_judged_whole, ..ruling }.with_path(path).with_lead(lead).at(span));
    }

    fn surroundings(&self) -> Surroundings<'_, 'a> {
        let Setting { recorded, identity, .. } = self.setting;
        Surroundings { above: &self.above, recorded, identity, old_rules: &self.old_rules }
    }

    /// Runs `visit` one step further down the path. `None` is the step to a list's items or a map's values.
    fn below<T>(
        &mut self,
        (old, new): (Node<'a>, Node<'a>),
        step: Option<&Text>,
        visit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.path.push(step);
        self.above.push(Above { old, new, step: Step::to(step) });
        let result = visit(self);
        self.above.pop();
        self.path.pop();
        result
    }

    fn node(&mut self, old: Node<'a>, new: Node<'a>) {
        // Schemas that are written the same may still differ in the fields that masks took out of them.
        let is_unchanged = if self.setting.recorded.hidden { old.is_same(new) } else { old.is_alike(new) };
        if is_unchanged {
            return;
        }
        let rulings = self.keywords(old, new);
        let has_other_type = rulings.iter().any(|ruling| ruling.rule == Rule::TypeChanged);
        for ruling in rulings {
            self.report(ruling, new.schema.origin.span());
        }
        // What lies below two different types cannot be paired.
        if has_other_type {
            return;
        }
        if admits(old.schema, Type::Object) {
            self.object(old, new);
        }
        let declares_items = old.schema.items.is_some() || new.schema.items.is_some();
        if admits(old.schema, Type::Array) && declares_items {
            self.below((old, new), None, |walk| walk.node(old.items(), new.items()));
        }
    }

    /// The differences in a node's own keywords, judged with all that stands around the node.
    fn keywords(&self, old: Node<'a>, new: Node<'a>) -> Vec<Ruling> {
        let mut rulings = judge::keywords(old, new, self.surroundings());
        for ruling in &mut rulings {
            ruling.is_judged_whole = match ruling.rule {
                Rule::CelTightened => new.schema.is(Type::Object) || new.schema.is(Type::Array),
                _ => new.schema.is(Type::Object),
            };
            match ruling.rule {
                // Within an atomic value nothing is merged anyway, and one that is newly atomic is reported itself.
                rule if rule.is_about_merging() && !self.is_merged_down_to_here() => {
                    let (change, _) = ruling.message.split_once("; ").unwrap_or((&ruling.message, ""));
                    *ruling = Ruling::new(Rule::MergeChanged, change).with_values(ruling.values.clone());
                }
                Rule::CelLoosened if !self.added_rules_hold_for_peers(old, new) => {
                    let message = format!(
                        "{}; it can refuse edits to a resource that was written through another version",
                        ruling.message
                    );
                    *ruling = ruling.clone().standing_for(Rule::VersionsDisagree, message);
                }
                Rule::DefaultAdded if self.was_always_set() => {
                    let message = format!("{}, but the field was required", ruling.message);
                    *ruling = Ruling::new(Rule::RequiredDefaultAdded, message).with_values(ruling.values.clone());
                }
                // A null item was refused, not dropped.
                Rule::NullableAdded if new.slot != Slot::Item => {
                    if let Some(noticed) = self.noticed(Some(new), Kept::Null) {
                        *ruling = noticed.with_values(ruling.values.clone());
                    }
                }
                _ => {}
            }
        }
        let seems_harmless = |ruling: &Ruling| !ruling.rule.breaks() || ruling.rule == Rule::CelTightened;
        // Values that are tried on the node alone would miss what stands around it.
        let can_be_tried_alone = rulings.iter().all(|ruling| !ruling.rests_on_surroundings);
        if can_be_tried_alone
            && rulings.iter().any(|ruling| ruling.rule != Rule::DescriptionChanged)
            && rulings.iter().all(seems_harmless)
        {
            rulings.extend(judge::refused_scalar(old, new, self.setting.servers));
        }
        rulings
    }

    /// A rule on an object is judged whole, so it may refuse a stored value that a keyword on one field let pass.
    fn added_rules_hold_for_peers(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let mut peers = self.setting.peers.iter().filter_map(|root| root.descend(&self.path.0));
        peers.all(|peer| peer.is_alike(old) || judge::added_rules_hold_for(peer, old, new, &self.old_rules))
    }

    /// Whether every resource that worked has the field at this path, wherever it has the object around it.
    fn was_always_set(&self) -> bool {
        let Some(Above { old, step: Step::Field(name), .. }) = self.above.last() else { return false };
        let to_parent = &self.path.0[..self.path.0.len() - 1];
        let mut parents = self.setting.writers.iter().filter_map(|root| root.descend(to_parent)).chain([*old]);
        parents.all(|parent| parent.schema.required.contains(name))
    }

    fn is_merged_down_to_here(&self) -> bool {
        self.above
            .iter()
            .all(|above| judge::is_merged_by_parts(above.old.schema) && judge::is_merged_by_parts(above.new.schema))
    }

    /// The ruling for something that is now kept at this path, if a keyword here or further up may then refuse.
    fn noticed(&self, here: Option<Node>, kept: Kept) -> Option<Ruling> {
        let what = match kept {
            Kept::Null => "null is now kept",
            Kept::UndeclaredField => "undeclared fields are now kept",
            Kept::Default => "the new field has a default",
        };
        let ruling = |refuser: &str, lead: Lead| {
            let message = format!("{what}, and so {refuser} can refuse the resource");
            Ruling { is_judged_whole: true, ..Ruling::new(Rule::RefusedInContext, message) }.with_lead(lead)
        };
        let nodes: Vec<Node> = self.above.iter().map(|above| above.new).chain(here).collect();
        for (depth, node) in nodes.into_iter().enumerate().rev() {
            if let Some(keyword) = judge::noticing_keyword(node, &self.path.0[depth..], kept) {
                // Whether a null is kept shows only in the object around it.
                let (path, operand) = self.path.0.split_at(depth.min(self.path.0.len().saturating_sub(1)));
                let [path, operand] = [path, operand].map(|steps| SchemaPath(steps.to_vec()));
                return Some(ruling(keyword, Lead { rule: Rule::RefusedInContext, path, operand }));
            }
        }
        let scaled = self.setting.scale_paths.iter().find(|scaled| self.is_on_the_way_to(scaled, kept))?;
        Some(ruling("/scale", Lead::new(Rule::ScaleAdded, scaled.clone())))
    }

    /// Whether `/scale` reads what is now kept here. It passes over a null that is not at the end of its path.
    fn is_on_the_way_to(&self, scaled: &SchemaPath, kept: Kept) -> bool {
        let is_long_enough = match kept {
            Kept::Null => scaled.0.len() == self.path.0.len(),
            Kept::UndeclaredField | Kept::Default => scaled.0.len() >= self.path.0.len(),
        };
        let leads_to = |above: &Above, name: &Text| match &above.step {
            Step::Field(step) => step == name,
            Step::Element => !above.new.schema.properties.contains_key(name),
        };
        is_long_enough
            && self.above.iter().zip(scaled.0.iter().filter_map(Step::field)).all(|(above, name)| leads_to(above, name))
    }

    fn object(&mut self, old: Node<'a>, new: Node<'a>) {
        let before = &old.schema.properties;
        let added = new.schema.properties.keys().filter(|name| !before.contains_key(*name));
        for name in before.keys().chain(added) {
            self.below((old, new), Some(name), |walk| walk.field(old, new, name));
        }
        self.other_fields(old, new);

        let mut about_fields = judge::required(old, new, self.setting.has_status_subresource);
        for (name, ruling) in about_fields.iter_mut().filter(|(_, ruling)| ruling.rule == Rule::RequiredAdded) {
            if Premises::new(old, old, &self.above, &self.old_rules).imply_presence(name) {
                *ruling = ruling.clone().judged(Rule::RequiredAlwaysSet, ", which a CEL rule made sure of");
            }
        }
        if self.setting.recorded.hidden {
            about_fields.extend(judge::hidden(old.schema, new.schema));
        }
        for (name, ruling) in about_fields {
            self.below((old, new), Some(name), |walk| walk.report(ruling, field_span(new, name)));
        }
    }

    /// A field that at least one of two objects declares.
    fn field(&mut self, old_parent: Node<'a>, new_parent: Node<'a>, name: &Text) {
        let was_declared = old_parent.schema.properties.contains_key(name);
        let is_declared = new_parent.schema.properties.contains_key(name);
        let old = old_parent.field(name).kept();
        let new = new_parent.field(name).kept();
        // A forbidden field holds nothing, so what its schema says besides is of no account.
        let [was_forbidden, is_forbidden] = [old, new].map(|field| field.is_some_and(judge::is_refused_whole));
        if was_forbidden != is_forbidden {
            let ruling = if is_forbidden { judge::field_forbidden(old) } else { judge::field_allowed(new) };
            return self.report(ruling, field_span(new_parent, name));
        }
        let harm = match (old, new) {
            (Some(old), Some(new)) if was_declared && is_declared => return self.node(old, new),
            (Some(old), Some(new)) => self.harm(old, new),
            _ => None,
        };
        let cause = harm.as_ref().map(|lead| lead.rule);
        let ruling = match new {
            Some(new) if is_declared => judge::field_added(old, new, cause),
            _ => judge::field_removed(new, cause),
        };
        if ruling.rule == Rule::FieldAddedWithDefault
            && let Some(noticed) = self.noticed(None, Kept::Default)
        {
            self.report(noticed.with_values(ruling.values.clone()), field_span(new_parent, name));
        }
        // When an object drops all its fields and keeps whatever comes, `other_fields` says so once.
        let is_opened = new_parent.schema.properties.is_empty()
            && old_parent.other_fields().kept().is_none()
            && new_parent.other_fields().kept().is_some();
        if !(is_opened && ruling.rule == Rule::FieldUndeclared) {
            self.report(Ruling { lead: harm, ..ruling }, field_span(new_parent, name));
        }
    }

    /// The fields that neither of two objects declares.
    fn other_fields(&mut self, old: Node<'a>, new: Node<'a>) {
        let span = new.schema.origin.span();
        let harm = match (old.other_fields(), new.other_fields()) {
            (Fate::Pruned, Fate::Pruned) | (Fate::Refused, Fate::Refused) => return,
            (Fate::Kept(before), Fate::Kept(after)) if before.is_same(after) => return,
            (Fate::Kept(before), Fate::Kept(after)) if before.is_declared && after.is_declared => {
                return self.below((old, new), None, |walk| walk.node(before, after));
            }
            (Fate::Kept(before), Fate::Kept(after)) => self.below((old, new), None, |walk| walk.harm(before, after)),
            _ => None,
        };
        let ruling = judge::other_fields(old, new, harm.as_ref().map(|lead| lead.rule));
        if let (Fate::Pruned, Fate::Kept(_)) = (old.other_fields(), new.other_fields())
            && let Some(noticed) = self.below((old, new), None, |walk| walk.noticed(None, Kept::UndeclaredField))
        {
            return self.report(noticed.with_values(ruling.values), span);
        }
        let lead = harm.unwrap_or_else(|| Lead::new(ruling.rule, self.path.join(None)));
        self.report(ruling.with_lead(lead), span);
    }

    /// Compares a declared schema with the one that stood, or now stands, in for it. Most breaking differences are
    /// summed up by the caller, and the first of those is returned. The rest are reported where they are.
    fn harm(&mut self, old: Node<'a>, new: Node<'a>) -> Option<Lead> {
        use Rule::*;
        let start = self.rulings.len();
        self.node(old, new);
        let mut reason = None;
        for ruling in self.rulings.split_off(start) {
            if matches!(ruling.rule, DefaultAdded | DefaultChanged | DefaultRemoved | RefusedInContext)
                || ruling.rule.is_about_merging()
            {
                self.rulings.push(ruling);
            } else if ruling.rule == NullableSkipsDefault && !new.is_declared {
                // The default is gone altogether, which has been reported.
            } else if ruling.rule.breaks() && reason.is_none() {
                reason = Some(ruling.lead());
            }
        }
        reason
    }
}

/// The place of the field itself, or else of the config line that hides it, or else of its parent.
fn field_span(parent: Node, name: &str) -> Option<Span> {
    let origin = &parent.schema.origin;
    let field = parent.schema.properties.get(name).and_then(|field| field.origin.span());
    let mask = || origin.hidden.iter().find(|hidden| hidden.name == name).map(|hidden| hidden.by.clone());
    field.or_else(mask).or_else(|| origin.span())
}
