//! The types of some CRDs, each once.
//!
//! Two uses of a type are one entry if they have the same name and the same fields. So a type that a path rule has
//! changed in one place gets a second entry. An object without a name is called after the field that holds it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::markdown::{code, escaped, heading_word, prose};
use super::{Context, checks, upstream};
use crate::crd::schema::{Member, Schema, Type};
use crate::crd::{Crd, OBJECT_META, Version};
use crate::text::data::Text;
use crate::types::go::Constant;

pub struct Index<'a> {
    /// One for each served version of a group.
    pub sections: Vec<Section<'a>>,
    pub entries: Vec<TypeSection>,
    /// The position of each entry, by its type's full name or else its field's name.
    known: FxHashMap<(Text, Content), usize>,
    context: Context<'a>,
}

pub struct Section<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kinds: Vec<Kind<'a>>,
}

pub struct Kind<'a> {
    pub crd: &'a Crd,
    pub version: Version<'a>,
    pub entry: usize,
}

pub struct TypeSection {
    pub name: String,
    /// The first section that uses it, and the field there.
    pub section: usize,
    pub first_use: String,
    pub description: Option<Text>,
    pub constants: Vec<Constant>,
    /// The Kubernetes type that it is a changed form of, as a link.
    pub upstream: Option<String>,
    pub content: Content,
    /// The checks that all its uses have.
    pub checks: Vec<String>,
    /// The entries that refer to it.
    pub users: BTreeSet<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Content {
    Fields(Vec<Field>),
    /// For a named string, list or other type that is not a struct.
    Underlying(Use),
}

/// Its texts are Markdown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub is_required: bool,
    pub is_deprecated: bool,
    /// The feature gates that it stands behind.
    pub gates: Vec<String>,
    pub description: String,
    pub default: String,
    pub value: Use,
}

/// A type, with the checks that it has in one place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Use {
    pub of: TypeReference,
    pub checks: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TypeReference {
    /// A word or a link out of the page, as Markdown.
    Written(String),
    TypeSection(usize),
    List(Box<Use>),
    Map(Box<Use>),
}

/// Where a schema stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The name of the entry around it, and its field there.
    owner: &'a str,
    field: &'a str,
    /// It is an item or a value of that field, so its description is not the field's.
    is_element: bool,
}

impl<'a> Index<'a> {
    pub fn of(crds: &[&'a Crd], context: Context<'a>) -> Index<'a> {
        let mut index = Index { sections: Vec::new(), entries: Vec::new(), known: FxHashMap::default(), context };
        let mut served: BTreeMap<_, Vec<(&Crd, Version)>> = BTreeMap::new();
        for crd in crds.iter().copied() {
            for version in crd.versions().filter(Version::is_served) {
                let section = (crd.group(), Reverse(maturity(version.name)), version.name);
                served.entry(section).or_default().push((crd, version));
            }
        }
        for ((group, _, version), mut kinds) in served {
            kinds.sort_by_key(|(crd, _)| crd.kind());
            let kinds = kinds.into_iter().map(|(crd, version)| index.add_kind(crd, version)).collect();
            index.sections.push(Section { group, version, kinds });
        }
        index
    }

