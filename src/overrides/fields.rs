//! Matches the field names of an override with the properties of a schema.

use std::sync::Arc;

use super::config::{Override, Word};
use super::usage::Usage;
use crate::crd::schema::{Hidden, Member, NamedType, Schema, Type};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::types::upstream::Outlines;

/// The fields that an override can name: those of one struct, which may be inlined in `schema`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub schema: &'a Schema,
    /// `None` where there are only JSON names to go by.
    pub named: Option<&'a NamedType>,
    pub naming: Naming,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// A type's rule means the members of its struct.
    Go,
    /// A path rule means every property, whatever struct it came from.
    Json,
}

/// What a field name stands for.
pub enum FieldTarget {
    Property(Text),
    Inlined(Arc<NamedType>),
}

impl FieldTarget {
    fn of(member: &Member) -> FieldTarget {
        match member {
            Member::Field { json_name, .. } => FieldTarget::Property(json_name.clone()),
            Member::Inline { inlined, .. } => FieldTarget::Inlined(Arc::clone(inlined)),
        }
    }

    fn json_names(&self) -> Vec<Text> {
        match self {
            FieldTarget::Property(name) => vec![name.clone()],
            FieldTarget::Inlined(inlined) => inlined.fields().iter().flat_map(Member::json_names).cloned().collect(),
        }
    }
}

/// A struct's own members, then those that are promoted into it, shallowest first.
fn reachable(named: &NamedType) -> Vec<&Member> {
    let mut members: Vec<&Member> = named.fields().iter().collect();
    let mut next = 0;
    while let Some(member) = members.get(next) {
        if let Member::Inline { inlined, .. } = member {
            members.extend(inlined.fields());
        }
        next += 1;
    }
    members
}

impl Scope<'_> {
    /// The struct whose members the names stand for. `None` if they stand for the properties of the schema.
    fn goes_by_members(&self) -> Option<&NamedType> {
        self.named.filter(|named| self.naming == Naming::Go && !named.fields().is_empty())
    }

    /// Properties that an earlier rule hid can still be named.
    fn property_names(&self) -> impl Iterator<Item = &Text> {
        self.schema.properties.keys().chain(self.schema.origin.hidden.iter().map(|hidden| &hidden.name))
    }

    fn json_names(&self) -> Vec<Text> {
        match self.goes_by_members() {
            Some(named) => named.fields().iter().flat_map(Member::json_names).cloned().collect(),
            None => self.schema.properties.keys().cloned().collect(),
        }
    }

    /// Letter case counts only if it tells two fields apart.
    pub fn find(&self, name: &str) -> Option<FieldTarget> {
        self.find_by(|known| known == name).or_else(|| self.find_by(|known| known.eq_ignore_ascii_case(name)))
    }

    /// Either kind of name works under either kind of rule, but the rule's own kind comes first.
    fn find_by(&self, is_meant: impl Fn(&str) -> bool) -> Option<FieldTarget> {
        if self.goes_by_members().is_none()
            && let Some(property) = self.property_names().find(|property| is_meant(property))
        {
            return Some(FieldTarget::Property(property.clone()));
        }
        let members = reachable(self.named?);
        let by_go_name = members.iter().find(|member| is_meant(member.go_name()));
        let by_json_name =
            || members.iter().find(|member| matches!(member, Member::Field { json_name, .. } if is_meant(json_name)));
        by_go_name.or_else(by_json_name).map(|member| FieldTarget::of(member))
    }

    pub fn unknown(&self, name: &str) -> Diagnostic {
        let Some(named) = self.goes_by_members() else {
            let help = match self.schema.element() {
                Some(_) => "this is a list or map: name the fields under `itemOverride`, or end the path with [*]",
                None => "`crdforge explain` lists the fields at a path",
            };
            return Diagnostic::of(code::OVERRIDE_UNKNOWN_FIELD, format!("there is no field `{name}` here"))
                .help(help)
                .suggest(name, self.property_names().map(Text::as_str));
        };
        let owner = if named.name.is_empty() { "this type" } else { named.short_name() };
        Diagnostic::of(code::OVERRIDE_UNKNOWN_FIELD, format!("{owner} has no field `{name}`"))
            .help("`crdforge explain` lists the fields of a type")
            .suggest(name, reachable(named).into_iter().map(|member| member.go_name().as_str()))
    }

    /// The report for a name that must be right, since a slip would lose a field or let one through. One file may
    /// serve several versions of Kubernetes, so a name that another version has is only a warning.
    fn misspelt(&self, name: &str) -> Diagnostic {
        let unknown = self.unknown(name);
        if self.is_in_another_version(name) {
            return unknown
                .help("another version of Kubernetes has it; keep the name only if you build for that one too");
        }
        let finding = Diagnostic { help: unknown.help, ..Diagnostic::of(code::MASK_UNKNOWN_FIELD, unknown.message) };
        if name.contains([',', ' ']) {
            finding.help(format!("write several names as a list: [{name}]"))
        } else {
            finding
        }
    }

    fn is_in_another_version(&self, name: &str) -> bool {
        let parts = self.named.map(NamedType::parts).unwrap_or_default();
        parts.into_iter().filter(|part| part.is_upstream()).any(|part| {
            let Some(schema) = Outlines::of(None).schema_of(&part.name) else { return false };
            Scope { schema, named: schema.origin.named.as_deref(), naming: Naming::Go }.find(name).is_some()
        })
    }

    /// The properties that a name stands for: one, or all those of an inlined struct. `report` words a miss.
    fn properties_of(&self, word: &Word, usage: &mut Usage, report: fn(&Self, &str) -> Diagnostic) -> Vec<Text> {
        let Some(target) = self.find(&word.text) else {
            usage.miss(&word.span, || report(self, &word.text));
            return Vec::new();
        };
        usage.hit(&word.span);
        target.json_names()
    }

    /// The properties that `rule` forbids, each with its line.
    pub fn forbidden_by(&self, rule: &Override, usage: &mut Usage) -> Vec<(Text, Span)> {
        let mut forbidden = Vec::new();
        for word in &rule.forbid_fields {
            // An open object with no known fields may have a field of any name.
            let takes_any_name =
                self.schema.preserves_unknown_fields() && self.named.is_none_or(|named| named.fields().is_empty());
            let names = if takes_any_name && self.schema.is(Type::Object) && self.find(&word.text).is_none() {
                usage.hit(&word.span);
                vec![word.text.clone()]
            } else {
                self.properties_of(word, usage, Self::misspelt)
            };
            forbidden.extend(names.into_iter().map(|name| (name, word.span.clone())));
        }
        forbidden
    }

    /// The properties that the mask and the deny-list of `rule` take out.
    pub fn hidden_by(&self, rule: &Override, usage: &mut Usage) -> Vec<Hidden> {
        let mut hidden = Vec::new();
        if let Some(mask) = &rule.mask {
            let mut kept = Vec::new();
            for word in &mask.kept {
                kept.extend(self.properties_of(word, usage, Self::misspelt));
            }
            for name in self.json_names() {
                // To hide a forbidden field would lift the refusal.
                let is_forbidden = self.schema.properties.get(&name).is_some_and(|field| field.is_forbidden());
                if !kept.contains(&name) && !is_forbidden {
                    hidden.push(Hidden::new(&name, &mask.key));
                }
            }
        }
        for word in &rule.drop_fields {
            for name in self.properties_of(word, usage, Self::unknown) {
                hidden.push(Hidden::new(&name, &word.span));
            }
        }
        hidden
    }
}
