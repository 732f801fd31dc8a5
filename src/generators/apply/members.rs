//! The fields of a struct as applyconfiguration-gen sees them: with no aliases, and with their JSON tags.

use super::api::{META, Settings};
use crate::text::source::Span;
use crate::types::compat::Switch;
use crate::types::go::{GoType, Kind, StructField};

pub struct Member {
    pub name: String,
    pub span: Span,
    pub go_type: GoType,
    pub is_embedded: bool,
    /// `None` if it has no part in the builder.
    pub tag: Option<Tag>,
    /// The lines of the comment above it. They are read only for a subject's own fields.
    pub comment: Vec<String>,
}

pub struct Tag {
    name: String,
    pub is_inline: bool,
    omits_empty: bool,
}

impl Member {
    /// None unless the type is a struct.
    pub fn all_of(owner: &GoType, settings: &Settings) -> Vec<Member> {
        Member::read(owner, settings, |_| Vec::new())
    }

    pub fn with_comments(owner: &GoType, settings: &Settings) -> Vec<Member> {
        Member::read(owner, settings, |field| field.comments_above().doc)
    }

    fn read(owner: &GoType, settings: &Settings, comment: impl Fn(&StructField) -> Vec<String>) -> Vec<Member> {
        let Kind::Struct(structure) = settings.program.underlying(owner).kind else { return Vec::new() };
        let is_object_meta = is_of_meta(owner, "ObjectMeta");
        let mut members = Vec::new();
        for field in structure.fields() {
            let name = field.name();
            // The server sets the first two, and the prefix marks a field of Kubernetes that is about to go.
            let is_left_out =
                (is_object_meta && matches!(name, "ManagedFields" | "SelfLink")) || name.starts_with("ZZZ_");
            members.push(Member {
                name: name.to_owned(),
                span: field.span(),
                go_type: settings.program.unaliased(&field.go_type(settings.program)),
                is_embedded: field.is_embedded(),
                tag: if is_left_out { None } else { Tag::of(&field, settings) },
                comment: comment(&field),
            });
        }
        members
    }

    pub fn embeds_meta(&self, type_name: &str) -> bool {
        self.is_embedded && is_of_meta(&self.go_type, type_name)
    }

    pub fn is_inline(&self) -> bool {
        self.tag.as_ref().is_some_and(|tag| tag.is_inline)
    }

    /// A slice or a map without a name, which needs no pointer to be unset.
    pub fn may_be_nil(&self) -> bool {
        matches!(self.go_type.kind, Kind::Slice(_) | Kind::Map { .. })
    }
}

pub fn is_of_meta(go_type: &GoType, type_name: &str) -> bool {
    let Kind::Named(named) = &go_type.kind else { return false };
    named.declaration.name() == type_name && named.declaration.package.import_path == META
}

impl Tag {
    fn of(field: &StructField, settings: &Settings) -> Option<Tag> {
        let written = field.json_tag().filter(|tag| tag != "-")?;
        let (name, options) = written.split_once(',').unwrap_or((&written, ""));
        let has = |option: &str| options.split(',').any(|given| given == option);

        // encoding/json inlines an embedded struct with no name, whatever the options. The early releases go by those.
        let reads_as_json = settings.release.has(Switch::BuildersInlineByName) || !settings.keeps_traps;
        if written.is_empty() && !reads_as_json {
            return None;
        }
        let is_inline = if reads_as_json { field.is_embedded() && name.is_empty() } else { has("inline") };
        let name = if name.is_empty() { field.name() } else { name };
        Some(Tag { name: name.to_owned(), is_inline, omits_empty: !is_inline || has("omitempty") })
    }

    /// The struct tag in the builder, with its backquotes.
    pub fn literal(&self, settings: &Settings) -> String {
        let name = if self.is_inline { "" } else { &self.name };
        let omits_empty = if self.omits_empty { ",omitempty" } else { "" };
        let inline = if self.is_inline && !settings.release.has(Switch::BuildersInlineByName) { ",inline" } else { "" };
        format!("`json:\"{name}{omits_empty}{inline}\"`")
    }
}
