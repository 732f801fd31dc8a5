//! Walks a schema, and applies the overrides that each of its nodes calls for.
//!
//! Schemas share their subtrees. A node is copied only if something in it changes, and a shared one is
//! worked on once.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::config::{Override, Overrides, PathRule};
use super::fields::{FieldTarget, Naming, Scope};
use super::shorten::{Ending, Shortener};
use super::usage::Usage;
use super::{edit, lists};
use crate::crd::schema::{EditKind, Hidden, Member, NamedType, PatternStep, Progress, Schema, Step};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Span;
use crate::types::marker;

pub struct Walk<'a> {
    overrides: &'a Overrides,
    pub usage: Usage,
    pub diagnostics: Diagnostics,
    /// By address and by pass. Each original is kept, so that no other schema can get its address.
    done: FxHashMap<(*const Schema, Pass), (Arc<Schema>, Visited)>,
    /// By the length that each shortens to.
    shorteners: FxHashMap<usize, Shortener>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Types,
    /// The path rule at this position, and how far its pattern has matched on the way to the node.
    Path(usize, Progress),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Every type's override applies where the type is met.
    Types,
    /// One type's override alone, tried out to check its names.
    Trial,
    /// A path rule's body alone.
    Path,
    /// The body of the rule at this position in the file alone, where the type that it names is met.
    TypeInOneCrd(usize),
}

#[derive(Clone)]
struct Visited {
    schema: Arc<Schema>,
    /// Whether its parent should require it, if its overrides say.
    required: Option<bool>,
}

/// What the overrides of a struct, and of those inlined in it, want of its properties.
#[derive(Default)]
struct FieldPlan<'a> {
    hidden: Vec<Hidden>,
    /// Each with the line that forbids it.
    forbidden: Vec<(Text, Span)>,
    /// The override of each property. Later ones win.
    overrides: Vec<(Text, &'a Override)>,
    inlined: Vec<InlinedOverride<'a>>,
}

/// The override of an inlined struct, with the properties that the struct contributes.
struct InlinedOverride<'a> {
    rule: &'a Override,
    properties: Vec<Text>,
}

impl<'a> FieldPlan<'a> {
    /// The line that hides or forbids a property.
    fn removing_line(&self, property: &Text) -> Option<&Span> {
        let hiding = self.hidden.iter().find(|hidden| hidden.name == *property).map(|hidden| &hidden.by);
        hiding.or_else(|| self.forbidden.iter().find(|(name, _)| name == property).map(|(_, line)| line))
    }

    fn override_of(&self, property: &Text) -> Option<&'a Override> {
        self.overrides.iter().rfind(|(name, _)| name == property).map(|(_, rule)| *rule)
    }
}

impl<'a> Walk<'a> {
    pub fn new(overrides: &'a Overrides) -> Walk<'a> {
        Walk {
            overrides,
            usage: Usage::default(),
            diagnostics: Diagnostics::default(),
            done: FxHashMap::default(),
            shorteners: FxHashMap::default(),
        }
    }

    pub fn forget_schemas(&mut self) {
        self.done.clear();
        self.shorteners.clear();
    }

    /// The overrides of the type that `schema` is, weakest first.
    pub fn rules_of_type(&mut self, schema: &Schema) -> Vec<&'a Override> {
        self.rules_for(schema.origin.named.as_deref(), None, Mode::Types)
    }

    pub fn apply_type_rules(&mut self, root: &Arc<Schema>) -> Arc<Schema> {
        if self.overrides.types.is_empty() && self.overrides.packages.is_empty() {
            return Arc::clone(root);
        }
        self.run(root, Pass::Types).schema
    }

    /// Applies the path rule at this position in the file.
    pub fn apply_path_rule(&mut self, root: &mut Arc<Schema>, position: usize) {
        let start = self.overrides.paths[position].pattern.start();
        self.follow_in_place(root, position, start);
    }

    /// Takes the steps that have no wildcard by editing each object on the way, where `follow` would copy it. So a thousand
    /// rules for the fields of one object copy that object once. Returns `Visited::required`.
    fn follow_in_place(&mut self, schema: &mut Arc<Schema>, position: usize, progress: Progress) -> Option<bool> {
        let pattern = &self.overrides.paths[position].pattern;
        let Some(step) = pattern.only_next_step(progress).filter(|step| schema.child(step).is_some()) else {
            // Not `run`, whose cache would keep the schema as each rule found it.
            let visited = self.follow(schema, position, progress);
            *schema = visited.schema;
            return visited.required;
        };

        let parent = Arc::make_mut(schema);
        let child = parent.child_mut(step)?;
        let had_sound_keys = lists::has_sound_keys(child);
        let required = self.follow_in_place(child, position, pattern.step(progress, step.field()));
        self.settle_child(parent, step, had_sound_keys, required);
        None
    }