    fn add_kind(&mut self, crd: &'a Crd, version: Version<'a>) -> Kind<'a> {
        let blank = Schema::default();
        let root = version.schema.map_or(&blank, |root| root);
        let name = heading_word(crd.kind());
        let metadata = upstream::link_to_type(OBJECT_META, self.context.kubernetes).unwrap_or_default();
        let mut fields = vec![
            Field::of_resource("apiVersion", "string", code(&format!("{}/{}", crd.group(), version.name))),
            Field::of_resource("kind", "string", code(crd.kind())),
            Field::of_resource("metadata", &metadata, "The resource's name, labels and annotations.".to_owned()),
        ];
        for field in field_names(root) {
            match field.as_str() {
                "apiVersion" | "kind" => {}
                "metadata" => fields[2].value.checks = checks_of_metadata(&root.properties[field]),
                _ => fields.push(self.field(root, field, &name)),
            }
        }
        let mut entry = self.new_entry(name.clone(), name, Content::Fields(fields), root);
        entry.description.clone_from(&root.description);
        Kind { crd, version, entry: self.push(entry) }
    }

    fn field(&mut self, parent: &Schema, name: &Text, owner: &str) -> Field {
        let schema = &parent.properties[name];
        let description = schema.description.as_deref().unwrap_or_default();
        Field {
            name: code(name),
            is_required: parent.required.contains(name) && schema.default.is_none(),
            is_deprecated: says_deprecated(description),
            gates: schema.origin.whole_gates().map(|gated| code(&gated.gate)).collect(),
            description: prose(description),
            default: schema.default.as_deref().map(checks::value).unwrap_or_default(),
            value: self.use_of(schema, Place { owner, field: name, is_element: false }),
        }
    }

    fn use_of(&mut self, schema: &Schema, place: Place) -> Use {
        let checks = checks::of(schema);
        if let Some(link) = upstream::link_for(schema, self.context.kubernetes) {
            return Use { of: TypeReference::Written(link), checks };
        }
        let first_use = format!("{}.{}", place.owner, heading_word(place.field));
        let type_name = schema.origin.type_name();
        let name = type_name.map_or(first_use.clone(), short_name);
        let content = if schema.properties.is_empty() {
            let underlying = self.underlying(schema, place);
            // Upstream's named strings and lists have no page, and their names would say less than their types.
            if type_name.is_none_or(upstream::is_upstream) {
                return Use { of: underlying, checks };
            }
            Content::Underlying(Use { of: underlying, checks: Vec::new() })
        } else {
            Content::Fields(field_names(schema).into_iter().map(|field| self.field(schema, field, &name)).collect())
        };
        let key = (Text::from(type_name.unwrap_or(place.field)), content);
        let position = match self.known.get(&key) {
            Some(position) => *position,
            None => {
                let entry = self.new_entry(name, first_use, key.1.clone(), schema);
                let position = self.push(entry);
                self.known.insert(key, position);
                position
            }
        };
        let entry = &mut self.entries[position];
        entry.checks.retain(|check| checks.contains(check));
        if entry.description.is_none() && (place.is_element || type_name.is_none()) {
            entry.description.clone_from(&schema.description);
        }
        Use { of: TypeReference::TypeSection(position), checks }
    }

    /// The type of a schema that declares no fields.
    fn underlying(&mut self, schema: &Schema, place: Place) -> TypeReference {
        let place = Place { is_element: true, ..place };
        if let Some(items) = &schema.items {
            return TypeReference::List(Box::new(self.use_of(items, place)));
        }
        if let Some(values) = schema.values() {
            return TypeReference::Map(Box::new(self.use_of(values, place)));
        }
        let kind = if schema.int_or_string { "integer or string" } else { schema.kind.map_or("any", Type::name) };
        TypeReference::Written(match &schema.format {
            Some(format) => format!("{kind} ({})", escaped(format)),
            None => kind.to_owned(),
        })
    }

    fn new_entry(&self, name: String, first_use: String, content: Content, schema: &Schema) -> TypeSection {
        let Context { kubernetes, program, release } = self.context;
        let type_name = schema.origin.type_name();
        let notes = program.zip(type_name).and_then(|(program, name)| program.notes_on(name, release));
        let notes = notes.unwrap_or_default();
        let published = type_name.filter(|name| crate::types::upstream::is_in_openapi(name));
        TypeSection {
            name,
            // The section that is being filled is added last.
            section: self.sections.len(),
            first_use,
            description: notes.description,
            constants: notes.constants.into_iter().filter(|constant| is_allowed(constant, schema)).collect(),
            upstream: published.and_then(|name| upstream::link_to_type(name, kubernetes)),
            content,
            checks: checks::of(schema),
            users: BTreeSet::new(),
        }
    }

    fn push(&mut self, entry: TypeSection) -> usize {
        let position = self.entries.len();
        let uses = match &entry.content {
            Content::Fields(fields) => fields.iter().map(|field| &field.value).collect(),
            Content::Underlying(underlying) => vec![underlying],
        };
        for used in uses.into_iter().filter_map(Use::entry) {
            self.entries[used].users.insert(position);
        }
        self.entries.push(entry);
        position
    }
}

impl Field {
    /// One of the three fields that every resource has.
    fn of_resource(name: &str, type_name: &str, description: String) -> Field {
        let value = Use { of: TypeReference::Written(type_name.to_owned()), checks: Vec::new() };
        Field {
            name: code(name),
            is_required: true,
            is_deprecated: false,
            gates: Vec::new(),
            description,
            default: String::new(),
            value,
        }
    }
}

impl Use {
    /// The entry that it is, or is a list or map of.
    fn entry(&self) -> Option<usize> {
        match &self.of {
            TypeReference::Written(_) => None,
            TypeReference::TypeSection(position) => Some(*position),
            TypeReference::List(element) | TypeReference::Map(element) => element.entry(),
        }
    }
}

/// In the order in which the type declares them. Those that it does not, such as an override adds, come last.
fn field_names(schema: &Schema) -> Vec<&Text> {
    let members = schema.origin.named.as_deref().map_or(&[][..], |named| named.fields());
    let declared: Vec<&Text> = members.iter().flat_map(Member::json_names).collect();
    let mut names: Vec<&Text> = schema.properties.keys().collect();
    names.sort_by_key(|name| declared.iter().position(|known| known == name).unwrap_or(declared.len()));
    names
}

/// A schema may constrain only the name and the generated name.
fn checks_of_metadata(metadata: &Schema) -> Vec<String> {
    let mut all = Vec::new();
    for (name, field) in &metadata.properties {
        all.extend(checks::of(field).into_iter().map(|check| format!("{}: {check}", code(name))));
    }
    all
}

fn is_allowed(constant: &Constant, schema: &Schema) -> bool {
    schema.enumeration.is_empty() || schema.enumeration.iter().any(|value| *value == constant.value)
}

/// By Go's convention, a line that starts with the word. A description that is all on one line has it anywhere.
fn says_deprecated(description: &str) -> bool {
    let starts_so =
        |line: &str| line.trim_start().get(..10).is_some_and(|word| word.eq_ignore_ascii_case("deprecated"));
    description.contains("Deprecated:") || description.lines().next().is_some_and(starts_so)
}

fn short_name(type_name: &str) -> String {
    heading_word(type_name.rsplit('.').next().unwrap_or_default())
}

/// Orders `v2`, `v1`, `v1beta2`, `v1alpha1` from high to low, as CompareKubeAwareVersionStrings in apimachinery's
/// pkg/version. Any other name is lower than those.
fn maturity(version: &str) -> Option<(u8, u32, u32)> {
    let numbers = version.strip_prefix('v')?;
    for (stage, word) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = numbers.split_once(word) {
            return Some((stage, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, numbers.parse().ok()?, 0))
}
