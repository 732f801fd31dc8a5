//! Matches the field names of an override with the properties of a schema.

use std::sync::Arc;

use super::config::{Override, Word};
use super::usage::Usage;
use crate::crd::schema::{Hidden, Member, NamedType, Schema};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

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
    fn find(&self, name: &str) -> Option<FieldTarget> {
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

    /// Finds the field that a line of the overrides names, and records whether there was one.
    pub fn resolve(&self, name: &str, span: &Span, usage: &mut Usage) -> Option<FieldTarget> {
        let found = self.find(name);
        match found {
            Some(_) => usage.hit(span),
            None => usage.miss(span, || self.unknown(name)),
        }
        found
    }

    fn unknown(&self, name: &str) -> Diagnostic {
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
            .help("use the field's Go name; it may also be newer than this version of the type")
            .suggest(name, reachable(named).into_iter().map(|member| member.go_name().as_str()))
    }

    /// The properties that a name stands for: one, or all those of an inlined struct.
    fn properties_of(&self, word: &Word, usage: &mut Usage) -> Vec<Text> {
        self.resolve(&word.text, &word.span, usage).map(|target| target.json_names()).unwrap_or_default()
    }

    /// The properties that the mask and the deny-list of `rule` take out.
    pub fn hidden_by(&self, rule: &Override, usage: &mut Usage) -> Vec<Hidden> {
        let mut hidden = Vec::new();
        if let Some(mask) = &rule.mask {
            let mut kept = Vec::new();
            for word in &mask.kept {
                kept.extend(self.properties_of(word, usage));
            }
            for name in self.json_names() {
                if !kept.contains(&name) {
                    hidden.push(Hidden::new(&name, &mask.key));
                }
            }
        }
        for word in &rule.drop_fields {
            for name in self.properties_of(word, usage) {
                hidden.push(Hidden::new(&name, &word.span));
            }
        }
        hidden
    }
}