    /// Checks the names in the override of a type that no CRD uses. What the override would break is of no interest.
    pub fn try_out(&mut self, schema: &Arc<Schema>, rule: &'a Override) {
        let reported = std::mem::take(&mut self.diagnostics);
        self.visit(schema, Some(rule), Mode::Trial);
        self.diagnostics = reported;
    }

    fn run(&mut self, schema: &Arc<Schema>, pass: Pass) -> Visited {
        // A schema with a single owner is reached by one path, so caching it would never pay.
        let is_shared = Arc::strong_count(schema) > 1;
        let key = (Arc::as_ptr(schema), pass);
        if is_shared && let Some((_, visited)) = self.done.get(&key) {
            return visited.clone();
        }
        let visited = match pass {
            Pass::Types => self.visit(schema, None, Mode::Types),
            Pass::Path(position, progress) => self.follow(schema, position, progress),
        };
        if is_shared {
            self.done.insert(key, (Arc::clone(schema), visited.clone()));
        }
        visited
    }

    /// Goes down wherever a path rule's pattern can still match, and applies the rule wherever it has.
    fn follow(&mut self, schema: &Arc<Schema>, position: usize, progress: Progress) -> Visited {
        let rule = &self.overrides.paths[position];
        let mut result = Arc::clone(schema);
        for (name, child) in schema.children() {
            let next = rule.pattern.step(progress, name);
            if !next.is_dead() {
                let visited = self.run(child, Pass::Path(position, next));
                self.replace_child(&mut result, name, child, visited);
            }
        }
        if rule.only_type.is_some() {
            return self.visit(&result, None, Mode::TypeInOneCrd(position));
        }
        if rule.pattern.is_complete(progress) {
            return self.visit(&result, Some(&rule.body), Mode::Path);
        }
        // If the rule matches nowhere, the place that it got furthest to explains that best.
        let reach = progress.reach();
        self.usage.near_miss(&rule.body.span, reach + 1, || dead_end(rule, reach, &result));
        Visited { schema: result, required: None }
    }

