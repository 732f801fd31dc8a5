//! Matches the field names of an override with the properties of a schema.

use std::sync::Arc;

use super::config::Override;
use super::usage::Usage;
use crate::crd::schema::{Hidden, Member, NamedType, Schema};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// The fields that an override can name: those of one struct, which may be inlined in `schema`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub schema: &'a Schema,
    /// `None` where there are only JSON names to go by.
    pub named: Option<&'a NamedType>,
    /// A path rule means every property, whatever struct it came from.
    pub by_json_name: bool,
}

#[derive(Clone)]
pub enum Target {
    Property(Text),
    Inlined(Arc<NamedType>),
}

impl Target {
    fn of(member: &Member) -> Target {
        match member {
            Member::Field { json_name, .. } => Target::Property(json_name.clone()),
            Member::Inline { inlined, .. } => Target::Inlined(Arc::clone(inlined)),
        }
    }

    fn json_names(&self) -> Vec<Text> {
        match self {
            Target::Property(name) => vec![name.clone()],
            Target::Inlined(inlined) => inlined.fields().iter().flat_map(Member::json_names).cloned().collect(),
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
    fn goes_by_members(&self) -> Option<&NamedType> {
        self.named.filter(|named| !self.by_json_name && !named.fields().is_empty())
    }

    /// Properties that an earlier rule hid can still be named.
    fn property_names(&self) -> impl Iterator<Item = &Text> {
        self.schema.properties.keys().chain(self.schema.origin.hidden.iter().map(|hidden| &hidden.name))
    }

    pub fn json_names(&self) -> Vec<Text> {
        match self.goes_by_members() {
            Some(named) => named.fields().iter().flat_map(Member::json_names).cloned().collect(),
            None => self.schema.properties.keys().cloned().collect(),
        }
    }

    /// The Go name or the JSON name, and failing both, either in another case.
    fn find(&self, name: &str) -> Option<Target> {
        let members = self.named.map(reachable).unwrap_or_default();
        let search = |matches: &dyn Fn(&str) -> bool| {
            let by_go_name =
                || members.iter().find(|member| matches(member.go_name())).map(|member| Target::of(member));
            let by_json_name = || {
                let is_it = |member: &&&Member| matches!(member, Member::Field { json_name, .. } if matches(json_name));
                members.iter().find(is_it).map(|member| Target::of(member))
            };
            let property = || self.property_names().find(|property| matches(property)).cloned().map(Target::Property);
            let first = if self.goes_by_members().is_some() { None } else { property() };
            first.or_else(by_go_name).or_else(by_json_name)
        };
        search(&|known| known == name).or_else(|| search(&|known| known.eq_ignore_ascii_case(name)))
    }

    pub fn resolve(&self, name: &str, span: &Span, usage: &mut Usage) -> Option<Target> {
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
            let warning = Diagnostic::warning(format!("there is no field `{name}` here")).help(help);
            return warning.suggest(name, self.property_names().map(Text::as_str));
        };
        Diagnostic::warning(format!(
            "{} has no field `{name}`",
            if named.name.is_empty() { "this type" } else { named.short_name() }
        ))
        .help("use the field's Go name; it may also be newer than this version of the type")
        .suggest(name, reachable(named).into_iter().map(|member| member.go_name().as_str()))
    }

    /// The properties that the mask and the deny-list of `rule` take out.
    pub fn hidden_by(&self, rule: &Override, usage: &mut Usage) -> Vec<Hidden> {
        let mut names_of = |name: &Text, span: &Span| {
            self.resolve(name, span, usage).map(|target| target.json_names()).unwrap_or_default()
        };
        let mut hidden = Vec::new();
        if let Some((key, mask)) = &rule.mask {
            let kept: Vec<Text> = mask.iter().flat_map(|word| names_of(&word.text, &word.span)).collect();
            hidden.extend(
                self.json_names()
                    .into_iter()
                    .filter(|name| !kept.contains(name))
                    .map(|name| Hidden { name, by: key.clone() }),
            );
        }
        for word in &rule.drop_fields {
            hidden.extend(
                names_of(&word.text, &word.span).into_iter().map(|name| Hidden { name, by: word.span.clone() }),
            );
        }
        hidden
    }
}
