//! Looks at a schema after the overrides, for what their author cannot have meant: an object that now stores nothing,
//! and a place where a mask has no effect because the schema is open there.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::config::{Override, Overrides};
use crate::crd::Crd;
use crate::crd::schema::{Hidden, NamedType, Schema, SchemaPath};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::types::upstream::Outlines;

/// How the names of fields end that projects leave open because the type is so large.
const NAMESAKES: [(&str, &str); 9] = [
    ("podtemplate", "PodTemplateSpec"),
    ("podtemplatespec", "PodTemplateSpec"),
    ("podspec", "PodSpec"),
    ("container", "Container"),
    ("sidecar", "Container"),
    ("volume", "Volume"),
    ("affinity", "Affinity"),
    ("podsecuritycontext", "PodSecurityContext"),
    ("securitycontext", "SecurityContext"),
];

/// `before` and `after` are the roots of one version. A schema that is shared is reported at its first path.
pub fn check(overrides: &Overrides, crd: &Crd, version: &str, before: &Schema, after: &Schema) -> Vec<Diagnostic> {
    let mut audit = Audit {
        overrides,
        crd,
        version,
        path: SchemaPath::default(),
        ancestors: Vec::new(),
        seen: FxHashSet::default(),
        findings: Vec::new(),
    };
    audit.visit(before, after);
    audit.findings
}

struct Audit<'a> {
    overrides: &'a Overrides,
    crd: &'a Crd,
    version: &'a str,
    path: SchemaPath,
    /// After the overrides, one for each step of `path`.
    ancestors: Vec<&'a Schema>,
    seen: FxHashSet<*const Schema>,
    findings: Vec<Diagnostic>,
}

/// Which rules should have reached into an open object.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// The source is open, or a rule opens it to save bytes. The author of a mask may know of neither.
    AllMasks,
    /// The overrides open it on purpose. That overrules a list of what to keep, but hardly a list of what must not get through.
    DenyLists,
}

impl Expected {
    fn line_of(self, rule: &Override) -> Option<&Span> {
        let hiding = match self {
            Expected::AllMasks => rule.hiding_line(),
            Expected::DenyLists => rule.drop_fields.first().map(|word| &word.span),
        };
        rule.forbidding_line().or(hiding)
    }
}

impl<'a> Audit<'a> {
    fn visit(&mut self, before: &'a Schema, after: &'a Schema) {
        let is_untouched = std::ptr::eq(before, after);
        if after.is_forbidden() || (is_untouched && !self.overrides.has_masks()) {
            return;
        }

        // The items of a list that keeps unknown fields keep theirs too.
        let open_list =
            self.ancestors.last().filter(|parent| parent.items.is_some() && parent.preserves_unknown_fields());
        if after.preserves_unknown_fields() {
            self.check_reach(before, after, after);
        } else if let Some(list) = open_list {
            self.check_reach(before, after, list);
        } else if after.stores_nothing() && !before.stores_nothing() {
            self.report_empty(after);
        }

        self.ancestors.push(after);
        for (name, child) in after.children() {
            let Some(original) = name.map_or(before.element(), |name| before.properties.get(name)) else { continue };
            if Arc::strong_count(child) == 1 || self.seen.insert(Arc::as_ptr(child)) {
                self.path.push(name);
                self.visit(original, child);
                self.path.pop();
            }
        }
        self.ancestors.pop();
    }

    fn report_empty(&mut self, object: &Schema) {
        // The server keeps a resource's metadata whatever its schema says.
        let is_in_resource = self.ancestors.len() == 1 || self.ancestors.last().is_some_and(|it| it.embedded_resource);
        let is_metadata = is_in_resource && self.path.0.last().is_some_and(|step| step.is_field("metadata"));
        if is_metadata || object.origin.unknown_fields_edit().is_some() {
            return;
        }
        let last_edit = object.origin.edits.last().map(|edit| &edit.span);
        let Some(cause) = object.origin.hidden.last().map(|hidden| &hidden.by).or(last_edit) else { return };
        let message =
            format!("this leaves {} of {} with no fields, so all that it holds is pruned", self.path, self.crd.name());
        let finding = Diagnostic::of(code::OBJECT_LEFT_EMPTY, message).at(cause.clone()).help_lines([
            "to keep its content unchecked, add the marker kubebuilder:pruning:PreserveUnknownFields",
            "if it is meant to be empty, add `unset: [x-kubernetes-preserve-unknown-fields]`",
        ]);
        self.findings.push(finding.about(self.crd.name(), &self.path));
    }