    /// The overrides of a value, weakest first. `local` is the one that its parent gives it. That replaces
    /// the override of its type, but not those of the types that its type is declared as.
    fn rules_for(&mut self, named: Option<&NamedType>, local: Option<&'a Override>, mode: Mode) -> Vec<&'a Override> {
        let mut rules = Vec::from_iter(local);
        let mut replacement = local;
        let mut next = if mode == Mode::Types { named } else { None };
        while let Some(named) = next {
            match (self.overrides.types.get(&named.name), replacement.take()) {
                (Some(global), Some(local)) => self.diagnostics.report_all(discarded_mask(global, local, named)),
                (Some(global), None) => rules.push(global),
                (None, _) => {}
            }
            rules.extend(self.overrides.of_package(&named.name));
            next = named.underlying.as_deref();
        }
        if let Mode::TypeInOneCrd(position) = mode
            && local.is_none()
        {
            let rule = &self.overrides.paths[position];
            let mut declared_as = std::iter::successors(named, |named| named.underlying.as_deref());
            if declared_as.any(|named| rule.names_type(named)) {
                rules.push(&rule.body);
            }
        }
        rules.reverse();
        for rule in &rules {
            self.usage.hit(&rule.span);
        }
        rules
    }

    /// Applies the overrides of one value: first to what is below it, and then to the value itself.
    fn visit(&mut self, schema: &Arc<Schema>, local: Option<&'a Override>, mode: Mode) -> Visited {
        let named = schema.origin.named.as_deref();
        let rules = self.rules_for(named, local, mode);
        let naming = if mode == Mode::Path { Naming::Json } else { Naming::Go };
        let mut plan = FieldPlan::default();
        self.plan_fields(Scope { schema, named, naming }, &rules, mode, &mut plan);
        let mut result = self.visit_children(schema, &rules, &plan, mode);
        if rules.is_empty() && plan.inlined.is_empty() {
            return Visited { schema: result, required: None };
        }

        self.note_overrides_of_hidden_fields(&plan, &rules);
        let edited = Arc::make_mut(&mut result);
        for hidden in plan.hidden {
            edit::hide(edited, hidden);
        }
        for inlined in &plan.inlined {
            self.edit_inlined(edited, inlined);
        }
        let mut required = None;
        for rule in rules {
            self.edit(edited, rule, local);
            if let Some((marker, is_required)) = marker::presence(&rule.markers) {
                edit::record(edited, &marker.span, if is_required { "made it required" } else { "made it optional" });
                required = Some(is_required);
            }
        }
        // Last, so that a field is refused even where a mask leaves it out or the object is open.
        for (name, line) in &plan.forbidden {
            edit::forbid(edited, name, schema.properties.get(name), line);
        }
        Visited { schema: result, required }
    }

    /// An override of a field that is removed has no effect here. It may yet have one in another place.
    fn note_overrides_of_hidden_fields(&mut self, plan: &FieldPlan, rules: &[&Override]) {
        let dropping_marker = rules.iter().find_map(|rule| rule.drops_properties()).map(|marker| &marker.span);
        for (name, rule) in &plan.overrides {
            let Some(hiding_line) = plan.removing_line(name).or(dropping_marker) else {
                self.usage.hit(&rule.span);
                continue;
            };
            self.usage.near_miss(&rule.span, 1, || {
                Diagnostic::of(
                    code::OVERRIDE_OF_HIDDEN_FIELD,
                    format!("this override has no effect, as `{name}` is hidden"),
                )
                .related(hiding_line.clone(), "this hides it")
                .help("keep the field, or delete its override")
            });
        }
    }

    /// The schema with each child visited, but for those that are about to be removed.
    fn visit_children(
        &mut self,
        schema: &Arc<Schema>,
        rules: &[&'a Override],
        plan: &FieldPlan<'a>,
        mode: Mode,
    ) -> Arc<Schema> {
        let item_override = rules.iter().rev().find_map(|rule| rule.item.as_deref());
        if let Some(item) = item_override
            && schema.element().is_none()
        {
            self.usage.miss(&item.span, || {
                let message = "`itemOverride` has no effect, as this is neither a list nor a map";
                Diagnostic::of(code::OVERRIDE_WITHOUT_ITEMS, message).help("move its keys up a level")
            });
        }
        let mut result = Arc::clone(schema);
        if rules.iter().any(|rule| rule.drops_properties().is_some()) {
            return result;
        }
        for (name, child) in schema.children() {
            let local = match name {
                Some(name) if plan.removing_line(name).is_some() => continue,
                Some(name) => plan.override_of(name),
                None => item_override,
            };
            let visited = match local {
                Some(_) => self.visit(child, local, mode),
                None if mode == Mode::Types => self.run(child, Pass::Types),
                None => continue,
            };
            self.replace_child(&mut result, name, child, visited);
        }
        result
    }

    /// Puts `visited` in the place of `child`, which is the property `name` of `parent` or else its element.
    fn replace_child(&mut self, parent: &mut Arc<Schema>, name: Option<&Text>, child: &Arc<Schema>, visited: Visited) {
        if Arc::ptr_eq(&visited.schema, child) {
            return;
        }
        let parent = Arc::make_mut(parent);
        parent.set_child(name, visited.schema);
        self.settle_child(parent, &Step::to(name), lists::has_sound_keys(child), visited.required);
    }

    /// Does what follows from a change to a child: a list may lose its keys, and the parent may require it or cease to.
    fn settle_child(&mut self, parent: &mut Schema, step: &Step, had_sound_keys: bool, required: Option<bool>) {
        // Keys that the overrides added, or that were broken already, are left for the server's rules to report.
        if had_sound_keys {
            self.diagnostics.report_all(lists::mend(parent, step));
        }
        match (step, required) {
            (Step::Field(name), Some(true)) => parent.require(name),
            (Step::Field(name), Some(false)) => parent.required.retain(|known| known != name),
            _ => {}
        }
    }

    /// Applies one of a value's overrides to the value itself. `local` is the one that its parent gave it.
    fn edit(&mut self, schema: &mut Schema, rule: &Override, local: Option<&Override>) {
        edit::whole(schema, rule);
        edit::keywords(schema, rule, &mut self.usage);
        // The engine records a hit for such a marker where this schema is the root.
        for marker in rule.crd_markers() {
            self.usage.miss(&marker.span, || marker.fault("belongs on a resource's own type, or on the path `.`"));
        }
        if let Some(limit) = &rule.max_description {
            let shortener = self.shortener(limit.bytes);
            shortener.below(schema);
            // Under a type's rule, the description here belongs to the field that uses the type.
            if local.is_some_and(|local| std::ptr::eq(local, rule)) {
                shortener.own(schema);
            }
            edit::record_as(EditKind::Prose, schema, &limit.span, "shortened the descriptions");
        }
    }

    fn edit_inlined(&mut self, schema: &mut Schema, inlined: &InlinedOverride) {
        edit::keywords(schema, inlined.rule, &mut self.usage);
        let Some(limit) = &inlined.rule.max_description else { return };
        for name in &inlined.properties {
            if let Some(property) = schema.properties.get_mut(name) {
                *property = self.shortener(limit.bytes).all(property);
            }
        }
    }

    fn shortener(&mut self, bytes: usize) -> &mut Shortener {
        self.shorteners.entry(bytes).or_insert_with(|| Shortener::new(bytes, Ending::EllipsisOnce))
    }

    /// Adds to `plan` what `rules` want of the fields of one struct, after what the structs inlined in it want.
    fn plan_fields(&mut self, scope: Scope, rules: &[&'a Override], mode: Mode, plan: &mut FieldPlan<'a>) {
        let mut of_properties = Vec::new();
        let mut of_inlined = Vec::new();
        for (name, rule) in rules.iter().flat_map(|rule| &rule.fields) {
            match scope.find(name) {
                Some(FieldTarget::Property(property)) => of_properties.push((property, rule)),
                Some(FieldTarget::Inlined(inlined)) => {
                    self.usage.hit(&rule.span);
                    of_inlined.push((inlined, rule));
                }
                None => self.usage.miss(&rule.span, || scope.unknown(name)),
            }
        }

        let members = scope.named.map_or(&[][..], NamedType::fields);
        let (hidden_before, forbidden_before) = (plan.hidden.len(), plan.forbidden.len());
        for member in members {
            let Member::Inline { inlined, .. } = member else { continue };
            let local = of_inlined.iter().rfind(|(target, _)| Arc::ptr_eq(target, inlined)).map(|(_, rule)| *rule);
            let inner_rules = self.rules_for(Some(inlined), local, mode);
            self.plan_fields(Scope { named: Some(inlined), naming: Naming::Go, ..scope }, &inner_rules, mode, plan);
            for rule in inner_rules {
                let properties: Vec<Text> = member.json_names().into_iter().cloned().collect();
                if let Some(marker) = rule.drops_properties() {
                    plan.hidden.extend(properties.iter().map(|name| Hidden::new(name, &marker.span)));
                }
                plan.inlined.push(InlinedOverride { rule, properties });
            }
        }
        // A field of this struct shadows an inlined one of the same name, so the inlined struct cannot hide it.
        let is_own = |name: &Text| {
            members.iter().any(|member| matches!(member, Member::Field { json_name, .. } if json_name == name))
        };
        for hidden in plan.hidden.split_off(hidden_before) {
            if !is_own(&hidden.name) {
                plan.hidden.push(hidden);
            }
        }
        let forbidden_by_inlined = plan.forbidden.split_off(forbidden_before);
        plan.forbidden.extend(forbidden_by_inlined.into_iter().filter(|(name, _)| !is_own(name)));

        for rule in rules {
            plan.hidden.extend(scope.hidden_by(rule, &mut self.usage));
            plan.forbidden.extend(scope.forbidden_by(rule, &mut self.usage));
        }
        plan.overrides.extend(of_properties);
    }
}

/// A warning if `local`, by replacing the override of its type, brings back fields that a mask was to hide.
fn discarded_mask(global: &Override, local: &Override, named: &NamedType) -> Option<Diagnostic> {
    let hides_too = local.mask.is_some() || local.drops_properties().is_some();
    let mask = match global.forbidding_line() {
        Some(line) if local.forbid_fields.is_empty() => line,
        _ if hides_too => return None,
        _ => global.hiding_line()?,
    };
    let message = format!("this override replaces that of {}, so its mask does not apply here", named.short_name());
    let warning = Diagnostic::of(code::DISCARDED_MASK, message)
        .at(local.span.clone())
        .related(mask.clone(), "this mask is discarded")
        .help("repeat the mask here, or use a path rule, which adds to the type's override");
    Some(warning)
}

/// Why a path gets no further than `reach` steps, which have led to `schema`.
fn dead_end(rule: &PathRule, reach: usize, schema: &Schema) -> Diagnostic {
    let matched = rule.pattern.start_of(reach);
    let warning = Diagnostic::of(code::OVERRIDE_UNMATCHED_PATH, "this path rule matches nothing");
    let name = match &rule.pattern.steps()[reach] {
        PatternStep::Exactly(Step::Field(name)) => name,
        PatternStep::Exactly(Step::Element) => return warning.help(format!("{matched} is neither a list nor a map")),
        PatternStep::AnyField | PatternStep::AnySteps => &Text::from("*"),
    };
    if let Some(hidden) = schema.origin.find_hidden(name) {
        warning.related(hidden.by.clone(), format!("this hides `{name}`")).help("remove one of the two")
    } else if schema.element().is_some() {
        warning.help(format!("{matched} is a list or map: write [*] after it"))
    } else {
        let names = schema.properties.keys().map(Text::as_str);
        warning.help(format!("nothing under {matched} is named `{name}`")).suggest(name, names)
    }
}
