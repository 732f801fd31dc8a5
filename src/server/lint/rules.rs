//! CEL rules that forget that a field is optional.

use super::absence::{FALSE, Scope};
use crate::crd::node::RESOURCE_FIELDS;
use crate::crd::schema::Step;
use crate::crd::schema::{Rule, Schema, SchemaPath};
use crate::crd::{Crd, Version};
use crate::server::cel::ast::{Expr, Kind};
use crate::server::cel::{self, Program, unescape};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

/// A schema on the way down, with its rules.
struct Level<'a> {
    schema: &'a Schema,
    rules: Vec<(&'a Rule, Program)>,
}

struct Walk<'a> {
    crd: &'a Crd,
    path: SchemaPath,
    /// From the root to the schema at `path`, so one more than the path has steps.
    levels: Vec<Level<'a>>,
    findings: Vec<Diagnostic>,
}

pub fn check<'a>(crd: &'a Crd, version: &Version<'a>) -> Vec<Diagnostic> {
    let mut walk = Walk { crd, path: SchemaPath::default(), levels: Vec::new(), findings: Vec::new() };
    if let Some(root) = version.schema {
        walk.visit(root);
    }
    walk.findings
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Schema) {
        let is_resource = self.levels.is_empty() || schema.embedded_resource;
        let compile = |rule| Some((rule, cel::compile(rule, schema, is_resource)?));
        self.levels.push(Level { schema, rules: schema.validations.iter().filter_map(compile).collect() });

        let mut found = Vec::new();
        for (rule, program) in &self.levels[self.path.0.len()].rules {
            let finding = self.unguarded_read(schema, program).or_else(|| self.removable(schema, rule));
            let place = rule.place.0.clone().or_else(|| schema.origin.span()).or_else(|| self.crd.span(""));
            found.extend(finding.map(|finding| finding.at(place).about(self.crd.name(), &self.path)));
        }
        self.findings.append(&mut found);

        for (name, child) in schema.children() {
            self.path.push(name);
            self.visit(child);
            self.path.pop();
        }
        self.levels.pop();
    }

    /// Reported only if no resource without the field passes the rule, and no rule is meant to ask for the field.
    fn unguarded_read(&self, schema: &Schema, program: &Program) -> Option<Diagnostic> {
        let mut paths = Vec::new();
        Scope::of_rule().read_paths(&program.expr, &mut paths);
        paths.sort();
        paths.dedup();
        let path = paths.iter().find(|path| {
            if !is_optional(schema, path, self.levels.len() == 1)
                || Scope::of_rule().demands_content(&program.expr, path)
            {
                return false;
            }
            let outcomes = Scope::of_rule().outcomes(&program.expr, path);
            outcomes.may_fail && !outcomes.may_be_true && !self.is_asked_for(path)
        })?;

        let harm = if program.uses_old_self { "can never be updated" } else { "is refused with an error" };
        let message =
            format!("this rule reads the optional field {path} without `has()`, so a resource that omits it {harm}");
        Some(
            Diagnostic::of(code::RULE_READS_OPTIONAL_FIELD, message)
                .help("guard it with `has()`, or make the field required"),
        )
    }

    /// Whether a rule here or further up is plainly false without the field.
    fn is_asked_for(&self, path: &SchemaPath) -> bool {
        self.levels.iter().enumerate().any(|(depth, level)| {
            let from_there = SchemaPath([&self.path.0[depth..], &path.0].concat());
            level.rules.iter().any(|(_, program)| Scope::of_rule().outcomes(&program.expr, &from_there) == FALSE)
        })
    }

    /// The server runs no rule of a field that is absent, before or after.
    fn removable(&self, schema: &Schema, rule: &Rule) -> Option<Diagnostic> {
        // Nobody removes a whole spec or status to get around a rule.
        let [_, .., Step::Field(name)] = &self.path.0[..] else { return None };
        let parent = self.levels[self.levels.len() - 2].schema;
        if !rule.is_immutability() || schema.default.is_some() || is_required(parent, name) {
            return None;
        }
        let is_watched = self.levels[..self.path.0.len()].iter().enumerate().any(|(depth, level)| {
            let mut transitions = level.rules.iter().filter(|(_, program)| program.uses_old_self);
            transitions.any(|(_, program)| watches(&program.expr, &self.path.0[depth..]))
        });
        if is_watched {
            return None;
        }
        let field = cel::escape(name).unwrap_or_else(|| name.to_string().into());
        let message = format!(
            "{} is immutable but optional, so two updates change it: one removes it, and one sets it anew",
            self.path
        );
        let help = format!("add the rule `!has(oldSelf.{field}) || has(self.{field})` to the object around it");
        Some(Diagnostic::of(code::IMMUTABLE_BUT_REMOVABLE, message).help(help))
    }
}

/// Whether a transition rule may notice that the field at the end of `steps` goes: it names the field, or compares a whole
/// value around it.
fn watches(expr: &Expr, steps: &[Step]) -> bool {
    match &expr.kind {
        Kind::Field { name, .. }
            if unescape(name).as_deref() == steps.last().and_then(Step::field).map(Text::as_str) =>
        {
            true
        }
        Kind::Call(call) if matches!(call.name.as_str(), "==" | "!=" | "in") && call.args.iter().any(is_compound) => {
            let is_elsewhere =
                |arg: &Expr| Scope::of_rule().path_of(arg).is_some_and(|path| !steps.starts_with(&path.0));
            !call.args.iter().any(is_elsewhere)
        }
        _ => expr.children().into_iter().any(|child| watches(child, steps)),
    }
}

fn is_compound(expr: &Expr) -> bool {
    use cel::Ty::*;
    !matches!(expr.ty, Bool | Int | Uint | Double | String | Bytes | Duration | Timestamp)
}

/// Whether an object may lack the field at a path. A rule's own resource always has its name and its kind.
fn is_optional(schema: &Schema, path: &SchemaPath, is_root: bool) -> bool {
    let Some((Step::Field(name), to_holder)) = path.0.split_last() else { return false };
    if is_root && RESOURCE_FIELDS.iter().any(|field| path.starts_with_field(field)) {
        return false;
    }
    let mut holder = schema;
    for step in to_holder {
        let Some(inner) = holder.child(step).or(holder.element()) else {
            return false;
        };
        holder = inner;
    }
    match holder.properties.get(name) {
        Some(field) => field.default.is_none() && !is_required(holder, name),
        None => holder.values().is_some() && !is_required(holder, name),
    }
}

/// Also where a junctor or a count may be what asks for it.
fn is_required(holder: &Schema, name: &Text) -> bool {
    let needs_all = holder.min_properties.is_some_and(|least| least >= holder.properties.len().max(1) as i64);
    let is_in_every = |branches: &[std::sync::Arc<Schema>]| {
        !branches.is_empty() && branches.iter().all(|it| it.required.contains(name))
    };
    needs_all
        || holder
            .with_all_of()
            .any(|part| part.required.contains(name) || is_in_every(&part.any_of) || is_in_every(&part.one_of))
}
