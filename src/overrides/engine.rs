//! Walks a schema and applies the type rules, then each path rule in file order.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::config::{Override, Overrides, PathRule};
use super::fields::{Scope, Target};
use super::pattern::Progress;
use super::shorten::{Ending, Shortener};
use super::usage::{Lookup, Usage};
use super::{edit, lists};
use crate::crd::Crd;
use crate::crd::schema::{Hidden, Member, NamedType, Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::types::marker::{self, Effect};

/// One for a whole run, because a line is useless only if no CRD had a use for it.
pub struct Engine<'a> {
    overrides: &'a Overrides,
    usage: Usage,
    warnings: Vec<Diagnostic>,
    /// By address and by pass; each original is kept so that its address is not reused.
    done: FxHashMap<(*const Schema, Pass), (Arc<Schema>, Visited)>,
    shorteners: FxHashMap<usize, Shortener>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Types,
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
}

#[derive(Clone)]
struct Visited {
    schema: Arc<Schema>,
    /// What its overrides say that its parent should make of it.
    required: Option<bool>,
}

/// What the overrides of a struct, and of those inlined in it, want of its properties.
#[derive(Default)]
struct Plan<'a> {
    hidden: Vec<Hidden>,
    /// Later ones win.
    fields: Vec<(Text, &'a Override)>,
    /// The overrides of inlined structs, with the properties of each.
    inlined: Vec<(&'a Override, Vec<Text>)>,
}

impl<'a> Engine<'a> {
    pub fn new(overrides: &'a Overrides) -> Engine<'a> {
        let (done, shorteners) = Default::default();
        Engine { overrides, usage: Usage::default(), warnings: Vec::new(), done, shorteners }
    }

    pub fn overrides(&self) -> &'a Overrides {
        self.overrides
    }

    pub fn apply(&mut self, crd: &mut Crd) {
        (0..crd.schemas.len()).for_each(|version| self.apply_to_version(crd, version));
    }

    pub fn apply_to_version(&mut self, crd: &mut Crd, version: usize) {
        let Some(mut schema) = crd.schemas[version].clone() else { return };
        let mut root_rules = self.rules_for(schema.origin.named.as_deref(), None, Mode::Types);
        if !self.overrides.types.is_empty() || !self.overrides.packages.is_empty() {
            schema = self.memoised(&schema, Pass::Types).schema;
        }
        let version_name = crd.versions().nth(version).map_or("", |version| version.name);
        for (index, rule) in self
            .overrides
            .paths
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.applies_to(crd.name_in_source(), version_name))
        {
            schema = self.memoised(&schema, Pass::Path(index, rule.pattern.start())).schema;
            root_rules.extend(rule.pattern.is_complete(rule.pattern.start()).then_some(&rule.body));
        }
        crd.schemas[version] = Some(schema);
        for marker in root_rules
            .iter()
            .flat_map(|rule| &rule.markers)
            .filter(|marker| matches!(marker.definition.effect, Effect::Crd(_)))
        {
            self.usage.hit(&marker.span);
            self.warnings.extend(marker.apply_to_crd(crd, version, marker::Target::Override).err());
        }
    }

    /// Asks a front end about each type that no schema has used so far, to tell a type that is
    /// merely unused from a slip, and to check the field names under it.
    pub fn check_types(&mut self, mut lookup: impl FnMut(&str) -> Lookup) {
        let mut unused: Vec<_> =
            self.overrides.types.iter().filter(|(_, rule)| !self.usage.was_hit(&rule.span)).collect();
        unused.sort_by_key(|(_, rule)| rule.span.start);
        let real_warnings = self.warnings.len();
        for (name, rule) in unused {
            match lookup(name) {
                Lookup::Found(schema) => drop(self.visit(&schema, Some(rule), Mode::Trial)),
                Lookup::Missing(candidates) => self.usage.unknown_type(name, &rule.span, &candidates),
            }
        }
        self.warnings.truncate(real_warnings);
    }

    /// Everything that there is to say about the config, in file order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        for (name, rule) in &self.overrides.types {
            self.usage.unknown_type(name, &rule.span, &[]);
        }
        for (package, rule) in &self.overrides.packages {
            let warning = || {
                Diagnostic::warning(format!("no type of the package {package} is used")).help("check the import path")
            };
            self.usage.miss(&rule.span, warning);
        }
        for rule in &self.overrides.paths {
            let warning = || {
                Diagnostic::warning("this path rule matches nothing")
                    .help("check the CRD's name and version before the colon")
            };
            self.usage.miss(&rule.body.span, warning);
        }
        self.warnings.extend(self.usage.unanswered());
        self.warnings.sort_by_key(|warning| warning.span.as_ref().map(|span| span.start));
        self.warnings
    }

    fn memoised(&mut self, schema: &Arc<Schema>, pass: Pass) -> Visited {
        // What has one owner is met once.
        let key = (Arc::strong_count(schema) > 1).then_some((Arc::as_ptr(schema), pass));
        if let Some((_, visited)) = key.and_then(|key| self.done.get(&key)) {
            return visited.clone();
        }
        let visited = match pass {
            Pass::Types => self.visit(schema, None, Mode::Types),
            Pass::Path(index, progress) => self.follow(schema, index, progress),
        };
        self.done.extend(key.map(|key| (key, (Arc::clone(schema), visited.clone()))));
        visited
    }

    fn follow(&mut self, schema: &Arc<Schema>, index: usize, progress: Progress) -> Visited {
        let rule = &self.overrides.paths[index];
        let schema = self.rebuild(schema, |engine, name, child| {
            let next = rule.pattern.step(progress, name);
            (!next.is_dead()).then(|| engine.memoised(child, Pass::Path(index, next)))
        });
        if rule.pattern.is_complete(progress) {
            return self.visit(&schema, Some(&rule.body), Mode::Path);
        }
        let reach = rule.pattern.reach(progress);
        self.usage.near_miss(&rule.body.span, reach + 1, || dead_end(rule, reach, &schema));
        Visited { schema, required: None }
    }

    /// The overrides of a value, weakest first. `local` replaces that of its type, but not those of
    /// the types that its type is declared as.
    fn rules_for(&mut self, named: Option<&NamedType>, local: Option<&'a Override>, mode: Mode) -> Vec<&'a Override> {
        let mut rules = Vec::from_iter(local);
        let chain = std::iter::successors(named.filter(|_| mode == Mode::Types), |named| named.underlying.as_deref());
        for (depth, named) in chain.enumerate() {
            match (self.overrides.types.get(&named.name), local.filter(|_| depth == 0)) {
                (Some(global), Some(local)) => self.warnings.extend(discarded_mask(global, local, named)),
                (global, _) => rules.extend(global),
            }
            if !self.overrides.packages.is_empty() {
                rules.extend(named.name.rsplit_once('.').and_then(|(package, _)| self.overrides.packages.get(package)));
            }
        }
        rules.reverse();
        rules.iter().for_each(|rule| self.usage.hit(&rule.span));
        rules
    }

    fn visit(&mut self, schema: &Arc<Schema>, local: Option<&'a Override>, mode: Mode) -> Visited {
        let named = schema.origin.named.as_deref();
        let rules = self.rules_for(named, local, mode);
        let mut plan = Plan::default();
        self.plan(Scope { schema, named, by_json_name: mode == Mode::Path }, &rules, mode, &mut plan);
        let item = rules.iter().rev().find_map(|rule| rule.item.as_deref());
        if let Some(item) = item.filter(|_| schema.element().is_none()) {
            let warning = || {
                Diagnostic::warning("`itemOverride` has no effect, as this is neither a list nor a map")
                    .help("move its keys up a level")
            };
            self.usage.miss(&item.span, warning);
        }
        let is_dropped = rules.iter().any(|rule| rule.drops_properties().is_some());
        let mut result = self.rebuild(schema, |engine, name, child| {
            let local =
                name.map_or(item, |name| plan.fields.iter().rfind(|(field, _)| field == name).map(|(_, rule)| *rule));
            match local {
                _ if is_dropped || plan.hidden.iter().any(|hidden| Some(&hidden.name) == name) => None,
                Some(_) => Some(engine.visit(child, local, mode)),
                None => (mode == Mode::Types).then(|| engine.memoised(child, Pass::Types)),
            }
        });
        if rules.is_empty() && plan.inlined.is_empty() {
            return Visited { schema: result, required: None };
        }
        let edited = Arc::make_mut(&mut result);
        plan.hidden.into_iter().for_each(|hidden| edit::hide(edited, hidden));
        for (rule, properties) in plan.inlined {
            edit::keywords(edited, rule, &mut self.usage);
            if let Some(shortener) = self.shortener(rule) {
                let own = edited.properties.iter_mut().filter(|(name, _)| properties.contains(name));
                own.for_each(|(_, property)| *property = shortener.all(property));
            }
        }
        let mut required = None;
        for rule in rules {
            self.edit(edited, rule, local.is_some_and(|local| std::ptr::eq(local, rule)));
            if let Some((marker, verdict)) = marker::presence(&rule.markers) {
                edit::record(edited, &marker.span, if verdict { "made it required" } else { "made it optional" });
                required = Some(verdict);
            }
        }
        Visited { schema: result, required }
    }

    fn edit(&mut self, schema: &mut Schema, rule: &Override, is_local: bool) {
        edit::whole(schema, rule);
        edit::keywords(schema, rule, &mut self.usage);
        for marker in rule.markers.iter().filter(|marker| matches!(marker.definition.effect, Effect::Crd(_))) {
            self.usage.miss(&marker.span, || marker.fault("belongs on a resource's own type, or on the path `.`"));
        }
        if let Some(shortener) = self.shortener(rule) {
            shortener.below(schema);
            // Under a type's rule, the description here belongs to the field that uses the type.
            if is_local {
                shortener.own(schema);
            }
        }
        rule.max_description.iter().for_each(|(_, span)| edit::record(schema, span, "shortened the descriptions"));
    }

    fn shortener(&mut self, rule: &Override) -> Option<&mut Shortener> {
        let (max, _) = rule.max_description.as_ref()?;
        Some(self.shorteners.entry(*max).or_insert_with(|| Shortener::new(*max, Ending::EllipsisOnce)))
    }

    fn plan(&mut self, scope: Scope, rules: &[&'a Override], mode: Mode, plan: &mut Plan<'a>) {
        let (mut own_fields, mut of_inlined) = (Vec::new(), Vec::new());
        for (name, rule) in rules.iter().flat_map(|rule| &rule.fields) {
            match scope.resolve(name, &rule.span, &mut self.usage) {
                Some(Target::Property(property)) => own_fields.push((property, rule)),
                Some(Target::Inlined(inlined)) => of_inlined.push((inlined, rule)),
                None => {}
            }
        }
        let members = scope.named.map_or(&[][..], NamedType::fields);
        let already_hidden = plan.hidden.len();
        for member in members {
            let Member::Inline { inlined, .. } = member else { continue };
            let local = of_inlined.iter().rfind(|(target, _)| Arc::ptr_eq(target, inlined)).map(|(_, rule)| *rule);
            let inner_rules = self.rules_for(Some(inlined), local, mode);
            let inner = Scope { named: Some(inlined), by_json_name: false, ..scope };
            self.plan(inner, &inner_rules, mode, plan);
            for rule in inner_rules {
                let names: Vec<Text> = member.json_names().into_iter().cloned().collect();
                if let Some(marker) = rule.drops_properties() {
                    plan.hidden.extend(names.iter().map(|name| Hidden { name: name.clone(), by: marker.span.clone() }));
                }
                plan.inlined.push((rule, names));
            }
        }
        // A field of this struct shadows an inlined one of the same name.
        let is_own = |name: &Text| {
            members.iter().any(|member| matches!(member, Member::Field { json_name, .. } if json_name == name))
        };
        plan.hidden.extract_if(already_hidden.., |hidden| is_own(&hidden.name)).for_each(drop);
        plan.hidden.extend(rules.iter().flat_map(|rule| scope.hidden_by(rule, &mut self.usage)));
        plan.fields.extend(own_fields);
    }

    /// The schema with the children that `visit` returns. It is the same one if they are.
    fn rebuild(
        &mut self,
        schema: &Arc<Schema>,
        mut visit: impl FnMut(&mut Self, Option<&Text>, &Arc<Schema>) -> Option<Visited>,
    ) -> Arc<Schema> {
        let mut result = Arc::clone(schema);
        for (name, child) in schema.children() {
            let Some(mut visited) = visit(self, name, child).filter(|visited| !Arc::ptr_eq(&visited.schema, child))
            else {
                continue;
            };
            self.warnings.extend(lists::mend(child, &mut visited.schema, schema, name));
            let parent = Arc::make_mut(&mut result);
            let slot = match name {
                Some(name) => {
                    set_required(&mut parent.required, name, visited.required);
                    parent.properties.get_mut(name)
                }
                None => parent.element_mut(),
            };
            slot.into_iter().for_each(|slot| *slot = Arc::clone(&visited.schema));
        }
        result
    }
}

fn set_required(names: &mut Vec<Text>, name: &Text, required: Option<bool>) {
    match required {
        Some(false) => names.retain(|known| known != name),
        Some(true) if !names.contains(name) => {
            let at = if names.is_sorted() { names.partition_point(|known| known < name) } else { names.len() };
            names.insert(at, name.clone());
        }
        _ => {}
    }
}

fn discarded_mask(global: &Override, local: &Override, named: &NamedType) -> Option<Diagnostic> {
    let mask = global.mask.as_ref().map(|(key, _)| key).or(global.drop_fields.first().map(|word| &word.span))?;
    (local.drops_properties().is_none() && local.mask.is_none()).then(|| {
        Diagnostic::warning(format!(
            "this override replaces that of {}, so its mask does not apply here",
            named.short_name()
        ))
        .at(local.span.clone())
        .related(mask.clone(), "this mask is discarded")
        .help("repeat the mask here, or use a path rule, which adds to the type's override")
    })
}

/// Why a path gets no further than `reach` steps.
fn dead_end(rule: &PathRule, reach: usize, schema: &Schema) -> Diagnostic {
    let steps = &rule.pattern.steps().0;
    let (matched, wanted) = (SchemaPath(steps[..reach].to_vec()), steps[reach].as_deref());
    let warning = Diagnostic::warning("this path rule matches nothing");
    match (wanted, schema.origin.hidden.iter().find(|hidden| Some(hidden.name.as_str()) == wanted)) {
        (_, Some(hidden)) => {
            warning.related(hidden.by.clone(), format!("this hides `{}`", hidden.name)).help("remove one of the two")
        }
        (Some(_), _) if schema.element().is_some() => {
            warning.help(format!("{matched} is a list or map: write [*] after it"))
        }
        (Some(name), _) => warning
            .help(format!("nothing under {matched} is named `{name}`"))
            .suggest(name, schema.properties.keys().map(Text::as_str)),
        (None, _) => warning.help(format!("{matched} is neither a list nor a map")),
    }
}