    /// `opener` is the schema that has the keyword: `open` itself, or the list around it.
    fn check_reach(&mut self, before: &Schema, open: &Schema, opener: &Schema) {
        let opening_edit = opener.origin.unknown_fields_edit();
        let own_edit = opening_edit.filter(|edit| self.overrides.has_line(&edit.span));
        let missed = match own_edit {
            Some(edit) if self.overrides.is_to_save_bytes(&edit.span) => {
                let own_mask = self.rules_of(open).into_iter().find_map(Override::hiding_line);
                let below = || self.rule_for_undeclared(before, open, Expected::AllMasks);
                self.lifted_refusal(open).or(own_mask).or_else(below)
            }
            Some(_) => {
                self.lifted_refusal(open).or_else(|| self.rule_for_undeclared(before, open, Expected::DenyLists))
            }
            None => {
                let is_ours = |hidden: &&Hidden| hidden.gate.is_none() && self.overrides.has_line(&hidden.by);
                let hidden = open.origin.hidden.iter().find(is_ours);
                hidden.map(|hidden| &hidden.by).or_else(|| self.rule_for_upstream_content(open))
            }
        };
        let Some(line) = missed else { return };

        let key = Value::from(format!("{}:{}", self.crd.name_in_source(), self.path));
        let mut help = vec![
            "only your controller can check what lies deep in it; the schema can refuse one of its own fields:"
                .to_owned(),
            format!("{key}: {{forbidFields: [NAME]}}"),
        ];
        if opening_edit.is_some() {
            help.insert(
                0,
                "delete the rule that opens it; `size --fit` then finds rules that spare this one".to_owned(),
            );
        } else if open.origin.named.is_none() && open.properties.is_empty() {
            help.push("if it holds no such type, name one of your own:".to_owned());
            help.push(format!("{key}: {{goType: example.com/api.Mine}}"));
        }
        let message = format!("this has no effect at {} of {}, where any field is stored", self.path, self.crd.name());
        let opened_at = opening_edit.map(|edit| edit.span.clone()).or(opener.origin.span());
        let warning = Diagnostic::of(code::MASK_CANNOT_REACH, message)
            .at(line.clone())
            .related(opened_at, "this keeps unknown fields")
            .help_lines(help);
        self.findings.push(warning.about(self.crd.name(), &self.path));
    }

    /// The `forbidFields` of an object's own type, if a later rule has dropped the fields that it declared.
    fn lifted_refusal(&self, open: &Schema) -> Option<&'a Span> {
        if !open.properties.is_empty() {
            return None;
        }
        self.rules_of(open).into_iter().find_map(Override::forbidding_line)
    }

    /// A mask for something that upstream has at this place, and that the source does not declare.
    fn rule_for_upstream_content(&self, open: &Schema) -> Option<&'a Span> {
        if !self.overrides.has_masks() {
            return None;
        }
        if let Some(name) = &open.origin.unexpanded_type {
            return self.rule_within(
                Outlines::of(None).schema_of(name)?,
                Expected::AllMasks,
                &mut FxHashSet::default(),
            );
        }
        let upstream = self.upstream_schema(open).or_else(|| self.namesake(open))?;
        let own_mask = self.rules_of(upstream).into_iter().find_map(Override::hiding_line);
        if open.properties.is_empty() && own_mask.is_some() {
            return own_mask;
        }
        self.rule_for_undeclared(upstream, open, Expected::AllMasks)
    }

    /// What upstream has at the current path, going by the nearest upstream type at or above it.
    fn upstream_schema(&self, here: &Schema) -> Option<&'static Schema> {
        let outlines = || Outlines::of(None);
        if let Some(named) = here.origin.named.as_deref().filter(|named| named.is_upstream()) {
            return outlines().schema_of(&named.name);
        }
        let (depth, field) = self.path.last_field()?;
        let (owner, _) =
            self.ancestors[depth].origin.named.as_ref()?.owner_of(field).filter(|(it, _)| it.is_upstream())?;
        let mut schema = outlines().schema_of(&owner.name)?.properties.get(field)?;
        for _ in depth + 1..self.path.0.len() {
            schema = schema.element()?;
        }
        Some(schema)
    }

    /// The type of core/v1 that a bare open object is named after, as `podTemplate` and the items of `initContainers` are.
    fn namesake(&self, open: &Schema) -> Option<&'static Schema> {
        if open.origin.named.is_some() || !open.properties.is_empty() {
            return None;
        }
        let field = self.path.last_field()?.1.to_lowercase();
        let speaks_of_pods = open.description.as_ref().is_some_and(|text| text.to_lowercase().contains("pod"));
        let field = if field == "template" && speaks_of_pods { "podtemplate" } else { field.trim_end_matches('s') };
        let (_, name) = NAMESAKES.iter().find(|(ending, _)| field.ends_with(ending))?;
        Outlines::of(None).schema_of(&format!("k8s.io/api/core/v1.{name}"))
    }

    /// A rule for a type within those children of `whole` that `open` does not declare.
    fn rule_for_undeclared(&self, whole: &Schema, open: &Schema, expected: Expected) -> Option<&'a Span> {
        let is_declared = |name: Option<&Text>| name.map_or(open.element(), |name| open.properties.get(name)).is_some();
        let mut seen = FxHashSet::default();
        let mut undeclared = whole.children().filter(|(name, _)| !is_declared(*name));
        undeclared.find_map(|(_, child)| self.rule_within(child, expected, &mut seen))
    }

    fn rule_within(
        &self,
        schema: &Schema,
        expected: Expected,
        seen: &mut FxHashSet<*const Schema>,
    ) -> Option<&'a Span> {
        if !seen.insert(schema) {
            return None;
        }
        let own = self.rules_of(schema).into_iter().find_map(|rule| expected.line_of(rule));
        own.or_else(|| schema.children().find_map(|(_, child)| self.rule_within(child, expected, seen)))
    }

    /// Those for the schema's type, and for the types that it inlines, that bear on what is stored.
    fn rules_of(&self, schema: &Schema) -> Vec<&'a Override> {
        let mut rules = Vec::new();
        for part in schema.origin.named.as_deref().map(NamedType::parts).unwrap_or_default() {
            rules.extend(self.overrides.of_type(part, self.crd.name_in_source(), self.version));
        }
        rules.retain(|rule| !rule.only_saves_bytes());
        rules
    }
}
