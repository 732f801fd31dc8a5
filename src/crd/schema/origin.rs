//! Where a schema came from and what overrides did to it. None of it counts in comparisons.

use std::sync::Arc;

use serde_json::Value;

use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// The start of the import path of each of Kubernetes' own types.
pub const UPSTREAM_PREFIX: &str = "k8s.io/";

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The Go field, or the line of a template or manifest.
    pub place: Place,
    /// The named type that this schema is a use of, declared or recognised.
    pub named: Option<Arc<NamedType>>,
    /// The upstream type that a Schemaless Go field holds, which its schema does not show.
    pub unexpanded_type: Option<Text>,
    /// The config lines that changed this schema itself, in order.
    pub edits: Vec<Edit>,
    /// The properties that overrides took out of it.
    pub hidden: Vec<Hidden>,
    /// What of it stands behind feature gates.
    pub gates: Vec<Gated>,
    /// What was wrong with its source. Held back, because an override may yet hide it.
    pub faults: Vec<Diagnostic>,
}

/// A position that comparisons ignore.
#[derive(Clone, Debug, Default)]
pub struct Place(pub Option<Span>);

#[derive(Clone, Debug)]
pub struct NamedType {
    /// As the config names it: `k8s.io/api/core/v1.PodSpec`. Empty for a struct with no name.
    pub name: Text,
    pub declared: Option<Span>,
    pub members: Vec<Member>,
    /// `B`, for `type A B`.
    pub underlying: Option<Arc<NamedType>>,
}

#[derive(Clone, Debug)]
pub enum Member {
    Field {
        go_name: Text,
        json_name: Text,
    },
    /// A struct whose properties stand among those of its parent.
    Inline {
        go_name: Text,
        inlined: Arc<NamedType>,
    },
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    /// What the line did, as a phrase: "made optional".
    pub effect: Text,
    pub kind: EditKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EditKind {
    /// It changed only descriptions.
    Prose,
    /// It says whether the value keeps unknown fields.
    UnknownFields,
    Other,
}

#[derive(Clone, Debug)]
pub struct Hidden {
    pub name: Text,
    /// The mask, deny-list or marker that hid it.
    pub by: Span,
    /// The condition that did not hold, if a feature gate hid it.
    pub gate: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct Gated {
    /// A gate's name, or `!NAME` for what only the targets without that gate have.
    pub gate: Text,
    pub behind: Behind,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Behind {
    /// The field, or for the root of a resource its version.
    Whole,
    /// Some values of the enum.
    Values(Vec<Value>),
    /// The text of a marker.
    Marker(Text),
}

impl Hidden {
    pub fn new(name: &Text, by: &Span) -> Hidden {
        Hidden { name: name.clone(), by: by.clone(), gate: None }
    }
}

impl Origin {
    pub fn span(&self) -> Option<Span> {
        self.place.0.clone()
    }

    /// The record of a property that was taken out of this schema.
    pub fn find_hidden(&self, property: &str) -> Option<&Hidden> {
        self.hidden.iter().find(|hidden| hidden.name == property)
    }

    /// The line of the overrides that says whether this value keeps unknown fields.
    pub fn unknown_fields_edit(&self) -> Option<&Edit> {
        self.edits.iter().rfind(|edit| edit.kind == EditKind::UnknownFields)
    }

    /// Whether the overrides changed what this value takes or keeps.
    pub fn has_edited_checks(&self) -> bool {
        self.edits.iter().any(|edit| edit.kind != EditKind::Prose)
    }

    /// The gates that the whole field stands behind.
    pub fn whole_gates(&self) -> impl Iterator<Item = &Gated> {
        self.gates.iter().filter(|gated| gated.behind == Behind::Whole)
    }

    pub fn type_name(&self) -> Option<&str> {
        self.named.as_ref().map(|named| named.name.as_str()).filter(|name| !name.is_empty())
    }
}

impl NamedType {
    /// The name without its package.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// Whether it is one of Kubernetes' own types.
    pub fn is_upstream(&self) -> bool {
        self.name.starts_with(UPSTREAM_PREFIX)
    }

    /// `key` is a type's full name, or `PACKAGE.*`.
    pub fn is_named_by(&self, key: &str) -> bool {
        match key.strip_suffix(".*") {
            Some(package) => self.name.rsplit_once('.').is_some_and(|(own_package, _)| own_package == package),
            None => self.name == key,
        }
    }

    /// This type, those that it is declared as, and those that it inlines at any depth.
    pub fn parts(&self) -> Vec<&NamedType> {
        let mut parts: Vec<&NamedType> =
            std::iter::successors(Some(self), |named| named.underlying.as_deref()).collect();
        parts.extend(self.inlined().flat_map(NamedType::parts));
        parts
    }

    /// The members of the struct that this type is, or is declared as.
    pub fn fields(&self) -> &[Member] {
        self.underlying.as_ref().map_or(&self.members, |underlying| underlying.fields())
    }

    /// The structs that this one inlines directly.
    pub fn inlined(&self) -> impl Iterator<Item = &NamedType> {
        self.fields().iter().filter_map(|member| match member {
            Member::Inline { inlined, .. } => Some(&**inlined),
            Member::Field { .. } => None,
        })
    }

    /// The named struct that declares a property, and its Go name there.
    pub fn owner_of(&self, property: &Text) -> Option<(&NamedType, &Text)> {
        self.fields().iter().find_map(|member| match member {
            Member::Field { go_name, json_name } => {
                (json_name == property && !self.name.is_empty()).then_some((self, go_name))
            }
            Member::Inline { inlined, .. } => inlined.owner_of(property),
        })
    }
}

impl Member {
    pub fn go_name(&self) -> &Text {
        let (Member::Field { go_name, .. } | Member::Inline { go_name, .. }) = self;
        go_name
    }

    /// The properties that this member contributes.
    pub fn json_names(&self) -> Vec<&Text> {
        match self {
            Member::Field { json_name, .. } => vec![json_name],
            Member::Inline { inlined, .. } => inlined.fields().iter().flat_map(Member::json_names).collect(),
        }
    }
}

macro_rules! always_equal {
    ($($kind:ty),*) => {$(
        impl PartialEq for $kind {
            fn eq(&self, _: &Self) -> bool {
                true
            }
        }

        impl Eq for $kind {}
    )*};
}

always_equal!(Origin, Place);
